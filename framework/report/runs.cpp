#include "report/runs.hpp"

#include <msprof/decimal.hpp>

#include <algorithm>

namespace host {
namespace {

struct Unplaced {
    std::string_view backend;
    std::int64_t date_ns; // 0 on a clock that counts from a machine's start
    std::int64_t capture;
    Int rank;

    auto operator<=>(const Unplaced&) const = default;
};

std::int64_t date_of(std::string_view origin) {
    constexpr std::int64_t year_2001_ns = 1'000'000'000'000'000'000;
    const std::int64_t time = msprof::parse_integer(origin).value_or(0);
    return time >= year_2001_ns ? time : 0;
}

// Among captures of one back end and date, a rank's nth capture belongs to the nth run.
void place(std::vector<Unplaced> captures, std::vector<Run>& runs) {
    constexpr std::int64_t longest_pause_ns = 600'000'000'000;
    std::ranges::sort(captures);
    std::size_t first_run = runs.size();
    std::map<std::int64_t, std::size_t> seen;
    const Unplaced* previous = nullptr;
    std::vector<Run> alone;
    for (const Unplaced& capture : captures) {
        if (!capture.rank) {
            alone.push_back({{capture.capture}});
            continue;
        }
        if (previous != nullptr && (previous->backend != capture.backend ||
                                    capture.date_ns - previous->date_ns > longest_pause_ns)) {
            first_run = runs.size();
            seen.clear();
        }
        previous = &capture;
        const std::size_t run = first_run + seen[*capture.rank]++;
        runs.resize(std::max(runs.size(), run + 1));
        runs[run].captures.push_back(capture.capture);
    }
    runs.insert(runs.end(), alone.begin(), alone.end());
}

std::map<Int, std::int64_t> jobs_by_capture(const Report& report) {
    std::map<Int, std::int64_t> jobs;
    const View work = report.table("rank_work").view();
    const auto captures = work.ints("capture");
    const auto numbers = work.ints("job");
    for (std::size_t row = 0; row < work.size; ++row) {
        jobs[captures[row]] = numbers[row].value_or(0);
    }
    return jobs;
}

} // namespace

bool Run::has(Int capture) const {
    return capture && std::ranges::binary_search(captures, *capture);
}

RowNumbers Run::rows_in(const View& table) const {
    const auto of_row = table.ints("capture");
    RowNumbers rows;
    bool is_ours = false;
    for (std::uint32_t row = 0; row < table.size; ++row) {
        is_ours = row > 0 && of_row[row] == of_row[row - 1] ? is_ours : has(of_row[row]);
        if (is_ours) {
            rows.push_back(row);
        }
    }
    return rows;
}

std::vector<Run> find_runs(const Report& report) {
    const std::map<Int, std::int64_t> jobs = jobs_by_capture(report);
    const View captures = report.table("captures").view();
    std::map<std::int64_t, Run> known;
    std::vector<Unplaced> unplaced;
    for (std::size_t row = 0; row < captures.size; ++row) {
        const Int capture = captures.ints("capture")[row];
        if (!capture) {
            continue;
        }
        if (const auto job = jobs.find(capture); job != jobs.end()) {
            known[job->second].captures.push_back(*capture);
        } else {
            unplaced.push_back({report.text(captures.texts("backend")[row]),
                                date_of(report.text(captures.texts("origin_ns")[row])), *capture,
                                captures.ints("rank")[row]});
        }
    }
    std::vector<Run> runs;
    place(std::move(unplaced), runs);
    for (auto& [job, run] : known) {
        runs.push_back(std::move(run));
    }
    for (Run& run : runs) {
        std::ranges::sort(run.captures);
    }
    std::ranges::sort(runs, {}, &Run::captures);
    return runs;
}

std::map<std::int64_t, RowNumbers> by_capture(const View& table, const RowNumbers& rows) {
    const auto captures = table.ints("capture");
    std::map<std::int64_t, RowNumbers> groups;
    for (const std::uint32_t row : rows) {
        groups[*captures[row]].push_back(row);
    }
    return groups;
}

std::int64_t rounded(double value) {
    constexpr double largest = 0x1p53 - 1;
    return std::llround(std::clamp(value, -largest, largest));
}

RowNumbers steady_steps(const View& steps, const Run& run) {
    const auto totals = steps.ints("total_ns");
    RowNumbers steady;
    for (const auto& [capture, rows] : by_capture(steps, run.rows_in(steps))) {
        const std::size_t before = steady.size();
        std::copy_if(rows.begin() + 1, rows.end(), std::back_inserter(steady),
                     [&](std::uint32_t row) { return totals[row].has_value(); });
        if (steady.size() == before && totals[rows.front()]) {
            steady.push_back(rows.front());
        }
    }
    return steady;
}

Mean mean_of(const View& table, std::string_view column, const RowNumbers& rows) {
    const auto values = table.ints(column);
    Mean mean;
    for (const std::uint32_t row : rows) {
        mean.add(values[row]);
    }
    return mean;
}

StepLengths::StepLengths(const View& steps) : totals_(steps.ints("total_ns")) {
    for (const Part& part : step_parts) {
        parts_.push_back(steps.ints(part.column()));
    }
}

Int StepLengths::operator[](std::size_t row) const {
    double sum = 0;
    for (const auto& part : parts_) {
        if (!part[row] || !totals_[row]) {
            return totals_[row];
        }
        sum += static_cast<double>(*part[row]);
    }
    return std::max(*totals_[row], rounded(sum));
}

Mean mean_step(const View& steps, const RowNumbers& rows) {
    const StepLengths lengths(steps);
    Mean mean;
    for (const std::uint32_t row : rows) {
        mean.add(lengths[row]);
    }
    return mean;
}

RowNumbers whole_breakdowns(const View& breakdown, const Run& run) {
    RowNumbers rows = run.rows_in(breakdown);
    std::erase_if(rows, [steps = breakdown.ints("step")](std::uint32_t row) {
        return steps[row].has_value();
    });
    return rows;
}

} // namespace host
