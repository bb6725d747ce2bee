// Which captures of a report were recorded together, and the figures they give together.
#pragma once

#include "report/report.hpp"

namespace host {

using RowNumbers = std::vector<std::uint32_t>;

// The ranks of one job in one recording.
struct Run {
    std::vector<std::int64_t> captures; // rising

    bool has(Int capture) const;
    RowNumbers rows_in(const View& table) const;
};

// In order of their first capture. The comparison of ranks decides where it has run (the column
// `job` of `rank_work`); else a run has one back end, one date and no rank twice.
std::vector<Run> find_runs(const Report& report);

// Each capture's rows, in table order.
std::map<std::int64_t, RowNumbers> by_capture(const View& table, const RowNumbers& rows);

// Of the values that are known.
struct Mean {
    double sum = 0;
    std::int64_t count = 0;

    void add(Int value) {
        sum += static_cast<double>(value.value_or(0));
        count += value ? 1 : 0;
    }
    Float value() const { return count > 0 ? Float(sum / static_cast<double>(count)) : Float(); }
};

// The nearest number that a report can hold.
std::int64_t rounded(double value);

// A part of some time: its column, less "_ns", and what people call it.
struct Part {
    const char* name;
    const char* label;

    std::string column() const { return name + std::string("_ns"); }
};
inline constexpr std::array step_parts{Part{"interval", "interval"},
                                       Part{"forward_backward", "forward and backward"},
                                       Part{"tail", "tail"}};
inline constexpr std::array breakdown_parts{
    Part{"compute", "compute"}, Part{"exposed_communication", "exposed communication"},
    Part{"exposed_copy", "exposed copies"}, Part{"idle", "idle"}};

// The rows of `steps` that means are taken over. Each capture's first step is warm-up, and is left
// out unless it is the only one with a length.
RowNumbers steady_steps(const View& steps, const Run& run);

Mean mean_of(const View& table, std::string_view column, const RowNumbers& rows);

// From one step's end to the next: some vendors leave the interval out of a step's total.
class StepLengths {
public:
    explicit StepLengths(const View& steps);
    Int operator[](std::size_t row) const;

private:
    msprof::Column<std::int64_t> totals_;
    std::vector<msprof::Column<std::int64_t>> parts_;
};
Mean mean_step(const View& steps, const RowNumbers& rows);

// The run's rows of `breakdown` that cover a whole capture.
RowNumbers whole_breakdowns(const View& breakdown, const Run& run);

} // namespace host
