// An array for millions of plain items whose number is not known in advance.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace analysis {

// Memory that doubles without being copied once it is large, and then takes huge pages.
class Block {
public:
    static constexpr std::size_t first_bytes = 64;

    Block() = default;
    Block(Block&& other) noexcept { *this = std::move(other); }
    Block& operator=(Block&& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~Block();

    void grow();
    void* data() const { return data_; }
    std::size_t bytes() const { return bytes_; }

private:
    void* data_ = nullptr;
    std::size_t bytes_ = 0;
};

// A vector copies itself to grow, which doubles both its page faults and its peak memory.
template <class Item> class GrowingArray {
    static_assert(std::is_trivially_copyable_v<Item> && sizeof(Item) <= Block::first_bytes);

public:
    GrowingArray() = default;
    GrowingArray(GrowingArray&& other) noexcept { *this = std::move(other); }
    GrowingArray& operator=(GrowingArray&& other) noexcept {
        std::swap(block_, other.block_);
        std::swap(end_, other.end_);
        std::swap(limit_, other.limit_);
        return *this;
    }

    void push_back(Item item) {
        if (end_ == limit_) [[unlikely]] {
            grow();
        }
        std::construct_at(end_++, item);
    }
    void pop_back() { --end_; }
    void erase_from(Item* first) { end_ = first; }

    Item* begin() const { return static_cast<Item*>(block_.data()); }
    Item* end() const { return end_; }
    Item& back() const { return end_[-1]; }
    Item& operator[](std::size_t index) const { return begin()[index]; }
    std::size_t size() const { return static_cast<std::size_t>(end_ - begin()); }
    bool empty() const { return begin() == end_; }

private:
    [[gnu::noinline]] void grow() {
        const std::size_t count = size();
        block_.grow();
        end_ = begin() + count;
        limit_ = begin() + block_.bytes() / sizeof(Item);
    }

    Block block_;
    Item* end_ = nullptr;
    Item* limit_ = nullptr;
};

} // namespace analysis
