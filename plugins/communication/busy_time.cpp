#include "busy_time.hpp"

#include <cmath>
#include <utility>

namespace communication {

using analysis::Interval;

void BusyTime::move_to_grid() {
    const analysis::Disjoint merged = exact_.merged();
    cells_.resize(cell_count);
    first_ = last_ = merged.front().start;
    cover(merged.front().hull(merged.back()));
    for (const Interval& time : merged) {
        add_to_grid(time);
    }
    exact_ = {};
}

void BusyTime::cover(Interval time) {
    const std::int64_t first = std::min(first_, time.start >> shift_);
    const std::int64_t last = std::max(last_, time.end >> shift_);
    int coarser = 0;
    while ((last >> coarser) - (first >> coarser) >= cell_count) {
        ++coarser;
    }
    if (coarser > 0) {
        const std::vector<Cell> fine = std::exchange(cells_, std::vector<Cell>(cell_count));
        for (std::int64_t number = first_; number <= last_; ++number) {
            const Cell& part = fine[static_cast<std::size_t>(number & (cell_count - 1))];
            cell(number >> coarser).opened += part.opened;
            cell(number >> coarser).times += part.times;
        }
    }
    shift_ += coarser;
    first_ = first >> coarser;
    last_ = last >> coarser;
}

// The busy time before t is the sum of t - start over earlier starts, less that over earlier ends.
void BusyTime::sum_cells() {
    Cell sum;
    before_cell_.push_back(0);
    for (std::int64_t number = first_; number <= last_; ++number) {
        sum.opened += cell(number).opened;
        sum.times += cell(number).times;
        const std::uint64_t edge = static_cast<std::uint64_t>(number + 1) << shift_;
        before_cell_.push_back(static_cast<double>(sum.opened * edge - sum.times));
    }
}

double BusyTime::before(std::int64_t time) const {
    const std::int64_t number = time >> shift_;
    if (number < first_ || number > last_) {
        return number < first_ ? 0 : before_cell_.back();
    }
    const auto index = static_cast<std::size_t>(number - first_);
    const double part = std::ldexp(static_cast<double>(time - (number << shift_)), -shift_);
    return std::lerp(before_cell_[index], before_cell_[index + 1], part);
}

std::int64_t BusyTime::within(Interval window) {
    if (cells_.empty()) {
        if (!sweep_) {
            sweep_.emplace(exact_.merged());
        }
        return sweep_->covered(window);
    }
    if (before_cell_.empty()) {
        sum_cells();
    }
    const auto most = static_cast<double>(analysis::bounded(window.length()));
    return std::llround(std::clamp(before(window.end) - before(window.start), 0.0, most));
}

} // namespace communication
