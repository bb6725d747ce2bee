#include "tables/string_pool.hpp"

#include "base/bytes.hpp"

#include <tbb/enumerable_thread_specific.h>
#include <utf8cpp/utf8.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <stdexcept>

namespace host {
namespace {

constexpr std::size_t ids_per_lease = 128;
// Fills the free slots of an index that is being replaced. Its id is Text::null.
constexpr std::uint64_t outgrown = std::uint64_t{1} << 32;

Text id_in(std::uint64_t slot) { return static_cast<Text>(slot & 0xFFFFFFFF); }

[[gnu::flatten]] inline std::uint32_t hash_of(std::string_view text) {
    return static_cast<std::uint32_t>(XXH3_64bits(text.data(), text.size()));
}

bool is_utf8(std::string_view text) {
    return !has_byte(text, [](auto byte) { return byte >= 0x80; }) ||
           utf8::is_valid(text.begin(), text.end());
}

} // namespace

struct StringPool::Lease {
    std::size_t next_id = 0;
    std::size_t end_id = 0;
    std::span<char> room;
};
struct StringPool::Leases : tbb::enumerable_thread_specific<Lease> {};

std::string valid_utf8(std::string_view text) {
    if (is_utf8(text)) {
        return std::string(text);
    }
    // The library throws on a sequence that the text's end cuts short, so end on a whole character.
    const std::string closed = std::string(text) + ' ';
    std::string result;
    utf8::replace_invalid(closed.begin(), closed.end(), std::back_inserter(result));
    result.pop_back();
    return result;
}

StringPool::StringPool() : leases_(std::make_unique<Leases>()) {
    index_ = indices_.emplace_back(std::make_unique<Index>(1024)).get();
    Lease& lease = leases_->local();
    renew(lease, 1);
    ++lease.next_id; // Text::null
    for (const char* kind : {"compute", "communication", "copy", "host", "other"}) {
        intern(kind); // in the order of MSPROF_KIND_*
    }
}

StringPool::~StringPool() = default;

[[gnu::always_inline]] inline bool StringPool::holds(std::uint64_t slot, std::string_view text,
                                                     std::uint32_t hash) const {
    return slot >> 32 == hash && entry(id_in(slot)) == text;
}

[[gnu::always_inline]] inline Text StringPool::find(std::string_view text,
                                                    std::uint32_t hash) const {
    const Index& index = *index_.load(std::memory_order_acquire);
    const std::size_t mask = index.size() - 1;
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
        const std::uint64_t slot = index[at].load(std::memory_order_acquire);
        if (id_in(slot) == Text::null || holds(slot, text, hash)) {
            return id_in(slot);
        }
    }
}

Text StringPool::intern(std::string_view text) {
    if (text.empty()) {
        return Text::null;
    }
    const std::uint32_t hash = hash_of(text);
    const Text known = find(text, hash);
    return known != Text::null ? known : insert(text, hash, leases_->local());
}

void StringPool::intern(std::span<const msprof_string> texts, std::span<Text> ids) {
    constexpr std::size_t group = 64;
    std::array<std::uint32_t, group> hashes{};
    Lease& lease = leases_->local();
    while (!texts.empty()) {
        const std::size_t count = std::min(group, texts.size());
        const auto text = [&](std::size_t i) {
            return std::string_view(texts[i].data, texts[i].size);
        };
        for (std::size_t i = 0; i < count; ++i) {
            hashes[i] = hash_of(text(i));
        }
        prefetch(std::span(hashes).first(count));
        for (std::size_t i = 0; i < count; ++i) {
            ids[i] = texts[i].size == 0 ? Text::null : find(text(i), hashes[i]);
            if (ids[i] == Text::null && texts[i].size > 0) {
                ids[i] = insert(text(i), hashes[i], lease);
            }
        }
        texts = texts.subspan(count);
        ids = ids.subspan(count);
    }
}

// Each step is a loop of its own, so that its cache misses overlap.
void StringPool::prefetch(std::span<const std::uint32_t> hashes) const {
    constexpr std::size_t slots_that_stay_cached = 1 << 14;
    const Index& index = *index_.load(std::memory_order_acquire);
    const std::size_t mask = index.size() - 1;
    if (index.size() <= slots_that_stay_cached) {
        return;
    }
    const auto likely_entry = [&](std::uint32_t hash) -> const std::string_view& {
        const std::uint64_t slot = index[hash & mask].load(std::memory_order_acquire);
        return entry(id_in(slot >> 32 == hash ? slot : 0));
    };
    for (const std::uint32_t hash : hashes) {
        __builtin_prefetch(&index[hash & mask]);
    }
    for (const std::uint32_t hash : hashes) {
        __builtin_prefetch(&likely_entry(hash));
    }
    for (const std::uint32_t hash : hashes) {
        const std::string_view text = likely_entry(hash);
        __builtin_prefetch(text.data());
        __builtin_prefetch(text.data() + text.size());
    }
}

Text StringPool::insert(std::string_view text, std::uint32_t hash, Lease& lease) {
    if (!is_utf8(text)) {
        return intern(valid_utf8(text));
    }
    if (lease.next_id == lease.end_id || lease.room.size() <= text.size()) {
        renew(lease, text.size() + 1);
    }
    const auto id = static_cast<Text>(lease.next_id);
    *std::ranges::copy(text, lease.room.data()).out = '\0';
    entry(id) = {lease.room.data(), text.size()};
    for (;;) {
        Index& index = *index_.load(std::memory_order_acquire);
        const std::size_t mask = index.size() - 1;
        std::uint64_t slot = 0;
        for (std::size_t at = hash & mask; slot != outgrown; at = (at + 1) & mask) {
            slot = index[at].load(std::memory_order_acquire);
            if (slot == 0 &&
                index[at].compare_exchange_strong(slot, std::uint64_t{hash} << 32 | index_of(id))) {
                ++lease.next_id;
                lease.room = lease.room.subspan(text.size() + 1);
                return id;
            }
            if (holds(slot, text, hash)) { // another thread was quicker
                entry(id) = "";
                return id_in(slot);
            }
        }
        const std::lock_guard until_grown(leasing_);
    }
}

void StringPool::renew(Lease& lease, std::size_t bytes) {
    const std::lock_guard lock(leasing_);
    const bool needs_ids = lease.next_id == lease.end_id;
    const bool needs_room = lease.room.size() < bytes;
    if ((needs_ids && size() == max_strings) || (needs_room && byte_count_ + bytes > max_bytes)) {
        throw std::length_error("past the limit of 16,777,216 distinct names or 4 GiB of them");
    }
    if (needs_room) {
        const std::size_t room =
            std::max(bytes, std::clamp<std::size_t>(byte_count_ / 16, 4 << 10, 256 << 10));
        byte_count_ += room - lease.room.size();
        lease.room = {static_cast<char*>(memory_.allocate(room, 1)), room};
    }
    if (needs_ids) {
        const std::size_t first = size();
        if (first % page_size == 0) {
            pages_[first / page_size] =
                std::pmr::polymorphic_allocator<std::string_view>(&memory_).allocate(page_size);
        }
        std::uninitialized_fill_n(&entry(static_cast<Text>(first)), ids_per_lease, "");
        if (2 * (first + ids_per_lease) > indices_.back()->size()) {
            grow();
        }
        lease.next_id = first;
        lease.end_id = first + ids_per_lease;
        size_.store(lease.end_id, std::memory_order_release);
    }
}

// Other threads may go on inserting. Whoever finds a slot closed waits for the new index.
void StringPool::grow() {
    Index& old = *indices_.back();
    Index& larger = *indices_.emplace_back(std::make_unique<Index>(old.size() * 4));
    const std::size_t mask = larger.size() - 1;
    for (auto& cell : old) {
        std::uint64_t slot = cell.load(std::memory_order_acquire);
        if (slot == 0 && cell.compare_exchange_strong(slot, outgrown)) {
            continue;
        }
        std::size_t at = (slot >> 32) & mask;
        while (larger[at].load(std::memory_order_relaxed) != 0) {
            at = (at + 1) & mask;
        }
        larger[at].store(slot, std::memory_order_relaxed);
    }
    index_.store(&larger, std::memory_order_release);
}

} // namespace host
