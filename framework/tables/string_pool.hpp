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

// Stores each string once, as valid UTF-8, under a small id. Safe on any number of threads. Readers
// intern several names for each record, so neither finding nor adding one takes a lock: a thread
// only locks to lease a run of ids and some room.
class StringPool {
public:
    static constexpr std::size_t max_strings = std::size_t{1} << 24;
    static constexpr std::size_t max_bytes = std::size_t{4} << 30;

    StringPool();
    ~StringPool();

    // Throws std::length_error past the limits. The empty string is Text::null.
    Text intern(std::string_view text);

    // The same for many at once, which hides the memory latency of a large pool.
    void intern(std::span<const msprof_string> texts, std::span<Text> ids);

    // `id` must be below size(). The text is followed by a NUL.
    std::string_view operator[](Text id) const { return entry(id); }
    bool has_given(Text id) const {
        return id == Text::null || (index_of(id) < size() && !entry(id).empty());
    }
    // Above every id given out so far, by at most a lease for each thread.
    std::size_t size() const { return size_.load(std::memory_order_acquire); }

private:
    static constexpr std::size_t page_size = 4096;
    // Open addressing. A slot holds 32 bits of hash above the id, or 0 while it is free.
    using Index = std::vector<std::atomic<std::uint64_t>>;
    struct Lease;
    struct Leases;

    std::string_view& entry(Text id) const {
        return pages_[index_of(id) / page_size][index_of(id) % page_size];
    }
    bool holds(std::uint64_t slot, std::string_view text, std::uint32_t hash) const;
    void prefetch(std::span<const std::uint32_t> hashes) const;
    Text find(std::string_view text, std::uint32_t hash) const;
    Text insert(std::string_view text, std::uint32_t hash, Lease& lease);
    void renew(Lease& lease, std::size_t bytes);
    void grow();

    std::array<std::string_view*, max_strings / page_size> pages_;
    std::atomic<Index*> index_;
    std::unique_ptr<Leases> leases_;
    alignas(64) std::mutex leasing_; // guards all below
    std::atomic<std::size_t> size_ = 0;
    std::vector<std::unique_ptr<Index>> indices_; // outgrown ones may still have readers
    std::pmr::monotonic_buffer_resource memory_;
    std::size_t byte_count_ = 0;
};

// `text` with anything that is not UTF-8 replaced.
std::string valid_utf8(std::string_view text);

} // namespace host
