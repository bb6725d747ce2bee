// The framework's own phases on the host: compiling, starting the device, loading data. They begin
// long before the first operator, so they are totalled rather than placed on the timeline.
#include <mindspore/layout.hpp>
#include <msprof/plugin.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

namespace {

using namespace msprof;

// The two files log the same events; either may hold the times, the memory use or both.
constexpr std::string_view time_file = "host_info_#.csv";
constexpr std::string_view memory_file = "host_memory_#.csv";

constexpr Table host_phases{{.name = "host_phases",
                             .about = "a phase of the framework's own work on the host",
                             .order = "-total_ns,module,event,stage"},
                            column::Text{"module"},
                            column::Text{"event"},
                            column::Text{"stage"},
                            column::Int{"count"},
                            column::Int{"total_ns"},
                            column::Int{"mean_ns"},
                            column::Int{"max_ns"},
                            column::Int{"peak_memory_bytes"}};

constexpr std::int64_t largest_figure = (std::int64_t{1} << 53) - 1;

struct Phase {
    std::int64_t count = 0;
    std::int64_t total_ns = 0;
    std::int64_t max_ns = 0;
    Int peak_bytes;
    // By process and thread, the begins that await their end. A phase may nest within itself.
    boost::unordered_flat_map<std::pair<Text, Text>, std::vector<std::int64_t>> open;
};

class HostInfo {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Totals the time and memory of MindSpore's own phases on the host",
                .looks_for = "host_info/host_info_N.csv, host_info/host_memory_N.csv",
                .provides = {host_phases}};
    }

    static void discover(Discovery& found) { mindspore::claim(found, {time_file, memory_file}); }

    void run(Capture& capture) {
        for (const std::string_view pattern : {time_file, memory_file}) {
            if (const auto file = mindspore::pick(capture, {pattern})) {
                read_file(capture, *file);
            }
        }
        auto& rows = capture.rows(host_phases);
        for (const auto& [key, phase] : phases_) {
            for (const auto& [thread, begins] : phase.open) {
                if (!begins.empty()) {
                    capture.note(*timed_, "a phase never ended", std::ssize(begins));
                }
            }
            const auto if_ended = [&](std::int64_t ns) {
                return phase.count > 0 ? Int(ns) : Int();
            };
            const std::int64_t mean =
                (phase.total_ns + phase.count / 2) / std::max<std::int64_t>(phase.count, 1);
            rows.add(key[0], key[1], key[2], phase.count, if_ended(phase.total_ns), if_ended(mean),
                     if_ended(phase.max_ns), phase.peak_bytes);
        }
    }

private:
    void read_file(const Capture& capture, const File& file) {
        const bool takes_times = !timed_;
        const Csv format{csv::text("module_name").nullable(),
                         csv::text("event").nullable(),
                         csv::text("stage").nullable(),
                         csv::text("pid").optional(),
                         csv::text("tid").optional(),
                         csv::integer("start_end"),
                         csv::micros("time_stamp(us)").timestamp().nullable(),
                         csv::integer("memory_usage(kB)").optional(),
                         csv::string("custom_info").unquoted().optional()};
        capture.read(file, format, [&](const auto& rows) {
            for (std::size_t row = 0; row < rows.size(); ++row) {
                const auto [module, event, stage, pid, tid, mark, time, kib, custom] = rows[row];
                Phase& phase = phases_[{module, event, stage}];
                if (kib > 0 && kib <= largest_figure / 1024) {
                    phase.peak_bytes = std::max(phase.peak_bytes, Int(*kib * 1024));
                }
                if (!takes_times || time <= 0) {
                    continue;
                }
                timed_ = file;
                if (mark == 0) {
                    phase.open[{pid, tid}].push_back(*time);
                } else if (mark == 1) {
                    end(capture, rows.place(row), phase, phase.open[{pid, tid}], *time);
                }
            }
        });
    }

    static void end(const Capture& capture, Place place, Phase& phase,
                    std::vector<std::int64_t>& begins, std::int64_t time_ns) {
        if (begins.empty()) {
            capture.note(place, "a phase began before the recording did");
            return;
        }
        const std::int64_t duration = time_ns - begins.back();
        begins.pop_back();
        if (duration < 0 || duration > largest_figure - phase.total_ns) {
            capture.error(place, "a phase ends before it begins, or is too long to be true");
            return;
        }
        ++phase.count;
        phase.total_ns += duration;
        phase.max_ns = std::max(phase.max_ns, duration);
    }

    boost::unordered_flat_map<std::array<Text, 3>, Phase> phases_; // by module, event and stage
    std::optional<File> timed_;                                    // the first file that has times
};

} // namespace

MSPROF_PLUGIN(HostInfo)
