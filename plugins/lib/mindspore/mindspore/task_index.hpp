// From a task's stream and id to a number.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <vector>

namespace mindspore {

constexpr std::uint64_t task_key(std::uint32_t stream, std::uint32_t task) {
    return std::uint64_t{stream} << 32 | task;
}

// A stream's tasks have consecutive ids and run in that order. Hashing whole pages of them keeps a
// million look-ups from missing the cache a million times.
class TaskIndex {
public:
    static constexpr std::uint32_t absent = UINT32_MAX;

    // Returns false, and keeps the earlier number, if the task has one.
    bool add(std::uint32_t stream, std::uint32_t id, std::uint32_t number) {
        const auto [page, is_new] =
            pages_.try_emplace(task_key(stream, id / page_size), numbers_.size());
        if (is_new) {
            numbers_.resize(numbers_.size() + page_size, absent);
        }
        std::uint32_t& kept = numbers_[page->second + id % page_size];
        const bool is_first = kept == absent;
        kept = is_first ? number : kept;
        return is_first;
    }

    std::uint32_t find(std::uint32_t stream, std::uint32_t id) const {
        const auto page = pages_.find(task_key(stream, id / page_size));
        return page == pages_.end() ? absent : numbers_[page->second + id % page_size];
    }

private:
    static constexpr std::uint32_t page_size = 16;

    boost::unordered_flat_map<std::uint64_t, std::size_t> pages_; // where each begins
    std::vector<std::uint32_t> numbers_;
};

} // namespace mindspore
