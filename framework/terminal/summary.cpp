#include "terminal/summary.hpp"

#include "terminal/run_summary.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace host {
namespace {

using msprof::format_count;
using msprof::format_duration;

constexpr std::size_t most_runs_in_full = 2;
constexpr std::size_t most_runs_listed = 20;

// "rank 3", "ranks 0-2,5", or "40 ranks" where the list would be long.
std::string name_ranks(const View& table, const RowNumbers& rows) {
    const auto of_row = table.ints("rank");
    std::set<std::int64_t> ranks;
    for (const std::uint32_t row : rows) {
        if (of_row[row]) {
            ranks.insert(*of_row[row]);
        }
    }
    Names ranges;
    for (auto next = ranks.begin(); next != ranks.end();) {
        const std::int64_t first = *next;
        std::int64_t last = first;
        for (++next; next != ranks.end() && *next - 1 == last; ++next) {
            ++last;
        }
        ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
    if (ranges.size() > 4) {
        return counted(static_cast<std::int64_t>(ranks.size()), "rank");
    }
    return ranks.empty() ? "" : (ranks.size() == 1 ? "rank " : "ranks ") + join(ranges, ",");
}

// Rows with equal text in these columns, in order of their first row.
std::vector<RowNumbers> group_rows(const View& table, const RowNumbers& rows,
                                   std::initializer_list<const char*> columns) {
    std::map<std::vector<Text>, std::size_t> places;
    std::vector<RowNumbers> groups;
    for (const std::uint32_t row : rows) {
        std::vector<Text> key;
        for (const char* column : columns) {
            key.push_back(table.texts(column)[row]);
        }
        const std::size_t place = places.try_emplace(key, groups.size()).first->second;
        groups.resize(places.size());
        groups[place].push_back(row);
    }
    return groups;
}

template <class Keep> RowNumbers rows_where(const View& table, Keep keep) {
    RowNumbers rows;
    for (std::uint32_t row = 0; row < table.size; ++row) {
        if (keep(row)) {
            rows.push_back(row);
        }
    }
    return rows;
}

RowNumbers rows_with(const Report& report, const View& table, const char* column,
                     std::string_view value) {
    return rows_where(table, [&, cells = table.texts(column)](std::uint32_t row) {
        return report.text(cells[row]) == value;
    });
}

Names without_empty(Names parts) {
    std::erase(parts, "");
    return parts;
}

// The folder or file that holds all of a run.
std::string path_of(const Report& report, const Run& run) {
    const View captures = report.table("captures").view();
    std::optional<std::string> shared;
    for (const std::uint32_t row : run.rows_in(captures)) {
        const std::string path = std::string(report.text(captures.texts("path")[row])) + '/';
        shared = shared.value_or(path);
        shared->erase(std::ranges::mismatch(*shared, path).in1, shared->end());
    }
    const std::size_t end = shared.value_or("").rfind('/');
    const std::string path = end == std::string::npos ? "" : shared->substr(0, end);
    return path == "." ? "" : path;
}

std::string setting(const Report& report, const Run& run, std::string_view key) {
    const View info = report.table("run_info").view();
    for (const std::uint32_t row : rows_with(report, info, "key", key)) {
        if (run.has(info.ints("capture")[row])) {
            return std::string(report.text(info.texts("value")[row]));
        }
    }
    return "";
}

// "gpu, ranks 0-7, NVIDIA A100"
Names describe(const Report& report, const Run& run) {
    const View captures = report.table("captures").view();
    const RowNumbers rows = run.rows_in(captures);
    const std::string synthetic = setting(report, run, "synthetic");
    return without_empty({std::string(report.text(captures.texts("backend")[rows.front()])),
                          name_ranks(captures, rows),
                          synthetic.empty() || synthetic == "false" ? "" : "synthetic data"});
}

Style style_of(std::string_view severity) {
    if (severity == "high") {
        return Style::red;
    }
    return severity == "medium" ? Style::yellow : Style::faint;
}

// Where a rule's worst case is, unless its summary says so.
std::string locate(const Report& report, const RowNumbers& rows, const Run* run) {
    const View findings = report.table("findings").view();
    if (run == nullptr) {
        const Int capture = findings.ints("capture")[rows.front()];
        const std::string path = capture ? shorten(path_of(report, {{*capture}}), 50) : "";
        return path.empty() ? "" : (rows.size() > 1 ? "worst in " : "in ") + path;
    }
    const std::string worst = name_ranks(findings, {rows.front()});
    if (const std::string all = name_ranks(findings, rows); all != worst) {
        return worst.empty() ? all : worst + ", the worst of " + all;
    }
    const std::string summary =
        msprof::lower_case(report.text(findings.texts("summary")[rows.front()]));
    return run->captures.size() == 1 || summary.starts_with(worst + ' ') ? "" : worst;
}

// `rows` are ranked, so each rule speaks through its worst case. `run` is null if they are from
// several.
void show_findings(const Report& report, const RowNumbers& rows, std::size_t most, const Run* run,
                   Screen& screen) {
    const View findings = report.table("findings").view();
    const std::vector<RowNumbers> rules = group_rows(findings, rows, {"rule"});
    std::vector<RowNumbers> shown;
    for (const RowNumbers& rule : rules) {
        // What holds for the whole job is never crowded out by the symptoms on each rank.
        if (shown.size() < most || report.text(findings.texts("rule")[rule[0]]) == "straggler" ||
            (!findings.ints("capture")[rule[0]] && shown.size() < 2 * most)) {
            shown.push_back(rule);
        }
    }
    if (!shown.empty()) {
        screen.heading("Findings", shown.size() < rules.size()
                                       ? fmt::format("top {} of {}", shown.size(), rules.size())
                                       : "");
    }
    for (const RowNumbers& rule : shown) {
        const auto text = [&](const char* column) {
            return std::string(report.text(findings.texts(column)[rule.front()]));
        };
        const Int gain = findings.ints("recoverable_ns")[rule.front()];
        const std::string aside =
            join(without_empty({gain > 0 ? "up to " + format_duration(*gain) + " to gain" : "",
                                locate(report, rule, run)}),
                 "; ");
        screen.fact("  " + text("severity"),
                    text("summary") + (aside.empty() ? "" : " (" + aside + ')'),
                    style_of(text("severity")), 3);
        if (&rule == shown.data() || text("rule") == "straggler") {
            screen.fact("", text("evidence"), Style::plain, 3);
            screen.fact("       →", text("advice"), Style::faint, 4);
        }
    }
}

// Shows the columns that have a value and, from the left, as many of them as fit. Each is a heading
// and then its cells, with "-" for unknown.
void show_columns(const std::vector<Names>& columns, std::string_view alignments, Screen& screen) {
    constexpr std::size_t least_for_names = 16;
    std::vector<Names> rows;
    std::string alignment;
    std::size_t used = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const Names& cells = columns[i];
        if (std::ranges::count(cells, "-") + 1 == std::ssize(cells)) {
            continue;
        }
        const std::size_t width = display_width(std::ranges::max(cells, {}, display_width));
        used += 2 + (alignments[i] == 'n' ? std::min(width, least_for_names) : width);
        if (used > screen.terminal().width) {
            break;
        }
        alignment += alignments[i];
        rows.resize(cells.size());
        for (std::size_t row = 0; row < cells.size(); ++row) {
            rows[row].push_back(cells[row]);
        }
    }
    TextTable table(alignment);
    for (const Names& row : rows) {
        table.add(row, std::vector(&row == rows.data() ? row.size() : 0, Style::faint));
    }
    screen.table(table);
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

std::string readable(const Report& report, const View& table, const ColumnSpec& column,
                     std::size_t row) {
    if (column.type == Type::text) {
        const Text value = table.texts(column.name)[row];
        return value == Text::null ? "-" : std::string(report.text(value));
    }
    if (column.type == Type::real) {
        const Float value = table.floats(column.name)[row];
        if (value && column.name.ends_with("share")) {
            return msprof::format_share(*value);
        }
        if (value && column.name.ends_with("bytes_per_second")) {
            return msprof::format_rate(*value);
        }
        return value ? fmt::format("{:.4g}", *value) : "-";
    }
    const Int value = table.ints(column.name)[row];
    if (value && column.name.ends_with("_ns")) {
        return format_duration(*value);
    }
    if (value && column.name.ends_with("_bytes")) {
        return msprof::format_bytes(*value);
    }
    return value ? std::to_string(*value) : "-";
}

// The first rows of a table that the summary knows nothing about.
void preview(const Report& report, const TableSpec& spec, Screen& screen) {
    const View table = report.table(spec.name).view();
    const bool has_ranks = report.table("captures").size() > 1;
    std::vector<Names> columns;
    std::string alignments;
    for (const ColumnSpec& column : spec.columns) {
        if (column.name == "capture" || (column.name == "rank" && !has_ranks)) {
            continue;
        }
        alignments += column.type == Type::text ? 'n' : 'r';
        Names& cells = columns.emplace_back(Names{column.name});
        for (std::size_t row = 0; row < std::min<std::size_t>(table.size, 6); ++row) {
            cells.push_back(readable(report, table, column, row));
        }
    }
    screen.heading(spec.name, counted(static_cast<std::int64_t>(table.size), "row") +
                                  (spec.about.empty() ? "" : ", each " + spec.about));
    show_columns(columns, alignments, screen);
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

void show_trouble(const Report& report, const View& table, const RowNumbers& rows,
                  const std::string& label, Style style, std::size_t most, Screen& screen) {
    const std::vector<RowNumbers> kinds = group_rows(table, rows, {"plugin", "message"});
    for (const RowNumbers& kind : std::span(kinds).first(std::min(most, kinds.size()))) {
        const auto text = [&](const char* column) {
            return std::string(report.text(table.texts(column)[kind.front()]));
        };
        const std::int64_t count = rounded(mean_of(table, "count", kind).sum);
        const bool is_severe = style != Style::faint;
        const std::string aside = join(without_empty(
            {count > 1 ? "count " + format_count(count) : "",
             report.table("captures").size() > 1 ? name_ranks(table, kind) : "",
             is_severe ? shorten(text("file"), 60) +
                             (kind.size() > 1 && !text("file").empty() ? " and others" : "")
                       : ""}));
        screen.fact(&kind == kinds.data() ? label : "",
                    join(without_empty({text("plugin"), text("message")}), ": ") +
                        (aside.empty() ? "" : " (" + aside + ')'),
                    style, is_severe ? 3 : 2);
    }
    if (kinds.size() > most) {
        screen.fact("", fmt::format("and {} more", kinds.size() - most));
    }
}

} // namespace

void summarise_troubles(const Report& report, Screen& screen) {
    const View runs = report.table("plugin_runs").view();
    const View diagnostics = report.table("diagnostics").view();
    const auto with_severity = [&](std::string_view severity) {
        return rows_with(report, diagnostics, "severity", severity);
    };
    screen.gap();
    show_trouble(report, runs, rows_with(report, runs, "status", "failed"), "Failed", Style::red, 3,
                 screen);
    show_trouble(report, diagnostics, with_severity("error"), "Damaged", Style::red, 3, screen);
    show_trouble(report, diagnostics, with_severity("warning"), "Warning", Style::yellow, 3,
                 screen);
    show_trouble(report, diagnostics, with_severity("note"), "Note", Style::faint, 3, screen);
    Names skipped;
    for (const RowNumbers& plugin :
         group_rows(runs, rows_with(report, runs, "status", "skipped"), {"plugin"})) {
        skipped.emplace_back(report.text(runs.texts("plugin")[plugin.front()]));
    }
    screen.fact("Skipped", skipped.empty() ? "" : join(skipped) + " (see plugin_runs)",
                Style::faint, 1);
}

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
