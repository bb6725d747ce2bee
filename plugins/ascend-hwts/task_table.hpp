// The state of each task that a thread has lately seen. It is looked up once for every record, and
// a general hash map, which reads two cache lines to find an element, took most of the time.
#pragma once

#include "operators.hpp"

#include <bit>

namespace hwts {

class TaskTable {
public:
    struct Task {
        std::uint64_t key = 0;
        std::uint64_t start = 0;
        std::uint32_t chunk = 0; // the last one that had a record of it; 0 in a free place
        OperatorId op = unnamed;
    };

    std::size_t size() const { return size_; }

    // Free places included.
    std::span<const Task> places() const { return places_; }

    // The task's place, or else a free one.
    Task& find(std::uint64_t key) { return places_[place_of(key)]; }
    const Task& find(std::uint64_t key) const { return places_[place_of(key)]; }

    Task& add(const Task& task) {
        // Each collision is a mispredicted branch, so a table is kept sparse while that is cheap.
        if (++size_ > places_.size() / (places_.size() < roomy_size ? 8 : 2)) {
            --shift_;
            for (const Task& old : std::exchange(places_, std::vector<Task>(2 * places_.size()))) {
                if (old.chunk != 0) {
                    find(old.key) = old;
                }
            }
        }
        return find(task.key) = task;
    }

    void clear() {
        std::ranges::fill(places_, Task());
        size_ = 0;
    }

private:
    static constexpr std::size_t first_size = 256;
    static constexpr std::size_t roomy_size = 1 << 15;

    std::size_t place_of(std::uint64_t key) const {
        // A stream's tasks run in order of their ids, so 32 in a row are kept next to each other.
        const std::size_t mask = UINT64_MAX >> shift_;
        std::size_t place = (((key >> 5) * 0x9E3779B97F4A7C15 >> shift_) + (key & 31)) & mask;
        while (places_[place].key != key && places_[place].chunk != 0) [[unlikely]] {
            place = (place + 33) & mask;
        }
        return place;
    }

    std::vector<Task> places_ = std::vector<Task>(first_size);
    int shift_ = std::countl_zero(first_size - 1);
    std::size_t size_ = 0;
};

} // namespace hwts
