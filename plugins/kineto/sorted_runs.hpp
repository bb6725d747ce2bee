// Events in order of time, though the file has them in any order.
#pragma once

#include <malloc.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace kineto {

// Each batch is sorted on the thread that parsed it, and the runs are merged as they are used up.
// Nothing is ever copied into one large array. T has `start_ns` and a `<` that compares it first;
// ties keep the order of the file, so the result does not depend on where batches end.
template <class T> class SortedRuns {
public:
    using Run = std::vector<T>;

    static Run sorted(const std::vector<T>& events) {
        Run run = events;
        if (!std::is_sorted(run.begin(), run.end())) {
            std::stable_sort(run.begin(), run.end());
        }
        return run;
    }

    // Call in the order of the file.
    void add(Run run) {
        size_ += run.size();
        if (!run.empty()) {
            runs_.push_back(std::move(run));
        }
    }

    // Of those not yet drained.
    std::size_t size() const { return size_; }

    // In no useful order, and only before draining.
    template <class Visit> void for_each(Visit visit) const {
        for (const Run& run : runs_) {
            std::for_each(run.begin(), run.end(), visit);
        }
    }

    // Visits the next events in order, giving their memory back on the way.
    template <class Visit> void drain(Visit visit, std::size_t most = SIZE_MAX) {
        if (waiting_.empty() && active_.empty()) {
            for (Run& run : runs_) {
                waiting_.push_back({run.front().start_ns, run.data(), &run});
            }
            std::sort(waiting_.begin(), waiting_.end(), later);
        }
        for (; size_ != 0 && most != 0; --size_, --most) {
            if (!waiting_.empty() && (active_.empty() || later(active_.front(), waiting_.back()))) {
                active_.push_back(waiting_.back());
                waiting_.pop_back();
                std::push_heap(active_.begin(), active_.end(), later);
            }
            Cursor& first = active_.front();
            visit(*first.at);
            if (first.at == &first.run->back()) {
                release(*first.run);
                std::pop_heap(active_.begin(), active_.end(), later);
                active_.pop_back();
            } else {
                first.start_ns = (++first.at)->start_ns;
                sink_first(active_);
            }
        }
        if (size_ == 0) {
            runs_.clear();
        }
    }

private:
    struct Cursor {
        std::int64_t start_ns;
        const T* at;
        Run* run;
    };

    static constexpr auto later = [](const Cursor& a, const Cursor& b) {
        if (a.start_ns != b.start_ns) [[likely]] {
            return a.start_ns > b.start_ns;
        }
        return *b.at < *a.at || (!(*a.at < *b.at) && a.run > b.run);
    };

    static void sink_first(std::vector<Cursor>& heap) {
        for (std::size_t at = 0, child = 1; child < heap.size(); at = child, child = 2 * at + 1) {
            child += child + 1 < heap.size() && later(heap[child], heap[child + 1]) ? 1 : 0;
            if (!later(heap[at], heap[child])) {
                break;
            }
            std::swap(heap[at], heap[child]);
        }
    }

    // Runs are too small for free() to return them to the system, where the analyses can use them.
    void release(Run& run) {
        constexpr std::size_t trim_bytes = 8 << 20;
        released_bytes_ += run.size() * sizeof(T);
        run = Run();
        if (released_bytes_ >= trim_bytes) {
            released_bytes_ = 0;
            malloc_trim(0);
        }
    }

    std::vector<Run> runs_;
    std::vector<Cursor> waiting_; // runs not yet begun, the earliest last
    std::vector<Cursor> active_;  // a heap, small unless the file is shuffled
    std::size_t size_ = 0;
    std::size_t released_bytes_ = 0;
};

} // namespace kineto
