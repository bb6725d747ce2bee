// Reads the hardware counters of each task, and sums the use of the core's pipes by operator type.
#include "details.hpp"

#include <cann/discovery.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace cann;

struct Pipe {
    std::string_view vendor_name;
    const char* name;
};

constexpr auto pipes = std::to_array<Pipe>({{"mac", "matrix"},
                                            {"vec", "vector"},
                                            {"scalar", "scalar"},
                                            {"mte2", "load"},
                                            {"mte3", "store"},
                                            {"mte1", "mte1"},
                                            {"fixpipe", "fixpipe"}});

// The vendor gives three digits; more come from a database.
constexpr int ratio_digits = 6;
constexpr std::int64_t ratio_unit = 1'000'000;

// For each pipe, the part of a task in which it was busy.
struct Ratios : std::array<std::int64_t, pipes.size()> {
    // A task on both cube and vector cores has two ratios for some pipes, of which the higher
    // counts.
    void raise(std::size_t pipe, std::int64_t ratio) {
        (*this)[pipe] = std::max((*this)[pipe], std::min(ratio, ratio_unit));
    }
};

// The pipe that a counter such as aic_mte2_ratio is about.
std::optional<std::size_t> pipe_of(std::string_view counter) {
    const std::string key = folded(counter);
    std::string_view name = key;
    name.remove_prefix(name.starts_with("aic") || name.starts_with("aiv") ? 3 : 0);
    for (std::size_t pipe = 0; pipe < pipes.size(); ++pipe) {
        if (name == std::string(pipes[pipe].vendor_name) + "ratio") {
            return pipe;
        }
    }
    return std::nullopt;
}

// Sums in integers, so that the order of adding does not matter.
class PipeUse {
public:
    void add(Text type, std::int64_t duration_ns, const Ratios& ratios) {
        if (!plausible(duration_ns) || ratios == Ratios{}) {
            return;
        }
        Sums& sums = types_[type];
        sums.total += static_cast<Wide>(duration_ns);
        for (std::size_t pipe = 0; pipe < pipes.size(); ++pipe) {
            sums.busy[pipe] +=
                static_cast<Wide>(duration_ns) * static_cast<std::uint64_t>(ratios[pipe]);
        }
    }

    void take(PipeUse& other) {
        for (const auto& [type, part] : other.types_) {
            Sums& sums = types_[type];
            sums.total += part.total;
            std::ranges::transform(sums.busy, part.busy, sums.busy.begin(), std::plus());
        }
        other.types_.clear();
    }

    void add_rows(Capture& capture) const {
        const auto figure = [](Wide value) {
            return static_cast<std::int64_t>(std::min<Wide>(value, figure_limit));
        };
        for (const auto& [type, sums] : types_) {
            for (std::size_t pipe = 0; pipe < pipes.size(); ++pipe) {
                if (const Wide busy = sums.busy[pipe]; busy > 0) {
                    capture.rows(tables::pipe_use)
                        .add(type, pipes[pipe].name, figure(sums.total),
                             figure((busy + ratio_unit / 2) / ratio_unit),
                             static_cast<double>(busy) /
                                 static_cast<double>(sums.total * ratio_unit));
                }
            }
        }
    }

private:
    using Wide = __uint128_t;
    struct Sums {
        Wide total = 0;
        std::array<Wide, pipes.size()> busy{};
    };

    boost::unordered_flat_map<Text, Sums> types_;
};

// Converts only the columns that `pipe_use` needs, and reads nothing if there are none.
void add_table_pipes(const Export& files, const File& file, PipeUse& use) {
    const Capture& capture = files.capture();
    CsvColumns format{{task_column::device, task_column::type, task_column::duration}};
    const std::size_t first_ratio = format.columns.size();
    const std::vector<std::string> header = format.header(capture, file);
    std::vector<std::size_t> pipe_of_ratio;
    for (const std::string& column : header) {
        if (const auto pipe = pipe_of(column)) {
            format.columns.push_back(csv::decimal(column.c_str(), ratio_digits).optional());
            pipe_of_ratio.push_back(*pipe);
        }
    }
    if (pipe_of_ratio.empty()) {
        return;
    }
    const auto parse = [&](PipeUse& part, const CsvBatch& rows) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            Ratios ratios{};
            for (std::size_t index = 0; index < pipe_of_ratio.size(); ++index) {
                ratios.raise(pipe_of_ratio[index], rows.ints(first_ratio + index).values()[row]);
            }
            if (files.owns(rows.ints(0)[row])) {
                part.add(rows.texts(1)[row], rows.ints(2).values()[row], ratios);
            }
        }
    };
    capture.read(file, format, PipeUse(), parse,
                 [&](PipeUse& part, const CsvBatch& /*rows*/) { use.take(part); });
}

void read_database(Export& files, Database& database, PipeUse& use) {
    Capture& capture = files.capture();
    if (!database.has("TASK_PMU_INFO") && !capture.is_wanted(task_details.name())) {
        return;
    }
    const auto tasks = read_counted_tasks(files, database);
    auto* counters =
        capture.is_wanted(task_counters.name()) ? &capture.rows(task_counters) : nullptr;
    boost::unordered_flat_map<std::int64_t, Ratios> ratios;
    PerText<std::optional<std::size_t>> pipe_of_counter;
    const Csv format{csv::integer("globalTaskId"), csv::text("name"),
                     csv::real("value").nullable()};
    database.read("TASK_PMU_INFO", format, [&](const auto& rows) {
        for (const auto [key, counter, value] : rows) {
            if (const auto pipe = pipe_of_counter.get(capture, counter, pipe_of);
                pipe && value > 0) {
                ratios[key].raise(*pipe, std::llround(std::min(*value, 1.0) * ratio_unit));
            }
            if (const auto task = counters == nullptr ? tasks.end() : tasks.find(key);
                task != tasks.end()) {
                counters->add(task->second.name, task->second.type, task->second.start_ns, counter,
                              value);
            }
        }
    });
    for (const auto& [key, of_task] : ratios) {
        if (const auto task = tasks.find(key); task != tasks.end()) {
            use.add(task->second.type, task->second.duration_ns, of_task);
        }
    }
}

struct CannCounters {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads hardware counters and tensor shapes from CANN exports",
                .looks_for = "kernel_details.csv, op_summary*.csv, l2_cache.csv or the database of "
                             "a CANN export",
                .provides = {tables::pipe_use, task_details, task_counters, l2_cache}};
    }

    static void discover(Discovery& discovery) {
        claim_exports(discovery, {.kinds = {Kind::tasks, Kind::database, Kind::l2_cache}});
    }

    static void run(Capture& capture) {
        Export files(capture);
        PipeUse use;
        for (const File& file : files.files(Kind::tasks)) {
            add_table_pipes(files, file, use);
            if (capture.is_wanted(task_details.name())) {
                add_task_details(files, file);
            }
            if (capture.is_wanted(task_counters.name())) {
                add_task_counters(files, file);
            }
        }
        if (!files.has(Kind::tasks) && files.has(Kind::database)) {
            read_database(files, *files.database(), use);
        }
        use.add_rows(capture);
        if (capture.is_wanted(l2_cache.name())) {
            add_l2_cache(files);
        }
    }
};

} // namespace

MSPROF_PLUGIN(CannCounters)
