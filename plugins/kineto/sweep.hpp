// What the sweeps over the host's and the device's events have in common.
#pragma once

#include "trace.hpp"

#include <msprof/phases.hpp>
#include <msprof/standard_tables.hpp>

namespace kineto {

// The step that a time falls in. Most look-ups hit the same step as the last.
class StepFinder {
public:
    explicit StepFinder(std::span<const Step> steps) : steps_(steps) {}

    Int at(std::int64_t time_ns) {
        const auto has_begun = [&](const Step& step) { return step.start_ns <= time_ns; };
        if ((begun_ != 0 && !has_begun(steps_[begun_ - 1])) ||
            (begun_ != steps_.size() && has_begun(steps_[begun_]))) {
            begun_ = static_cast<std::size_t>(
                std::partition_point(steps_.begin(), steps_.end(), has_begun) - steps_.begin());
        }
        return begun_ != 0 && time_ns < steps_[begun_ - 1].end_ns ? steps_[begun_ - 1].number
                                                                  : Int();
    }

private:
    std::span<const Step> steps_;
    std::size_t begun_ = 0;
};

// Something worked out once for each distinct text.
template <class Value> class PerText {
public:
    template <class Compute> Value get(Text text, Compute compute) {
        const std::size_t index = msprof::index_of(text);
        if (index >= values_.size()) {
            values_.resize(index + index / 2 + 1);
        }
        if (!values_[index]) {
            values_[index] = compute();
        }
        return *values_[index];
    }

private:
    std::vector<std::optional<Value>> values_;
};

template <const auto& Spans> struct SweptRows {
    explicit SweptRows(const msprof::Context& context)
        : spans(context, Spans), runs(context, msprof::tables::operator_runs) {}

    void flush() {
        spans.flush();
        runs.flush();
    }

    msprof::RowsOf<Spans> spans;
    msprof::RowsOf<msprof::tables::operator_runs> runs;
};

// Calls add(event, rows) in order. Appending runs the analyses, which take as long as the sweep, so
// two threads take turns: each appends the rows it has made while the other makes the next.
template <class Rows, class Event, class Add>
void sweep(const msprof::Context& context, SortedRuns<Event>& events, Add add) {
    constexpr std::size_t batch_size = 4096;
    std::array rows{Rows(context), Rows(context)};
    std::size_t turn = 0;
    const auto fill = [&] {
        events.drain([&](const Event& event) { add(event, rows[turn]); }, batch_size);
    };
    fill();
    while (events.size() != 0) {
        turn = 1 - turn;
        context.parallel(2, [&](std::size_t task) {
            if (task == turn) {
                fill();
            } else {
                rows[task].flush();
            }
        });
    }
    rows[turn].flush();
}

} // namespace kineto
