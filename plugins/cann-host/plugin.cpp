// Reads what the host did: its calls into CANN and the framework's operators.
#include <cann/discovery.hpp>
#include <cann/timeline.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace cann;

constexpr Table api_calls{{.name = "api_calls",
                           .about = "a CANN function that the host called",
                           .order = "-total_ns,level,name"},
                          column::Text{"level"},
                          column::Text{"name"},
                          column::Int{"count"},
                          column::Int{"total_ns"},
                          column::Int{"mean_ns"},
                          column::Int{"min_ns"},
                          column::Int{"max_ns"},
                          column::Int{"deviation_ns"}};

constexpr Table framework_operators{
    {.name = "framework_operators",
     .about = "a framework operator's time on the host and the device",
     .order = "-device_self_ns,-host_self_ns,name"},
    column::Text{"name"},
    column::Int{"count"},
    column::Int{"host_self_ns"},
    column::Int{"host_total_ns"},
    column::Int{"device_self_ns"},
    column::Int{"device_total_ns"}};

Int deviation_ns(Float variance_ns2) {
    const bool is_sound = variance_ns2 && *variance_ns2 >= 0 && *variance_ns2 < 1e31;
    return is_sound ? Int(std::llround(std::sqrt(*variance_ns2))) : std::nullopt;
}

// False if the vendor stored none.
bool add_stored_calls(const Export& files) {
    Capture& capture = files.capture();
    const Csv format{csv::string("Device_id").optional(),
                     csv::text("Level").optional(),
                     csv::text("API Name").nullable(),
                     csv::integer("Count"),
                     csv::micros("Time(us)"),
                     csv::micros("Avg(us)").optional(),
                     csv::micros("Min(us)").optional(),
                     csv::micros("Max(us)").optional(),
                     csv::real("Variance").optional()};
    return files.read(Kind::api_statistic, format, [&](const auto& rows) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const auto [device, level, name, count, total, mean, shortest, longest, variance] =
                rows[row];
            if (!files.owns(parse_digits(device)) || is_added_sum(capture.text(name))) {
                continue;
            }
            if (!plausible(count) || !plausible(total)) {
                capture.error(rows.place(row), absurd_total);
                continue;
            }
            capture.rows(api_calls).add(level, name, count, total, plausible(mean),
                                        plausible(shortest), plausible(longest),
                                        deviation_ns(variance.value_or(-1) * 1e6));
        }
    });
}

void add_framework_operators(const Export& files) {
    struct Sums {
        std::int64_t count = 0;
        Int host_self, host_total, device_self, device_total;
    };
    boost::unordered_flat_map<Text, Sums> operators;
    const Csv format{csv::text("Name").nullable(), csv::micros("Host Self Duration(us)").nullable(),
                     csv::micros("Host Total Duration(us)").optional(),
                     csv::micros("Device Self Duration(us)").optional(),
                     csv::micros("Device Total Duration(us)").optional()};
    files.read(Kind::operator_details, format, [&](const auto& rows) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const auto [name, host_self, host_total, device_self, device_total] = rows[row];
            if (!plausible(host_total.value_or(0)) || !plausible(device_total.value_or(0)) ||
                host_self > figure_limit || device_self > figure_limit) {
                files.capture().error(rows.place(row), absurd_total);
                continue;
            }
            Sums& sums = operators[name];
            ++sums.count;
            accumulate(sums.host_self, host_self);
            accumulate(sums.host_total, host_total);
            accumulate(sums.device_self, device_self);
            accumulate(sums.device_total, device_total);
        }
    });
    for (const auto& [name, sums] : operators) {
        files.capture()
            .rows(framework_operators)
            .add(name, sums.count, sums.host_self, sums.host_total, sums.device_self,
                 sums.device_total);
    }
}

class HostSpans {
public:
    explicit HostSpans(Capture& capture)
        : capture_(capture), spans_(capture.rows(tables::spans)),
          operator_type_(capture.intern("operator")) {}

    void add_call(HostEvent call) {
        call.name = call_names_.get(capture_, call.name, [&](std::string_view name) {
            return capture_.intern(name.substr(name.find('@') + 1)); // AscendCL@aclrtMemcpy
        });
        CallSums& sums = calls_[{call.level, call.name}];
        ++sums.count;
        accumulate(sums.total, call.duration_ns);
        sums.shortest = std::min(sums.shortest, call.duration_ns);
        sums.longest = std::max(sums.longest, call.duration_ns);
        sums.squares +=
            static_cast<double>(call.duration_ns) * static_cast<double>(call.duration_ns);
        add(call, call.level);
    }

    // Comes after the calls. A task has one launch: an operator only where no call was recorded.
    void add_operator(HostEvent event) {
        if (!calls_.empty()) {
            event.connection.reset();
        }
        if (!marked_step(capture_.text(event.name))) {
            add(event, operator_type_);
        }
    }

    void add_call_summary() {
        for (const auto& [key, sums] : calls_) {
            const auto count = static_cast<double>(sums.count);
            const double mean = static_cast<double>(*sums.total) / count;
            capture_.rows(api_calls).add(
                key.first, key.second, sums.count, sums.total, std::llround(mean), sums.shortest,
                sums.longest, deviation_ns(std::max(0.0, sums.squares / count - mean * mean)));
        }
    }

private:
    struct CallSums {
        std::int64_t count = 0;
        Int total;
        std::int64_t shortest = figure_limit;
        std::int64_t longest = 0;
        double squares = 0;
    };

    // The types that analyses know.
    Text special_type(std::string_view name) const {
        if (name.starts_with("aclrtSynchronize") || name == "aclrtMemcpy" ||
            name.ends_with("Synchronize")) {
            return capture_.intern("synchronize");
        }
        return name.starts_with("enumerate(DataLoader)") ? capture_.intern("input") : Text::null;
    }

    void add(const HostEvent& event, Text type) {
        const Text special =
            types_.get(capture_, event.name, [&](auto name) { return special_type(name); });
        Text& lane = lanes_[event.thread];
        if (lane == Text::null) {
            lane = capture_.intern("thread " + std::to_string(event.thread));
        }
        spans_.add({.name = event.name,
                    .type = special == Text::null ? type : special,
                    .kind = kind::host,
                    .lane = lane,
                    .start_ns = event.start_ns,
                    .duration_ns = event.duration_ns,
                    .correlation = event.connection});
    }

    Capture& capture_;
    RowsOf<tables::spans>& spans_;
    Text operator_type_;
    PerText<Text> call_names_;
    PerText<Text> types_;
    boost::unordered_flat_map<std::int64_t, Text> lanes_;
    boost::unordered_flat_map<std::pair<Text, Text>, CallSums> calls_; // by level and name
};

void read_events(Export& files, HostSpans& spans, bool links_tasks) {
    const auto add_call = [&](const HostEvent& call) { spans.add_call(call); };
    const auto add_operator = [&](const HostEvent& event) { spans.add_operator(event); };
    auto& links = files.capture().rows(task_links);
    const auto add_link = [&](const Task& task) {
        if (task.listed != Listed::control) {
            links.add(task.name, task.start_ns, task.connection.get(), task.payload_bytes.get(),
                      task.group_size.get());
        }
    };
    Database* database = files.database();
    if (database != nullptr &&
        (database->has("CANN_API") || database->has("PYTORCH_API") || !files.has(Kind::timeline))) {
        read_database_calls(*database, add_call);
        read_database_operators(*database, add_operator);
        if (links_tasks) {
            read_database_tasks(files, add_link);
        }
        return;
    }
    const Timeline timeline(files, true);
    timeline.calls(add_call);
    timeline.operators(add_operator);
    if (links_tasks) {
        timeline.tasks(add_link);
    }
}

struct CannHost {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads host calls and framework operators from CANN exports",
                .looks_for = "trace_view.json, msprof_*.json, the database, api_statistic*.csv or "
                             "operator_details.csv of a CANN export",
                .provides = {tables::spans, task_links, api_calls, framework_operators}};
    }

    static void discover(Discovery& discovery) {
        claim_exports(discovery, {.kinds = {Kind::database, Kind::timeline, Kind::api_statistic,
                                            Kind::operator_details},
                                  .companions = {Kind::tasks}});
    }

    static void run(Capture& capture) {
        Export files(capture);
        const bool has_stored_calls = add_stored_calls(files);
        add_framework_operators(files);
        HostSpans spans(capture);
        read_events(files, spans, files.has(Kind::tasks) && capture.is_wanted(task_links.name()));
        if (!has_stored_calls) {
            spans.add_call_summary();
        }
    }
};

} // namespace

MSPROF_PLUGIN(CannHost)
