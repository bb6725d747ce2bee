#include "terminal/findings.hpp"

#include "terminal/rows.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace host {
namespace {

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

} // namespace

void show_findings(const Report& report, const RowNumbers& rows, std::size_t most, const Run* run,
                   Screen& screen) {
    const View findings = report.table("findings").view();
    const std::vector<RowNumbers> rules = rows_alike(findings, rows, {"rule"});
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
        const std::string aside = join(
            without_empty({gain > 0 ? "up to " + msprof::format_duration(*gain) + " to gain" : "",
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

} // namespace host
