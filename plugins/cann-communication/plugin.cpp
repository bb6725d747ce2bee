// Reads the vendor's summaries of each communication operation and of the traffic between ranks.
#include <cann/collectives.hpp>
#include <cann/discovery.hpp>
#include <cann/json_walk.hpp>
#include <cann/metadata.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace cann;

constexpr Table collectives{{.name = "recorded_collectives"},
                            column::Text{"name"},
                            column::Text{"type"},
                            column::Text{"group"},
                            column::Int{"sequence"},
                            column::Int{"step"},
                            column::Int{"start_ns"},
                            column::Int{"duration_ns"},
                            column::Int{"transit_ns"},
                            column::Int{"wait_ns"},
                            column::Int{"transit_bytes"},
                            column::Int{"synchronization_ns"},
                            column::Int{"idle_ns"},
                            column::Text{"group_id"}};

constexpr Table links{{.name = "links"},
                      column::Int{"source"},
                      column::Int{"target"},
                      column::Text{"transport"},
                      column::Text{"group"},
                      column::Int{"size_bytes"},
                      column::Int{"duration_ns"},
                      column::Float{"bytes_per_second"},
                      column::Int{"source_position"},
                      column::Int{"target_position"},
                      column::Text{"group_id"}};

constexpr Table transports{{.name = "transports",
                            .about = "all that the rank sent by one transport",
                            .order = "-size_bytes,transport"},
                           column::Text{"transport"},
                           column::Int{"count"},
                           column::Int{"size_bytes"},
                           column::Int{"duration_ns"},
                           column::Float{"bytes_per_second"}};

constexpr int megabytes = 6; // as a power of ten

struct Traffic {
    Int bytes;
    Int duration_ns;
    std::int64_t count = 0;

    void add(const Traffic& other) {
        accumulate(bytes, other.bytes);
        accumulate(duration_ns, other.duration_ns);
        ++count;
    }

    // Takes a member of a JSON object.
    void set(std::string_view key, std::string_view value) {
        if (key == "Transit Size(MB)") {
            bytes = plausible(parse_decimal(value, megabytes));
        } else if (key == "Transit Time(ms)") {
            duration_ns = plausible(parse_decimal(value, milliseconds));
        }
    }

    Float rate() const {
        return bytes && duration_ns > 0
                   ? Float(1e9 * static_cast<double>(*bytes) / static_cast<double>(*duration_ns))
                   : std::nullopt;
    }
};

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

bool is_sum(std::string_view name) { return name.starts_with("Total Op Info"); }

class Operations {
public:
    explicit Operations(Capture& capture) : capture_(capture) {}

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
                    known.emplace_back(capture_.text(transport),
                                       Traffic{plausible(bytes), plausible(duration)});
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

    bool empty() const { return count_ == 0; }

    void add_transports() const {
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
        ++count_;
        const CollectiveName parsed = parse_collective(name);
        const std::string id = group_id(communicator);
        step.remove_prefix(step.starts_with("step") ? 4 : 0);
        capture_.rows(collectives)
            .add(parsed.name, collective_type(parsed.name),
                 parsed.group.empty() ? group_name(id) : std::string(parsed.group), parsed.sequence,
                 known_id(parse_digits(step)), times.start, times.elapse, plausible(times.transit),
                 plausible(times.wait), add_traffic(traffic), plausible(times.synchronization),
                 plausible(times.idle), id);
    }

    // Returns the bytes moved. SDMA repeats the transports within a node, unless it stands alone.
    Int add_traffic(const ByTransport& traffic) {
        const bool is_itemised = std::ranges::any_of(traffic, [](const auto& entry) {
            return entry.first != "SDMA" && entry.first != "RDMA" && entry.second.bytes > 0;
        });
        Int bytes = 0;
        for (const auto& [transport, moved] : traffic) {
            if (moved.bytes > 0 && !(is_itemised && transport == "SDMA")) {
                accumulate(bytes, moved.bytes);
                transports_[transport].add(moved);
            }
        }
        return bytes;
    }

    Capture& capture_;
    std::int64_t count_ = 0;
    std::map<std::string, Traffic> transports_;
};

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
                add(entry, group, source, parse_digits(target), std::exchange(transport, {}),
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
                add(capture_.text(entry), capture_.text(group), source, target,
                    capture_.text(transport), {bytes, duration});
            }
        });
    }

    bool empty() const { return links_.empty(); }

    void add_links(const Metadata& metadata) const {
        for (const auto& [key, traffic] : links_) {
            const auto& [id, source, target, transport] = key;
            const auto group = metadata.groups.find(id);
            const auto global_rank = [&](std::int64_t position) {
                const bool is_known =
                    group != metadata.groups.end() && position < std::ssize(group->second.ranks);
                return is_known ? Int(group->second.ranks[position]) : std::nullopt;
            };
            capture_.rows(links).add(global_rank(source), global_rank(target), transport,
                                     group_name(id), traffic.bytes, traffic.duration_ns,
                                     traffic.rate(), source, target, id);
        }
    }

private:
    // Single operations picked by bandwidth are also in their type's total.
    static bool is_repeated(std::string_view entry) {
        const std::string_view pick = entry.substr(entry.rfind('-') + 1);
        return is_sum(entry) || pick.starts_with("top") || pick == "middle" ||
               pick.starts_with("bottom");
    }

    void add(std::string_view entry, std::string_view communicator, Int source, Int target,
             std::string_view transport, const Traffic& traffic) {
        if (!is_repeated(entry) && known_id(source) && known_id(target) && source != target) {
            links_[{group_id(communicator), *source, *target, std::string(transport)}].add(traffic);
        }
    }

    Capture& capture_;
    std::map<std::tuple<std::string, std::int64_t, std::int64_t, std::string>, Traffic> links_;
};

// From the JSON file, or from analysis.db if that gives nothing.
template <class Summary> Summary read(Export& files, Kind kind) {
    Summary summary(files.capture());
    for (const File& file : files.files(kind)) {
        summary.read_json(file);
    }
    if (summary.empty() && files.has(Kind::analysis)) {
        summary.read_database(*files.database(Kind::analysis));
    }
    return summary;
}

struct CannCommunication {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads communication operations and links from CANN's summaries",
                .looks_for =
                    "communication.json, communication_matrix.json or analysis.db of a CANN export",
                .provides = {collectives, links, transports}};
    }

    static void discover(Discovery& discovery) {
        claim_exports(discovery, {.kinds = {Kind::communication, Kind::matrix, Kind::analysis},
                                  .companions = {Kind::metadata, Kind::database},
                                  .takes_first_device_only = true});
    }

    static void run(Capture& capture) {
        Export files(capture);
        read<Operations>(files, Kind::communication).add_transports();
        if (const auto matrix = read<Matrix>(files, Kind::matrix); !matrix.empty()) {
            matrix.add_links(read_metadata(files));
        }
    }
};

} // namespace

MSPROF_PLUGIN(CannCommunication)
