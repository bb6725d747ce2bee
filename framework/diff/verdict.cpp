// A comparison in words.
#include "diff/diff.hpp"
#include "terminal/troubles.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace host {
namespace {

constexpr std::array judged_metrics{
    Part{"step", "step time"}, Part{"device_busy", "device busy time"},
    Part{"kernels", "summed kernel time"}, Part{"device_operators", "summed operator time"},
    Part{"host_operators", "summed host operator time"}};

std::string label_of(std::string_view metric) {
    for (const auto parts :
         {std::span<const Part>(judged_metrics), std::span<const Part>(breakdown_parts),
          std::span<const Part>(step_parts)}) {
        if (const auto found = std::ranges::find(parts, metric, &Part::name);
            found != parts.end()) {
            return found->label;
        }
    }
    return std::string(metric);
}

std::string duration(Int ns) { return ns ? msprof::format_duration(*ns) : "-"; }

// `share` stands in place of the percentage if it is given.
void add_change(TextTable& out, const View& rows, std::size_t row, std::string name,
                std::string share = "") {
    const Int change = rows.ints("change_ns")[row];
    const std::string sign = change > 0 ? "+" : "";
    if (const Float known = rows.floats("change_share")[row]; known && share.empty()) {
        share = sign + msprof::format_share(*known);
    }
    Style style = Style::plain;
    if (change && change != 0) {
        style = change > 0 ? Style::red : Style::green;
    }
    out.add({fmt::format("{:>8}", duration(rows.ints("base_ns")[row])), "→",
             fmt::format("{:>8}", duration(rows.ints("new_ns")[row])),
             fmt::format("{:>9}", sign + duration(change)), fmt::format("{:>7}", share),
             std::move(name)},
            {Style::plain, Style::faint, Style::plain, style, style});
}

// Returns the names shown, and shows nothing if they are `earlier` over again.
Names show_changes(const Report& comparison, const char* title, const char* table,
                   const char* column, const Names& earlier, Screen& screen) {
    constexpr std::size_t most = 6;
    const View rows = comparison.table(table).view();
    const auto statuses = rows.texts("status");
    std::map<std::string_view, std::int64_t> tally;
    TextTable changes("rlrrrn");
    Names shown;
    for (std::size_t row = 0; row < rows.size; ++row) {
        const std::string_view status = comparison.text(statuses[row]);
        ++tally[status];
        if (status == "same" || shown.size() == most) {
            continue;
        }
        shown.emplace_back(comparison.text(rows.texts(column)[row]));
        const bool is_host = comparison.text(rows.texts("side")[row]) == "host";
        add_change(changes, rows, row,
                   (shown.back().empty() ? "(unknown)" : shown.back()) + (is_host ? " (host)" : ""),
                   status == "added" || status == "removed" ? std::string(status) : "");
    }
    Names counts;
    for (const char* status : {"slower", "faster", "added", "removed", "same"}) {
        if (tally[status] > 0) {
            counts.push_back(msprof::format_count(tally[status]) + ' ' + status);
        }
    }
    if (rows.size > 0 && (shown.empty() || shown != earlier)) {
        screen.heading(title, join(counts));
        screen.table(changes);
    }
    return shown;
}

} // namespace

bool DiffVerdict::is_slower_by_more_than(double percent) const {
    // A billionth of slack, so that exactly 0.7% is not above a limit of 0.7.
    return static_cast<double>(*new_ns - *base_ns) * 100 >
           percent * static_cast<double>(*base_ns) * (1 + 1e-9);
}

std::string DiffVerdict::sentence() const {
    if (!is_known()) {
        return "the two have no steps, device time or operators in common to judge";
    }
    if (new_ns == base_ns) {
        return fmt::format("{} is unchanged at {}", metric, duration(base_ns));
    }
    return fmt::format(
        "{} is {:.2f}% {}: {} → {}", metric,
        100 * static_cast<double>(std::abs(*new_ns - *base_ns)) / static_cast<double>(*base_ns),
        new_ns > base_ns ? "longer" : "shorter", duration(base_ns), duration(new_ns));
}

DiffVerdict verdict_of(const Report& comparison) {
    const View summary = comparison.table("diff_summary").view();
    return {label_of(comparison.text(summary.texts("metric")[0])), summary.ints("base_ns")[0],
            summary.ints("new_ns")[0]};
}

void summarise_comparison(const Report& comparison, Screen& screen) {
    std::string verdict = verdict_of(comparison).sentence();
    verdict[0] = static_cast<char>(std::toupper(verdict[0]));
    screen.heading(verdict);
    const View inputs = comparison.table("diff_inputs").view();
    for (std::size_t row = 0; row < inputs.size; ++row) {
        const auto text = [&](const char* column) {
            return comparison.text(inputs.texts(column)[row]);
        };
        screen.fact(fmt::format("  {}", text("role")),
                    fmt::format("{}: {}{}{}, {}{}", text("path"), text("backend"),
                                text("backend").empty() ? "" : ", ",
                                counted(*inputs.ints("captures")[row], "capture"),
                                counted(*inputs.ints("steps")[row], "step"),
                                inputs.ints("complete")[row] == 1 ? "" : ", INCOMPLETE"),
                    Style::faint);
    }
    const View summary = comparison.table("diff_summary").view();
    TextTable parts("rlrrrn");
    for (std::size_t row = 0; row < summary.size; ++row) {
        if (summary.ints("base_ns")[row] > 0 || summary.ints("new_ns")[row] > 0) {
            add_change(parts, summary, row,
                       label_of(comparison.text(summary.texts("metric")[row])));
        }
    }
    if (!parts.empty()) {
        screen.heading("Time",
                       fmt::format("{} and rank", comparison.text(summary.texts("basis")[0])));
        screen.table(parts);
    }
    const Names types =
        show_changes(comparison, "Operator types", "diff_operator_types", "type", {}, screen);
    const Names operators =
        show_changes(comparison, "Operators", "diff_operators", "name", types, screen);
    show_changes(comparison, "Kernels", "diff_kernels", "name", operators, screen);
    summarise_troubles(comparison, screen);
}

} // namespace host
