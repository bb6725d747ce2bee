// One of the two reports in a comparison, measured per step and per rank.
#pragma once

#include "report/runs.hpp"

namespace host {

class Side {
public:
    // `role` is "base" or "new"; `name` is what the user will recognise it by.
    Side(const char* role, std::string name, const Report& report);

    const char* role;
    std::string name;
    const Report& report;

    View view(std::string_view table) const { return report.table(table).view(); }
    // The most that any capture has.
    std::int64_t steps() const { return steps_; }

    // Means over the captures and, where there are steps, over the steady ones.
    Float step_time(const std::string& column) const;
    Float breakdown_time(const std::string& column, bool per_step) const;
    Float busy_time() const;
    Float summed_time(std::string_view table, std::string_view side) const;

    // By capture, what turns a total in `table` into its part of the mean per rank, and per step if
    // asked. A capture that has no steps then has no part.
    std::map<std::int64_t, double> weights(std::string_view table, bool per_step) const;

private:
    void measure_coverage(std::int64_t capture, const RowNumbers& steps, const RowNumbers& rows);
    void limit_coverage_by_counts();

    Run all_;
    std::int64_t steps_ = 0;
    RowNumbers steady_steps_;
    RowNumbers steady_breakdowns_;
    // How many steps a capture's operators and kernels cover, which may be fewer than it has.
    std::map<std::int64_t, double> covered_;
    std::map<std::int64_t, double> most_covered_; // where no compute was recorded by step
};

} // namespace host
