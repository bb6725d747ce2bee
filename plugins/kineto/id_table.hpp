#pragma once

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace kineto {

// A value for each of a fixed set of ids. A profiler's ids rise with time, so a look-up in a sorted
// array mostly lands beside the last one, where a hash table would miss the cache every time.
template <class Value> class IdTable {
public:
    IdTable() = default;
    explicit IdTable(std::vector<std::int64_t> ids) : ids_(std::move(ids)) {
        boost::sort::pdqsort(ids_.begin(), ids_.end());
        ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
        values_.resize(ids_.size());
    }

    Value* find(std::int64_t id) {
        if (ids_.empty() || id < ids_.front() || id > ids_.back()) {
            return nullptr;
        }
        std::size_t low = last_;
        std::size_t high = last_;
        for (std::size_t step = 1; ids_[low] > id; step *= 4) {
            high = low;
            low -= std::min(step, low);
        }
        for (std::size_t step = 1; ids_[high] < id; step *= 4) {
            low = high + 1;
            high = std::min(high + step, ids_.size() - 1);
        }
        const std::int64_t* const ids = ids_.data();
        last_ = static_cast<std::size_t>(std::lower_bound(ids + low, ids + high, id) - ids);
        return ids_[last_] == id ? &values_[last_] : nullptr;
    }

private:
    std::vector<std::int64_t> ids_;
    std::vector<Value> values_;
    std::size_t last_ = 0;
};

} // namespace kineto
