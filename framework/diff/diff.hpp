// What got slower or faster between two reports. The answer is a report too.
#pragma once

#include "diff/side.hpp"
#include "terminal/screen.hpp"

namespace host {

// The tables diff_inputs, diff_summary, diff_operator_types, diff_operators and diff_kernels, with
// both sides' damage in `diagnostics`. It shares the new side's pool of text.
Report compare(const std::array<Side, 2>& sides);

// The first row of diff_summary, which --fail-above judges.
struct DiffVerdict {
    std::string metric; // as people call it
    Int base_ns;
    Int new_ns;

    // False if a side lacks the metric.
    bool is_known() const { return base_ns > 0 && new_ns > 0; }
    bool is_slower_by_more_than(double percent) const;
    // "Step time is 12.5% slower: 8.00 ms → 9.00 ms"
    std::string sentence() const;
};
DiffVerdict verdict_of(const Report& comparison);

void summarise_comparison(const Report& comparison, Screen& screen);

} // namespace host
