#pragma once

#include <msprof/table.hpp>

#include <array>
#include <atomic>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <string_view>
#include <vector>

namespace host {

using msprof::index_of;
using msprof::Text;

// Stores each string once, as valid UTF-8, under a dense id. Safe on any number of threads, and
// finding a known string takes no lock: readers intern several names per record.
class StringPool {
public:
    static constexpr std::size_t max_strings = std::size_t{1} << 24;
    static constexpr std::size_t max_bytes = std::size_t{4} << 30;

    StringPool();

    // Throws std::length_error past the limits. The empty string is Text::null.
    Text intern(std::string_view text);

    // The same for many at once, which hides the memory latency of a large pool.
    void intern(std::span<const msprof_string> texts, std::span<Text> ids);

    // Brings these strings into the cache together, ahead of work that takes them one by one.
    void prefetch(std::span<const Text> ids) const;

    // `id` must be below size(). The text is followed by a NUL.
    std::string_view operator[](Text id) const {
        return (*pages_[index_of(id) / page_size])[index_of(id) % page_size];
    }
    std::size_t size() const { return size_.load(std::memory_order_acquire); }

private:
    static constexpr std::size_t page_size = 4096;
    using Page = std::array<std::string_view, page_size>;
    // Open addressing. A slot holds 32 bits of hash above the id, or 0 while it is free.
    using Index = std::vector<std::atomic<std::uint64_t>>;

    void prefetch_entries(std::span<const std::uint32_t> hashes, std::span<Text> scratch) const;
    Text find(std::string_view text, std::uint32_t hash) const;
    Text insert(std::string_view text, std::uint32_t hash); // under the lock
    void grow();

    std::array<std::unique_ptr<Page>, max_strings / page_size> pages_;
    std::atomic<Index*> index_;
    alignas(64) std::mutex insertion_;
    std::atomic<std::size_t> size_ = 1;
    std::vector<std::unique_ptr<Index>> indices_; // outgrown ones may still have readers
    std::pmr::monotonic_buffer_resource bytes_;
    std::size_t byte_count_ = 0;
};

// `text` with anything that is not UTF-8 replaced.
std::string valid_utf8(std::string_view text);

} // namespace host
