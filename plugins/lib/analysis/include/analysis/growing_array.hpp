// An array for millions of plain items whose number is not known in advance.
#pragma once

#include <cstdlib>
#include <memory>
#include <type_traits>
#include <utility>

namespace analysis {

// Like realloc, but throws on failure and asks for huge pages once the block is large.
void* grow_block(void* block, std::size_t bytes);

// A vector copies itself to grow, which doubles both its page faults and its peak memory. This
// grows by remapping its pages.
template <class Item> class GrowingArray {
    static_assert(std::is_trivially_copyable_v<Item>);

public:
    GrowingArray() = default;
    GrowingArray(GrowingArray&& other) noexcept { *this = std::move(other); }
    GrowingArray& operator=(GrowingArray&& other) noexcept {
        std::swap(begin_, other.begin_);
        std::swap(end_, other.end_);
        std::swap(limit_, other.limit_);
        return *this;
    }
    ~GrowingArray() { std::free(begin_); }

    void push_back(Item item) {
        if (end_ == limit_) [[unlikely]] {
            grow();
        }
        std::construct_at(end_++, item);
    }
    void pop_back() { --end_; }
    void erase_from(Item* first) { end_ = first; }

    Item* begin() const { return begin_; }
    Item* end() const { return end_; }
    Item& back() const { return end_[-1]; }
    Item& operator[](std::size_t index) const { return begin_[index]; }
    std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
    bool empty() const { return begin_ == end_; }

private:
    [[gnu::noinline]] void grow() {
        const std::size_t count = size();
        const std::size_t capacity = 2 * count + 2;
        begin_ = static_cast<Item*>(grow_block(begin_, capacity * sizeof(Item)));
        end_ = begin_ + count;
        limit_ = begin_ + capacity;
    }

    Item* begin_ = nullptr;
    Item* end_ = nullptr;
    Item* limit_ = nullptr;
};

} // namespace analysis
