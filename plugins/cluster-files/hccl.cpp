// Times are milliseconds and sizes are units of 1,000 bytes. The stored bandwidths combine the
// ratios of single transfers, which says nothing of a link, so they are worked out afresh.
#include "hccl.hpp"

#include <mindspore/json_document.hpp>
#include <msprof/csv.hpp>
#include <msprof/standard_tables.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <map>

namespace cluster_files {
namespace {

using namespace msprof;
namespace json = mindspore::json;

constexpr std::int64_t figure_limit = std::int64_t{1} << 53;

// A link as the file names it.
struct Recorded {
    std::int64_t source;
    std::int64_t target;
    Text transport;
    bool is_point_to_point;

    auto operator<=>(const Recorded&) const = default;
};

struct Traffic {
    std::int64_t bytes = 0;
    std::int64_t ns = 0;
    std::int64_t operations = 0; // 0 if only the steps' totals are known

    // Sums stick at the limit.
    void operator+=(Traffic other) {
        bytes = std::min(bytes + other.bytes, figure_limit);
        ns = std::min(ns + other.ns, figure_limit);
        operations += other.operations;
    }
};

struct Link {
    Int source;
    Int target;
    std::string group;
    std::string_view transport;

    auto operator<=>(const Link&) const = default;
};

// The file numbers ranks within their communication group. A collective's group is taken to be the
// rank's stage. A Send or Receive numbers the other end by its stage, unless it used global ranks.
Link globalise(const Recorded& link, std::string_view transport, std::int64_t rank, Stages stages) {
    const std::int64_t stage = rank / stages.size;
    const std::int64_t place = rank % stages.size;
    // RDMA writes to the other end; the other transports read from it.
    const bool writes = transport == "RDMA";
    const std::int64_t own = writes ? link.source : link.target;
    const std::int64_t other = writes ? link.target : link.source;
    Int peer;
    std::string group;
    if (link.is_point_to_point && stages.count > 1) {
        group = "pipeline " + std::to_string(place);
        if (other < stages.count && other != stage) {
            peer = other * stages.size + place;
        } else if (other != rank && other % stages.size == place) {
            peer = other;
        }
    } else {
        group = stages.count > 1 ? "stage " + std::to_string(stage) : "";
        if (own == rank || other == rank) {
            return {link.source, link.target, group, transport};
        }
        if (own == other) {
            peer = rank;
        } else if (own == place && other < stages.size) {
            peer = rank - place + other;
        }
    }
    return writes ? Link{rank, peer, group, transport} : Link{peer, rank, group, transport};
}

// "AllReduce-op7" from "stream_41_0_AllReduce-op7".
std::string_view operator_name(std::string_view key) {
    std::string_view name = key;
    if (take_first(name, '_') != "stream") {
        return key;
    }
    take_first(name, '_');
    take_first(name, '_');
    return name.empty() ? key : name;
}

// One batch of steps.
class Steps {
public:
    explicit Steps(const Context& context)
        : context_(context), steps_(context, communication_steps),
          operations_(context, tables::recorded_collectives) {}

    template <class CsvRows> void parse(const CsvRows& rows) {
        simdjson::dom::parser parser;
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const auto [number, transit, wait, links, operators] = rows[row];
            if (number == "-") { // the means
                continue;
            }
            place_ = rows.place(row);
            const Int step = parse_integer(number);
            if (!step || *step >> 53 != 0 || (transit | wait) >> 53 != 0) {
                context_.error(place_, "a step's number or times are out of range");
                continue;
            }
            steps_.add(step, transit, wait);
            // The step's own totals mix groups, so they serve only where the operators are absent.
            const auto load = [&](std::string_view cell) {
                const json::Value value = parser.parse(cell.data(), cell.size());
                if (!cell.empty() && !value.is_object()) {
                    context_.error(place_, "a cell is not a JSON object");
                }
                return value;
            };
            if (add_operators(*step, load(operators)) == 0) {
                add_links(load(links), false, 0);
            }
        }
    }

    void commit(std::map<Recorded, Traffic>& total) {
        steps_.flush();
        operations_.flush();
        for (const auto& [link, traffic] : std::exchange(links_, {})) {
            total[link] += traffic;
        }
    }

private:
    // {"stream_S_I_NAME": [step, transit, wait, links]}
    std::size_t add_operators(std::int64_t step, const json::Value& operators) {
        const std::size_t before = operations_.size();
        json::for_each_member(operators, [&](std::string_view key, const json::Value& fields) {
            const Int transit = json::scaled(fields.at(1), 1e6);
            const Int wait = json::scaled(fields.at(2), 1e6);
            if (!transit || !wait || *transit + *wait >= figure_limit) {
                context_.error(place_, "an operator's times are missing or out of range");
                return;
            }
            const Text name = context_.intern(operator_name(key));
            Text& type = types_[name];
            if (type == Text::null) {
                type = context_.intern(communication_type(context_.text(name)));
            }
            const std::string_view word = context_.text(type);
            const Int bytes = add_links(fields.at(3), word == "send" || word == "receive", 1);
            operations_.add(name, type, Text::null, std::nullopt, step, std::nullopt,
                            *transit + *wait, transit, wait, bytes);
        });
        return operations_.size() - before;
    }

    // {"SOURCE-TARGET": {"TRANSPORT": [time, size, bandwidth]}}. Returns the bytes that moved.
    Int add_links(const json::Value& links, bool is_point_to_point, std::int64_t operations) {
        Traffic moved;
        json::for_each_member(links, [&](std::string_view ends, const json::Value& transports) {
            const Int source = parse_integer(take_first(ends, '-'));
            const Int target = parse_integer(ends);
            json::for_each_member(transports, [&](std::string_view name, const json::Value& cost) {
                const Int ns = json::scaled(cost.at(0), 1e6);
                const Int bytes = json::scaled(cost.at(1), 1e3);
                if (!source || !target || (*source | *target) >> 32 != 0 || !ns || !bytes) {
                    context_.error(place_,
                                   "a link's ends, time or size are missing or out of range");
                    return;
                }
                links_[{*source, *target, context_.intern(name), is_point_to_point}] +=
                    {*bytes, *ns, operations};
                moved += {*bytes, *ns};
            });
        });
        return moved.bytes < figure_limit ? Int(moved.bytes) : std::nullopt;
    }

    Context context_;
    Place place_;
    RowsOf<communication_steps> steps_;
    RowsOf<tables::recorded_collectives> operations_;
    std::map<Recorded, Traffic> links_;
    boost::unordered_flat_map<Text, Text> types_; // by name
};

} // namespace

void read_hccl(Capture& capture, const File& file, std::int64_t rank, Stages stages) {
    const Csv format{csv::string("step_num"), csv::millis("communication_cost"),
                     csv::millis("wait_cost"), csv::string("link_info").nullable(),
                     csv::string("communication_operator_cost").optional()};
    std::map<Recorded, Traffic> recorded;
    capture.read(
        file, format, Steps(capture), [](Steps& steps, const auto& rows) { steps.parse(rows); },
        [&](Steps& steps, const auto& /*rows*/) { steps.commit(recorded); });

    std::map<Link, Traffic> links;
    for (const auto& [link, traffic] : recorded) {
        links[globalise(link, capture.text(link.transport), rank, stages)] += traffic;
    }
    for (const auto& [link, traffic] : links) {
        if (std::max(traffic.bytes, traffic.ns) >= figure_limit) {
            capture.error(file, "a link's traffic is too large to be true");
            continue;
        }
        const double rate = static_cast<double>(traffic.bytes) / static_cast<double>(traffic.ns);
        capture.rows(link_totals)
            .add(link.source, link.target, link.transport, link.group, traffic.bytes, traffic.ns,
                 traffic.ns > 0 ? Float(rate * 1e9) : std::nullopt,
                 traffic.operations > 0 ? Int(traffic.operations) : std::nullopt);
    }
}

} // namespace cluster_files
