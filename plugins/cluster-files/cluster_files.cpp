// The summaries that MindSpore writes for each rank of a cluster.
#include "hccl.hpp"

#include <mindspore/clock.hpp>
#include <mindspore/json_document.hpp>
#include <mindspore/layout.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;
using cluster_files::Stages;

constexpr std::string_view step_file = "*_cluster_analyse_*_#.csv";
constexpr std::string_view hccl_file = "hccl_raw_#.csv";
constexpr std::string_view flops_file = "flops_summary_#.json";
constexpr std::string_view settings_file = "profiler_info_#.json";

// The file's computation is the step less its exposed communication. So `compute_ns` includes idle
// time, and `idle_ns` is unknown, as is the communication that computation hid.
constexpr Table recorded_breakdown{{.name = "recorded_breakdown"},
                                   column::Int{"step"},
                                   column::Int{"compute_ns"},
                                   column::Int{"exposed_communication_ns"},
                                   column::Int{"stage_ns"},
                                   column::Int{"exposed_receive_ns"},
                                   column::Int{"exposed_collective_ns"}};

constexpr Table flops{{.name = "flops",
                       .about = "the floating-point work of a step on one sort of core",
                       .order = "unit"},
                      column::Text{"unit"},
                      column::Float{"megaflop"},
                      column::Float{"gigaflop_per_second"},
                      column::Float{"share"}};

// From the name BACKEND_cluster_analyse_MODE_STAGES_RANKS_RANK.csv.
Stages describe_job(Capture& capture, std::string_view name) {
    const Int rank = mindspore::number_in(step_file, name);
    take_last(name, '_');
    const Int ranks = mindspore::number_in("#", take_last(name, '_'));
    const Int stages = mindspore::number_in("#", take_last(name, '_'));
    auto& info = capture.rows(tables::run_info);
    info.add("parallel_strategy", take_last(name, '_'));
    if (!rank || ranks <= rank || stages < 1 || *ranks % *stages != 0) {
        return {};
    }
    const Stages layout{*stages, *ranks / *stages};
    // What the settings file records is for the run-info plugin to say.
    const auto file = mindspore::pick(capture, {settings_file});
    const std::string settings = file ? capture.peek(*file, mindspore::info_limit) : "";
    if (mindspore::json_scalar(settings, "rank_size").empty()) {
        info.add("world_size", std::to_string(*ranks));
    }
    if (mindspore::json_scalar(settings, "stage_num").empty()) {
        info.add("pipeline_stages", std::to_string(layout.count));
        info.add("pipeline_stage", std::to_string(*rank / layout.size));
    }
    return layout;
}

// The numbers of the lines that were written as rows, damaged ones included.
std::vector<std::int64_t> row_lines(const Capture& capture, const File& file) {
    const std::string text = lower_case(capture.peek(file, std::size_t{16} << 20));
    const char line_break = text.find('\n') != std::string::npos ? '\n' : '\r';
    std::vector<std::int64_t> numbers;
    bool is_below_header = false;
    std::string_view rest = text;
    for (std::int64_t number = 1; !rest.empty(); ++number) {
        const std::string_view line = take_first(rest, line_break);
        if (line.find("alone") != std::string_view::npos) {
            is_below_header = true;
        } else if (is_below_header &&
                   line.find_first_not_of(" \t\r,;\"") != std::string_view::npos) {
            numbers.push_back(number);
        }
    }
    return numbers;
}

// Rows have no step numbers, and nothing marks the row of means that follows two or more steps.
void read_steps(Capture& capture, const File& file) {
    const Csv format{csv::millis("computation_time"), csv::millis("communication_alone_time"),
                     csv::millis("stage_time").optional(),
                     csv::millis("receive_alone_time").optional(),
                     csv::millis("collective_communication_alone_time").optional()};
    struct Row {
        std::int64_t line;
        std::tuple<std::int64_t, std::int64_t, Int, Int, Int> times;
    };
    std::vector<Row> rows;
    const bool whole = capture.read(file, format, [&](const auto& batch) {
        for (std::size_t row = 0; row < batch.size(); ++row) {
            rows.push_back({batch.place(row).position, batch[row]});
        }
    });
    // Where rows were lost, only its line tells a row's step, and whether it was the last.
    const auto lines = whole ? std::vector<std::int64_t>() : row_lines(capture, file);
    const auto step_of = [&](std::size_t row) {
        return whole ? static_cast<std::int64_t>(row) + 1
                     : std::ranges::upper_bound(lines, rows[row].line) - lines.begin();
    };
    if (rows.size() >= 2 && (whole || step_of(rows.size() - 1) == std::ssize(lines)) &&
        (step_of(rows.size() - 1) > 2 || rows[0].times == rows[1].times)) {
        rows.pop_back();
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto [compute, exposed, stage, receive, collective] = rows[row].times;
        const std::int64_t bits =
            compute | exposed | stage.value_or(0) | receive.value_or(0) | collective.value_or(0);
        if (bits >> 53 != 0) {
            capture.error({file.path.data(), rows[row].line, MSPROF_AT_LINE},
                          "a step's times are negative or too long to be true");
            continue;
        }
        capture.rows(recorded_breakdown)
            .add(step_of(row), compute, exposed, stage, receive, collective);
    }
}

void read_flops(Capture& capture, const File& file) {
    const mindspore::json::Document document(capture, file);
    for (const auto& [unit, prefix] :
         {std::pair{"all", ""}, {"cube", "cube_"}, {"vector", "vec_"}}) {
        const auto value = [&](const char* key) {
            const mindspore::json::Value recorded = document[std::string(prefix) + key];
            if (mindspore::json::exists(recorded) && !recorded.is_number()) {
                capture.error(file, "a figure is not a number");
            }
            return mindspore::json::real(recorded);
        };
        const Float work = value("FLOPs");
        const Float rate = value("FLOPS");
        const Float percent = value("FLOPS_Utilization");
        if (work || rate) {
            capture.rows(flops).add(unit, work, rate,
                                    percent ? Float(*percent / 100) : std::nullopt);
        }
    }
}

struct ClusterFiles {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads MindSpore's per-rank step, link and FLOP summaries",
                .looks_for = "*_cluster_analyse_*.csv, hccl_raw_N.csv, flops_summary_N.json",
                .provides = {recorded_breakdown, tables::run_info, cluster_files::link_totals,
                             tables::recorded_collectives, cluster_files::communication_steps,
                             flops}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, {step_file, hccl_file, flops_file}, {.with = {settings_file}});
    }

    static void run(Capture& capture) {
        Stages stages;
        if (const auto file = mindspore::pick(capture, {step_file})) {
            stages = describe_job(capture, file->name);
            read_steps(capture, *file);
        }
        if (const auto file = mindspore::pick(capture, {hccl_file})) {
            const Int rank = mindspore::number_in(hccl_file, file->name);
            cluster_files::read_hccl(capture, *file, *rank, stages);
        }
        if (const auto file = mindspore::pick(capture, {flops_file})) {
            read_flops(capture, *file);
        }
    }
};

} // namespace

MSPROF_PLUGIN(ClusterFiles)
