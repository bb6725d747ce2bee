#include "matrix.hpp"

#include "traffic.hpp"

#include <cann/collectives.hpp>
#include <cann/json_walk.hpp>

namespace cann {
namespace {

class Matrix {
public:
    explicit Matrix(Capture& capture) : capture_(capture) {}

    // step<N> / collective or p2p / <type>-<pick>@<group> / <source>-<target>
    void read_json(const File& file) {
        Traffic traffic;
        std::string transport;
        const auto take = [&](JsonPath path, std::string_view value) {
            if (path.size() == 5 && path[4] == "Transport Type") {
                transport = value;
            } else if (path.size() == 5) {
                traffic.set(path[4], value);
            }
        };
        const auto finish = [&](JsonPath path) {
            if (path.size() == 4) {
                std::string_view group = path[2];
                std::string_view target = path[3];
                const std::string_view entry = take_first(group, '@');
                const Int source = parse_digits(take_first(target, '-'));
                add(file, entry, group, source, parse_digits(target), std::exchange(transport, {}),
                    std::exchange(traffic, {}));
            }
        };
        walk_json(capture_, file, {take, finish});
    }

    void read_database(Database& database) {
        const Csv format{csv::text("hccl_op_name"),
                         csv::text("group_name").optional(),
                         csv::integer("src_rank").nullable(),
                         csv::integer("dst_rank").nullable(),
                         csv::text("transport_type").optional(),
                         csv::decimal("transit_size", megabytes).nullable(),
                         csv::millis("transit_time").nullable()};
        database.read("CommAnalyzerMatrix", format, [&](const auto& rows) {
            for (const auto [entry, group, source, target, transport, bytes, duration] : rows) {
                add(database.file(), capture_.text(entry), capture_.text(group), source, target,
                    capture_.text(transport), {bytes, duration});
            }
        });
    }

    bool empty() const { return links_.empty(); }

    // Positions are told apart from those in all the job's other groups only by the whole id.
    void add_rows(const Metadata& metadata, const GroupNames& names) const {
        for (const auto& [key, traffic] : links_) {
            const auto& [id, source, target, transport] = key;
            const auto group = metadata.groups.find(id);
            const auto global_rank = [&](std::int64_t position) {
                const bool is_known =
                    group != metadata.groups.end() && position < std::ssize(group->second.ranks);
                return is_known ? Int(group->second.ranks[position]) : std::nullopt;
            };
            const bool is_by_position = !global_rank(source) || !global_rank(target);
            capture_.rows(links).add(global_rank(source), global_rank(target), transport,
                                     is_by_position ? std::string_view(id) : names(id),
                                     traffic.bytes, traffic.duration_ns, traffic.rate(), source,
                                     target, id);
        }
    }

private:
    // Single operations picked by bandwidth are also in their type's total.
    static bool is_repeated(std::string_view entry) {
        const std::string_view pick = entry.substr(entry.rfind('-') + 1);
        return is_sum(entry) || pick.starts_with("top") || pick == "middle" ||
               pick.starts_with("bottom");
    }

    void add(const File& file, std::string_view entry, std::string_view communicator, Int source,
             Int target, std::string_view transport, const Traffic& traffic) {
        if (is_repeated(entry) || !known_id(source) || !known_id(target) || source == target) {
            return;
        }
        if (traffic.is_absurd()) {
            capture_.error(file, absurd_total);
        } else {
            links_[{group_id(communicator), *source, *target, std::string(transport)}].add(traffic);
        }
    }

    Capture& capture_;
    std::map<std::tuple<std::string, std::int64_t, std::int64_t, std::string>, Traffic> links_;
};

} // namespace

void add_links(Export& files, const Metadata& metadata, const GroupNames& names) {
    read_summary<Matrix>(files, Kind::matrix).add_rows(metadata, names);
}

} // namespace cann
