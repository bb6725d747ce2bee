#include "terminal/troubles.hpp"

#include "terminal/rows.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace host {
namespace {

void show_trouble(const Report& report, const View& table, const RowNumbers& rows,
                  const std::string& label, Style style, std::size_t most, Screen& screen) {
    const std::vector<RowNumbers> kinds = rows_alike(table, rows, {"plugin", "message"});
    for (const RowNumbers& kind : std::span(kinds).first(std::min(most, kinds.size()))) {
        const auto text = [&](const char* column) {
            return std::string(report.text(table.texts(column)[kind.front()]));
        };
        const std::int64_t count = rounded(mean_of(table, "count", kind).sum);
        const bool is_severe = style != Style::faint;
        const std::string aside = join(without_empty(
            {count > 1 ? "count " + msprof::format_count(count) : "",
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
         rows_alike(runs, rows_with(report, runs, "status", "skipped"), {"plugin"})) {
        skipped.emplace_back(report.text(runs.texts("plugin")[plugin.front()]));
    }
    screen.fact("Skipped", skipped.empty() ? "" : join(skipped) + " (see plugin_runs)",
                Style::faint, 1);
}

} // namespace host
