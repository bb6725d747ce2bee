#include "summaries.hpp"

#include <msprof/standard_tables.hpp>

namespace cann {
namespace {

constexpr auto none = std::nullopt;

Int sum_of(std::initializer_list<Int> parts) {
    Int sum;
    for (const Int part : parts) {
        accumulate(sum, part);
    }
    return sum;
}

// Also fills `steps` if asked to, for a capture with nothing better.
void add_recorded_steps(Export& files, bool as_steps) {
    Capture& capture = files.capture();
    const Csv format{csv::integer("Device_id").optional(),
                     csv::integer("Step").optional(),
                     csv::micros("Computing"),
                     csv::micros("Communication"),
                     csv::micros("Communication(Not Overlapped)|communication_not_overlapped"),
                     csv::micros("Free"),
                     csv::micros("Communication(Not Overlapped and Exclude "
                                 "Receive)|communication_not_overlapped_and_exclude_receive")
                         .optional(),
                     csv::micros("Overlapped").optional(),
                     csv::micros("Stage").optional(),
                     csv::micros("Bubble").optional(),
                     csv::micros("Preparing").optional()};
    bool has_rows = false;
    const auto add = [&](const auto& rows) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const auto [device, step, compute, communication, exposed, free, without_receive,
                        overlapped, stage, bubble, preparing] = rows[row];
            if (!files.owns(device)) {
                continue;
            }
            if (!plausible(compute) || !plausible(communication) || !plausible(exposed) ||
                !plausible(free)) {
                capture.error(rows.place(row), unsound_times);
                continue;
            }
            has_rows = true;
            capture.rows(recorded_steps)
                .add(known_id(step), compute, communication, exposed, free,
                     elapsed(without_receive, exposed), plausible(overlapped), plausible(stage),
                     plausible(bubble), plausible(preparing));
            if (as_steps && known_id(step)) {
                capture.rows(tables::steps)
                    .add(step, none, sum_of({compute, exposed, free}), none, none, none);
            }
        }
    };
    files.read(Kind::step_summary, format, add);
    if (!has_rows) {
        files.read(Kind::analysis, "StepTraceTime", format, add);
    }
}

// Every step_trace file of a model lists all its iterations, so the first of each is enough.
std::vector<File> one_per_model(std::vector<File> files) {
    std::set<std::string_view> models;
    std::erase_if(files, [&](const File& file) {
        const FileName name = *parse_file_name(file.name);
        return !name.slice &&
               !models.insert(name.numbers.substr(0, name.numbers.rfind('_'))).second;
    });
    return files;
}

std::vector<Iteration> read_iteration_tables(const Export& files) {
    const Csv format{csv::integer("Device_id").optional(),
                     csv::integer("Iteration ID"),
                     csv::micros("Iteration End(us)|Iteration End").timestamp().nullable(),
                     csv::micros("Iteration Time(us)").nullable(),
                     csv::micros("FP Start(us)|FP Start").timestamp().optional(),
                     csv::micros("BP End(us)|BP End").timestamp().optional()};
    std::vector<Iteration> iterations;
    for (const File& file : one_per_model(files.files(Kind::iteration_table))) {
        files.capture().read(file, format, [&](const auto& rows) {
            for (std::size_t row = 0; row < rows.size(); ++row) {
                const auto [device, number, end, duration, forward, backward] = rows[row];
                if (!files.owns(device)) {
                    continue;
                }
                if (!end || !duration) {
                    files.capture().note(rows.place(row),
                                         "an iteration has no recorded end or length");
                } else if (!is_sound_interval(*end, *duration) || !plausible(number)) {
                    files.capture().error(rows.place(row), unsound_times);
                } else {
                    iterations.push_back(
                        {number, *end - *duration, *duration, forward, backward, end});
                }
            }
        });
    }
    return iterations;
}

// False if the capture is not one of a graph.
bool add_iterations(const Export& files, const TaskFacts& tasks) {
    std::vector<Iteration> iterations = read_iteration_tables(files);
    if (iterations.empty()) {
        iterations = gather_events(files.capture(),
                                   one_per_model(files.files(Kind::iteration_timeline)), false)
                         .iterations;
    }
    if (iterations.empty()) {
        iterations = tasks.iterations;
    }
    const auto key = [](const Iteration& iteration) {
        return std::pair(iteration.start_ns, iteration.number);
    };
    std::ranges::stable_sort(iterations, {}, key);
    const Iteration* before = nullptr;
    for (const Iteration& iteration : iterations) {
        if (before != nullptr && key(*before) == key(iteration)) {
            continue;
        }
        const bool follows = before != nullptr && before->number + 1 == iteration.number;
        files.capture()
            .rows(tables::steps)
            .add(iteration.number, iteration.start_ns, iteration.duration_ns,
                 follows ? elapsed(before->end_ns, iteration.forward_start_ns) : none,
                 elapsed(iteration.forward_start_ns, iteration.backward_end_ns),
                 elapsed(iteration.backward_end_ns, iteration.end_ns));
        before = &iteration;
    }
    return before != nullptr;
}

} // namespace

// The file has a row for each type and core, and in graph mode for each model too.
void add_stored_types(Export& files) {
    struct Stored {
        Int count, total, shortest, longest;
        std::set<std::string> cores;
    };
    Capture& capture = files.capture();
    std::map<std::string_view, Stored> types;
    const Csv format{csv::integer("Device_id").optional(),  csv::text("OP Type").nullable(),
                     csv::text("Core Type").optional(),     csv::integer("Count"),
                     csv::micros("Total Time(us)"),         csv::micros("Min Time(us)").optional(),
                     csv::micros("Max Time(us)").optional()};
    files.read(Kind::op_statistic, format, [&](const auto& rows) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const auto [device, type, core, count, total, shortest, longest] = rows[row];
            if (!files.owns(device) || (core == Text::null && is_added_sum(capture.text(type)))) {
                continue;
            }
            if (!plausible(count) || !plausible(total)) {
                capture.error(rows.place(row), absurd_total);
                continue;
            }
            Stored& stored = types[capture.text(type)];
            accumulate(stored.count, count);
            accumulate(stored.total, total);
            if (plausible(shortest)) {
                stored.shortest = std::min(stored.shortest.value_or(*shortest), *shortest);
            }
            stored.longest = std::max(stored.longest, plausible(longest));
            stored.cores.insert(core_name(capture.text(core)));
        }
    });
    for (const auto& [type, stored] : types) {
        std::string cores;
        for (const std::string& core : stored.cores) {
            cores += (cores.empty() ? "" : ",") + core;
        }
        capture.rows(stored_types)
            .add(type, "device", stored.count, stored.total, stored.shortest, stored.longest,
                 cores);
    }
}

void add_steps(Export& files, const TaskFacts& tasks) {
    for (const auto& [step, extent] : tasks.steps) {
        files.capture()
            .rows(tables::steps)
            .add(step, extent.start_ns, elapsed(extent.start_ns, extent.end_ns), none, none, none);
    }
    add_recorded_steps(files, tasks.steps.empty() && !add_iterations(files, tasks));
}

} // namespace cann
