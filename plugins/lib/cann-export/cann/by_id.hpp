// A map for ids that mostly count up from near zero, as a database's keys and stream numbers do.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace cann {

// Ids in that range index an array, whose size stays in proportion to the number of entries.
template <class Value> class ById {
public:
    [[gnu::always_inline]] const Value* find(std::int64_t id) const {
        const auto index = static_cast<std::uint64_t>(id);
        if (index < dense_.size() && dense_[index]) [[likely]] {
            return &*dense_[index];
        }
        return sparse_.empty() ? nullptr : find_sparse(id);
    }

    // The first value for an id stays.
    [[gnu::always_inline]] const Value& emplace(std::int64_t id, const Value& value) {
        if (const Value* known = find(id)) {
            return *known;
        }
        ++size_;
        const auto index = static_cast<std::uint64_t>(id);
        return index < dense_.size() ? dense_[index].emplace(value) : emplace_beyond(id, value);
    }

    // Spares the array being moved as it grows.
    void reserve(std::size_t count) { dense_.reserve(count + slack); }

    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

private:
    static constexpr std::size_t slack = 256;

    const Value* find_sparse(std::int64_t id) const {
        const auto found = sparse_.find(id);
        return found == sparse_.end() ? nullptr : &found->second;
    }

    const Value& emplace_beyond(std::int64_t id, const Value& value) {
        const auto index = static_cast<std::uint64_t>(id);
        if (index >= 4 * size_ + 4096) {
            return sparse_.emplace(id, value).first->second;
        }
        dense_.resize(index + slack);
        return dense_[index].emplace(value);
    }

    std::vector<std::optional<Value>> dense_;
    boost::unordered_flat_map<std::int64_t, Value> sparse_;
    std::size_t size_ = 0;
};

} // namespace cann
