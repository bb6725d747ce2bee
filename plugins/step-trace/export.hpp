// Writes step_trace_raw_N_detail_time.csv.
#pragma once

#include "steps.hpp"

#include <mindspore/output.hpp>

#include <atomic>
#include <list>
#include <mutex>

namespace steps {

// Steps can only be put together in order, so their rows wait in chunks for any thread to format.
class StepsExport {
public:
    // `slots` are those with columns, as places in `all`.
    StepsExport(const msprof::Capture& capture, const std::vector<Slot>& all,
                const std::vector<std::size_t>& slots, bool is_training);

    // In order.
    void add(const Step& step);
    // Safe on any thread, beside `add`.
    void format_waiting();
    void finish();

private:
    struct Chunk {
        std::vector<std::int64_t> cells; // row after row
        mindspore::Output output;
        std::atomic<bool> is_formatted = false;
    };

    void format(Chunk& chunk) const;
    void pass_on_chunk();
    void write_formatted();

    const msprof::Capture& capture_;
    std::string file_;
    bool is_training_;
    std::vector<std::size_t> first_cell_; // by slot
    std::vector<std::int64_t> row_;
    // With their counts, leaving out the first step.
    std::vector<std::pair<Sum, std::int64_t>> sums_;
    std::int64_t rows_ = 0;
    std::list<Chunk> chunks_{1}; // the last is being filled
    std::list<Chunk> spare_;
    std::mutex mutex_;
    std::list<Chunk*> waiting_; // under the mutex
};

} // namespace steps
