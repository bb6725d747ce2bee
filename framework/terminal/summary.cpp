#include "terminal/summary.hpp"

#include "terminal/findings.hpp"
#include "terminal/leaders.hpp"
#include "terminal/preview.hpp"
#include "terminal/rows.hpp"
#include "terminal/run_summary.hpp"
#include "terminal/troubles.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace host {
namespace {

using msprof::format_duration;

constexpr std::size_t most_runs_in_full = 2;
constexpr std::size_t most_runs_listed = 20;

std::string setting(const Report& report, const Run& run, std::string_view key) {
    const View info = report.table("run_info").view();
    for (const std::uint32_t row : rows_with(report, info, "key", key)) {
        if (run.has(info.ints("capture")[row])) {
            return std::string(report.text(info.texts("value")[row]));
        }
    }
    return "";
}

// The back end, the ranks, and whether the data is synthetic.
Names describe(const Report& report, const Run& run) {
    const View captures = report.table("captures").view();
    const RowNumbers rows = run.rows_in(captures);
    const std::string synthetic = setting(report, run, "synthetic");
    return without_empty({std::string(report.text(captures.texts("backend")[rows.front()])),
                          name_ranks(captures, rows),
                          synthetic.empty() || synthetic == "false" ? "" : "synthetic data"});
}

void list_runs(const Report& report, const std::vector<Run>& runs, Screen& screen) {
    const View steps = report.table("steps").view();
    const View breakdown = report.table("breakdown").view();
    std::vector<Names> columns{{"run"},     {""},     {"step"},
                               {"compute"}, {"idle"}, {"top operator type"}};
    for (const Run& run : std::span(runs).first(std::min(runs.size(), most_runs_listed))) {
        const Float step = mean_step(steps, steady_steps(steps, run)).value();
        const auto share = [&, whole = whole_breakdowns(breakdown, run)](const char* column) {
            const double total = mean_of(breakdown, "total_ns", whole).sum;
            return total > 0 ? msprof::format_share(mean_of(breakdown, column, whole).sum / total)
                             : "-";
        };
        Leaders types = find_leaders(report, run, "operator_types", "type", "device", 1);
        if (types.top.empty()) {
            types = find_leaders(report, run, "operator_types", "type", "host", 1);
        }
        const std::string path = path_of(report, run);
        const Names cells{path.empty() ? "." : path,
                          join(describe(report, run)),
                          step ? format_duration(rounded(*step)) : "-",
                          share("compute_ns"),
                          share("idle_ns"),
                          types.top.empty() ? "-" : std::string(report.text(types.top[0].name))};
        for (std::size_t i = 0; i < cells.size(); ++i) {
            columns[i].push_back(cells[i]);
        }
    }
    screen.gap();
    show_columns(columns, "nnrrrn", screen);
    if (runs.size() > most_runs_listed) {
        screen.fact("", fmt::format("and {} more", runs.size() - most_runs_listed));
    }
}

// Tables with rows, a plugin's own first.
std::vector<const TableSpec*> filled_tables(const Report& report) {
    std::vector<const TableSpec*> tables;
    for (const TableSpec& spec : report.specs) {
        if (report.table(spec.name).size() > 0 &&
            (!is_host_table(spec.name) || spec.name == "counters")) {
            tables.push_back(&spec);
        }
    }
    std::ranges::stable_sort(tables, {}, [](const TableSpec* spec) {
        return std::pair(is_host_table(spec->name), is_standard_table(spec->name));
    });
    return tables;
}

} // namespace

void summarise(const Report& report, Screen& screen) {
    const std::vector<Run> runs = find_runs(report);
    const View findings = report.table("findings").view();
    const auto findings_where = [&, captures = findings.ints("capture")](auto keep) {
        return rows_where(findings, [&](std::uint32_t row) { return keep(captures[row]); });
    };
    const std::string state = report.complete ? "" : "INCOMPLETE";
    if (runs.size() != 1) {
        screen.heading(
            counted(static_cast<std::int64_t>(report.table("captures").size()), "capture") +
                " from " + counted(static_cast<std::int64_t>(runs.size()), "run"),
            join(without_empty({runs.empty() ? "" : "runs are never added up", state})));
        show_findings(report, findings_where([&](Int capture) {
                          return !capture || runs.size() > most_runs_in_full;
                      }),
                      3, nullptr, screen);
    }
    const bool is_alone = runs.size() == 1;
    bool has_figures = runs.size() > most_runs_in_full;
    if (has_figures) {
        list_runs(report, runs, screen);
    }
    for (const Run& run : std::span(runs).first(has_figures ? 0 : runs.size())) {
        const std::string path = path_of(report, run);
        Names facts = describe(report, run);
        facts.insert(facts.end(), {setting(report, run, "device_name"), is_alone ? state : ""});
        screen.heading(path.empty() ? counted(std::ssize(run.captures), "capture") : path,
                       join(without_empty(facts)));
        show_findings(report, findings_where([&](Int capture) {
                          return capture ? run.has(capture) : is_alone;
                      }),
                      is_alone ? 4 : 2, &run, screen);
        screen.gap();
        const std::size_t before = screen.text().size();
        summarise_run(report, run, is_alone ? 5 : 3, screen);
        has_figures |= screen.text().size() > before;
    }
    Names tables;
    for (const TableSpec* spec : filled_tables(report)) {
        if (!has_figures && tables.size() < 3) {
            preview(report, *spec, screen);
        }
        tables.push_back(spec->name);
    }
    summarise_troubles(report, screen);
    screen.fact("Tables", tables.empty() ? "none has rows" : "for `query`: " + join(tables),
                Style::faint, 3);
}

} // namespace host
