#include "operations.hpp"

#include "traffic.hpp"

#include <cann/collectives.hpp>
#include <cann/json_walk.hpp>

namespace cann {
namespace {

using ByTransport = std::vector<std::pair<std::string, Traffic>>;

struct Times {
    Int start, elapse, transit, wait, synchronization, idle;

    void set(std::string_view key, std::string_view value) {
        constexpr auto members = std::to_array<std::pair<std::string_view, Int Times::*>>(
            {{"Elapse Time(ms)", &Times::elapse},
             {"Transit Time(ms)", &Times::transit},
             {"Wait Time(ms)", &Times::wait},
             {"Synchronization Time(ms)", &Times::synchronization},
             {"Idle Time(ms)", &Times::idle}});
        if (key == "Start Timestamp(us)") {
            start = parse_decimal(value, microseconds);
        }
        for (const auto& [name, member] : members) {
            if (key == name) {
                this->*member = parse_decimal(value, milliseconds);
            }
        }
    }
};

class Operations {
public:
    explicit Operations(Capture& capture) : capture_(capture), rows_(capture, collectives) {}

    // step<N> / collective or p2p / <name>@<group> / times, or bandwidth by transport
    void read_json(const File& file) {
        Times times;
        ByTransport traffic;
        const auto take = [&](JsonPath path, std::string_view value) {
            if (path.size() == 5) {
                times.set(path[4], value);
            } else if (path.size() == 6) {
                if (traffic.empty() || traffic.back().first != path[4]) {
                    traffic.emplace_back(path[4], Traffic());
                }
                traffic.back().second.set(path[5], value);
            }
        };
        const auto finish = [&](JsonPath path) {
            if (path.size() == 3) {
                std::string_view group = path[2];
                const std::string_view name = take_first(group, '@');
                add(file, path[0], name, group, std::exchange(times, {}), traffic);
                traffic.clear();
            }
        };
        walk_json(capture_, file, {take, finish});
    }

    void read_database(Database& database) {
        const auto step = csv::text("step").optional();
        const auto name = csv::text("hccl_op_name");
        const auto group = csv::text("group_name").optional();
        // There is a row for each packet size, and each repeats the transport's totals.
        boost::unordered_flat_map<std::tuple<Text, Text, Text>, ByTransport> traffic;
        const Csv bandwidth{step,
                            name,
                            group,
                            csv::text("transport_type"),
                            csv::decimal("transit_size", megabytes).nullable(),
                            csv::millis("transit_time").nullable()};
        database.read("CommAnalyzerBandwidth", bandwidth, [&](const auto& rows) {
            for (const auto [in_step, operation, in_group, transport, bytes, duration] : rows) {
                ByTransport& known = traffic[{in_step, operation, in_group}];
                if (std::ranges::count(known, capture_.text(transport),
                                       &ByTransport::value_type::first) == 0) {
                    known.emplace_back(capture_.text(transport), Traffic{bytes, duration});
                }
            }
        });
        const Csv time{step,
                       name,
                       group,
                       csv::micros("start_timestamp").optional(),
                       csv::millis("elapse_time").nullable(),
                       csv::millis("transit_time").optional(),
                       csv::millis("wait_time").optional(),
                       csv::millis("synchronization_time").optional(),
                       csv::millis("idle_time").optional()};
        database.read("CommAnalyzerTime", time, [&](const auto& rows) {
            for (const auto [in_step, operation, in_group, start, elapse, transit, wait,
                             synchronization, idle] : rows) {
                add(database.file(), capture_.text(in_step), capture_.text(operation),
                    capture_.text(in_group), {start, elapse, transit, wait, synchronization, idle},
                    traffic[{in_step, operation, in_group}]);
            }
        });
    }

    bool empty() const { return rows_.size() == 0; }

    // An id that does not end in the digits of the operation's name says nothing about them.
    void add_rows(GroupNames& names) {
        const auto groups = rows_.column<2>();
        const auto ids = rows_.column<12>();
        const auto agrees = [&](std::size_t row) {
            return capture_.text(ids[row]).ends_with(capture_.text(groups[row]));
        };
        for (std::size_t row = 0; row < rows_.size(); ++row) {
            if (agrees(row)) {
                names.use(capture_.text(ids[row]));
            }
        }
        for (std::size_t row = 0; row < rows_.size(); ++row) {
            if (agrees(row)) {
                groups[row] = capture_.intern(names(capture_.text(ids[row])));
            }
        }
        rows_.flush();
        for (const auto& [name, sum] : transports_) {
            capture_.rows(transports).add(name, sum.count, sum.bytes, sum.duration_ns, sum.rate());
        }
    }

private:
    void add(const File& file, std::string_view step, std::string_view name,
             std::string_view communicator, const Times& times, const ByTransport& traffic) {
        if (is_sum(name)) {
            return;
        }
        if (!times.elapse || !is_sound_interval(times.start.value_or(0), *times.elapse)) {
            capture_.error(file, unsound_times);
            return;
        }
        const CollectiveName parsed = parse_collective(name);
        step.remove_prefix(step.starts_with("step") ? 4 : 0);
        rows_.add(parsed.name, collective_type(parsed.name), parsed.group, parsed.sequence,
                  known_id(parse_digits(step)), times.start, times.elapse, plausible(times.transit),
                  plausible(times.wait), add_traffic(file, traffic),
                  plausible(times.synchronization), plausible(times.idle), group_id(communicator));
    }

    // Returns the bytes moved. SDMA repeats the transports within a node, unless it stands alone.
    Int add_traffic(const File& file, const ByTransport& traffic) {
        const bool is_itemised = std::ranges::any_of(traffic, [](const auto& entry) {
            return entry.first != "SDMA" && entry.first != "RDMA" && entry.second.bytes > 0;
        });
        Int bytes = 0;
        for (const auto& [transport, moved] : traffic) {
            if (moved.is_absurd()) {
                capture_.error(file, absurd_total);
            } else if (moved.bytes > 0 && !(is_itemised && transport == "SDMA")) {
                accumulate(bytes, moved.bytes);
                transports_[transport].add(moved);
            }
        }
        return bytes;
    }

    Capture& capture_;
    RowsOf<collectives> rows_;
    std::map<std::string, Traffic> transports_;
};

} // namespace

void add_operations(Export& files, GroupNames& names) {
    read_summary<Operations>(files, Kind::communication).add_rows(names);
}

} // namespace cann
