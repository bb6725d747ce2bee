// How long the device computed within any window, in bounded memory.
#pragma once

#include <analysis/intervals.hpp>

#include <optional>

namespace communication {

// Exact for the first 65,536 intervals. Beyond that it keeps their sum over a grid of as many cells
// and interpolates within a cell, so a window's edges are right only to a cell's width.
class BusyTime {
public:
    void add(analysis::Interval time) {
        if (count_ < cell_count) {
            exact_.add(time);
            if (++count_ == cell_count) {
                move_to_grid();
            }
        } else {
            add_to_grid(time);
        }
    }

    bool empty() const { return count_ == 0; }

    // After the last `add`. Windows come in order and do not overlap.
    std::int64_t within(analysis::Interval window);

private:
    static constexpr std::int64_t cell_count = 1 << 16;

    // Starts less ends, and their times likewise. They wrap around, which cancels in the result.
    struct Cell {
        std::uint64_t opened = 0;
        std::uint64_t times = 0;
    };

    // The grid is a ring, so it grows in both directions without moving.
    Cell& cell(std::int64_t number) {
        return cells_[static_cast<std::size_t>(number & (cell_count - 1))];
    }

    void add_to_grid(analysis::Interval time) {
        if (time.start >> shift_ < first_ || time.end >> shift_ > last_) {
            cover(time);
        }
        Cell& begins = cell(time.start >> shift_);
        ++begins.opened;
        begins.times += static_cast<std::uint64_t>(time.start);
        Cell& ends = cell(time.end >> shift_);
        --ends.opened;
        ends.times -= static_cast<std::uint64_t>(time.end);
    }

    void move_to_grid();
    void cover(analysis::Interval time);
    void sum_cells();
    double before(std::int64_t time) const;

    std::int64_t count_ = 0;
    analysis::IntervalSet exact_;
    std::optional<analysis::Sweep> sweep_;

    std::vector<Cell> cells_;
    int shift_ = 0; // a time's cell is time >> shift_
    std::int64_t first_ = 0;
    std::int64_t last_ = 0;
    std::vector<double> before_cell_;
};

} // namespace communication
