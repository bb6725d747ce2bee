#include "diff/side.hpp"

#include <algorithm>

namespace host {
namespace {

// Whether a row of `breakdown` holds only the start or the end of its step, as where a recording of
// tasks stops before that of steps.
bool is_cut(const View& breakdown, std::uint32_t row, const View& steps, std::uint32_t step) {
    const Int start = breakdown.ints("start_ns")[row];
    const Int total = breakdown.ints("total_ns")[row];
    const Int step_start = steps.ints("start_ns")[step];
    const Int step_total = steps.ints("total_ns")[step];
    if (!start || !total || !step_start || total >= step_total) {
        return false;
    }
    return start == step_start ||
           __int128_t{*start} + *total == __int128_t{*step_start} + *step_total;
}

} // namespace

Side::Side(const char* its_role, std::string its_name, const Report& its_report)
    : role(its_role), name(std::move(its_name)), report(its_report) {
    const View captures = view("captures");
    for (const std::int64_t capture : captures.ints("capture").values()) {
        all_.captures.push_back(capture);
    }
    std::ranges::sort(all_.captures);
    const View steps = view("steps");
    const View breakdown = view("breakdown");
    steady_steps_ = steady_steps(steps, all_);
    auto steps_of = by_capture(steps, all_.rows_in(steps));
    auto breakdowns_of = by_capture(breakdown, all_.rows_in(breakdown));
    for (const std::int64_t capture : all_.captures) {
        measure_coverage(capture, steps_of[capture], breakdowns_of[capture]);
    }
    limit_coverage_by_counts();
}

void Side::measure_coverage(std::int64_t capture, const RowNumbers& step_rows,
                            const RowNumbers& rows) {
    const View steps = view("steps");
    const View breakdown = view("breakdown");
    const auto numbers = breakdown.ints("step");
    const auto step_numbers = steps.ints("step");
    RowNumbers whole;
    RowNumbers by_step;
    for (const std::uint32_t row : rows) {
        (numbers[row] ? by_step : whole).push_back(row);
    }
    const std::int64_t count = std::max(std::ssize(step_rows), std::ssize(by_step));
    steps_ = std::max(steps_, count);

    RowNumbers uncut = by_step;
    std::erase_if(uncut, [&](std::uint32_t row) {
        return (row == by_step.front() || row == by_step.back()) &&
               std::ranges::any_of(step_rows, [&](std::uint32_t step) {
                   return step_numbers[step] == numbers[row] && is_cut(breakdown, row, steps, step);
               });
    });
    uncut = uncut.empty() ? by_step : uncut;
    const bool starts_cold =
        uncut.size() > 1 &&
        numbers[uncut[0]] == (step_rows.empty() ? numbers[by_step[0]] : step_numbers[step_rows[0]]);
    steady_breakdowns_.insert(steady_breakdowns_.end(), uncut.begin() + (starts_cold ? 1 : 0),
                              uncut.end());

    // Work in cut steps and outside any step counts as so much of a step as it computes.
    const double per_step = mean_of(breakdown, "compute_ns", uncut).value().value_or(0);
    if (per_step > 0) {
        const double covered = std::max(mean_of(breakdown, "compute_ns", whole).sum / per_step,
                                        static_cast<double>(uncut.size()));
        const auto listed = static_cast<double>(by_step.size());
        covered_[capture] = std::abs(covered - listed) < 0.05 ? listed : covered;
    } else if (count > 0) {
        most_covered_[capture] = static_cast<double>(count);
    }
}

// Stored totals cannot cover more steps than their most frequent operator has runs.
void Side::limit_coverage_by_counts() {
    const View operators = view("operators");
    const auto captures = operators.ints("capture");
    const auto counts = operators.ints("count");
    std::map<Int, std::int64_t> most;
    for (std::size_t row = 0; row < operators.size && !most_covered_.empty(); ++row) {
        std::int64_t& runs = most[captures[row]];
        runs = std::max(runs, counts[row].value_or(0));
    }
    for (const auto& [capture, steps] : most_covered_) {
        covered_[capture] =
            most[capture] > 0 ? std::min(steps, static_cast<double>(most[capture])) : steps;
    }
}

Float Side::step_time(const std::string& column) const {
    if (column == "total_ns") {
        return steady_steps_.empty() ? breakdown_time(column, true)
                                     : mean_step(view("steps"), steady_steps_).value();
    }
    return mean_of(view("steps"), column, steady_steps_).value();
}

Float Side::breakdown_time(const std::string& column, bool per_step) const {
    const View breakdown = view("breakdown");
    if (!per_step) {
        return mean_of(breakdown, column, whole_breakdowns(breakdown, all_)).value();
    }
    const Float time = mean_of(breakdown, column, steady_breakdowns_).value();
    const Float between = mean_of(breakdown, "idle_before_ns", steady_breakdowns_).value();
    return time && (column == "idle_ns" || column == "total_ns") ? *time + between.value_or(0)
                                                                 : time;
}

Float Side::busy_time() const {
    const Float total = breakdown_time("total_ns", false);
    const Float idle = breakdown_time("idle_ns", false);
    return total && idle ? Float(*total - *idle) : Float();
}

Float Side::summed_time(std::string_view table, std::string_view side) const {
    const View rows = view(table);
    RowNumbers kept = all_.rows_in(rows);
    std::erase_if(kept, [&, sides = rows.texts("side")](std::uint32_t row) {
        return report.text(sides[row]) != side;
    });
    const Mean time = mean_of(rows, "total_ns", kept);
    return time.count > 0 ? Float(time.sum / static_cast<double>(by_capture(rows, kept).size()))
                          : Float();
}

std::map<std::int64_t, double> Side::weights(std::string_view table, bool per_step) const {
    const View rows = view(table);
    const auto captures = rows.ints("capture");
    std::map<std::int64_t, double> weights;
    for (std::size_t row = 0; row < rows.size; ++row) {
        const Int capture = captures[row];
        if ((row == 0 || capture != captures[row - 1]) && all_.has(capture) &&
            (!per_step || covered_.contains(*capture))) {
            weights[*capture] = per_step ? 1 / covered_.at(*capture) : 1;
        }
    }
    for (auto& [capture, weight] : weights) {
        weight /= static_cast<double>(weights.size());
    }
    return weights;
}

} // namespace host
