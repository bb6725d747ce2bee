#include "tables/string_pool.hpp"

#include <utf8cpp/utf8.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <stdexcept>

namespace host {
namespace {

void place(std::vector<std::atomic<std::uint64_t>>& index, std::uint64_t entry) {
    const std::size_t mask = index.size() - 1;
    std::size_t at = (entry >> 32) & mask;
    while (index[at].load(std::memory_order_relaxed) != 0) {
        at = (at + 1) & mask;
    }
    index[at].store(entry, std::memory_order_release);
}

[[gnu::flatten]] inline std::uint32_t hash_of(std::string_view text) {
    return static_cast<std::uint32_t>(XXH3_64bits(text.data(), text.size()));
}

bool is_ascii(std::string_view text) {
    unsigned char all = 0;
    for (const char byte : text) {
        all |= static_cast<unsigned char>(byte);
    }
    return all < 0x80;
}

} // namespace

std::string valid_utf8(std::string_view text) {
    if (utf8::is_valid(text.begin(), text.end())) {
        return std::string(text);
    }
    // The library throws on a sequence that the text's end cuts short, so end on a whole character.
    const std::string closed = std::string(text) + ' ';
    std::string result;
    utf8::replace_invalid(closed.begin(), closed.end(), std::back_inserter(result));
    result.pop_back();
    return result;
}

StringPool::StringPool() {
    pages_[0] = std::make_unique<Page>();
    (*pages_[0])[0] = "";
    index_ = indices_.emplace_back(std::make_unique<Index>(1024)).get();
    for (const char* kind : {"compute", "communication", "copy", "host", "other"}) {
        intern(kind); // in the order of MSPROF_KIND_*
    }
}

Text StringPool::intern(std::string_view text) {
    if (text.empty()) {
        return Text::null;
    }
    const std::uint32_t hash = hash_of(text);
    if (const Text known = find(text, hash); known != Text::null) {
        return known;
    }
    const std::lock_guard lock(insertion_);
    return insert(text, hash);
}

void StringPool::intern(std::span<const msprof_string> texts, std::span<Text> ids) {
    constexpr std::size_t group = 64;
    std::array<std::uint32_t, group> hashes{};
    std::array<std::size_t, group> missing{};
    while (!texts.empty()) {
        const std::size_t count = std::min(group, texts.size());
        const auto text = [&](std::size_t i) {
            return std::string_view(texts[i].data, texts[i].size);
        };
        for (std::size_t i = 0; i < count; ++i) {
            hashes[i] = hash_of(text(i));
        }
        prefetch_entries(std::span(hashes).first(count), ids);
        std::size_t missing_count = 0;
        for (std::size_t i = 0; i < count; ++i) {
            ids[i] = texts[i].size == 0 ? Text::null : find(text(i), hashes[i]);
            missing[missing_count] = i;
            missing_count += ids[i] == Text::null && texts[i].size > 0 ? 1 : 0;
        }
        if (missing_count > 0) {
            const std::lock_guard lock(insertion_);
            for (const std::size_t i : std::span(missing).first(missing_count)) {
                ids[i] = insert(text(i), hashes[i]);
            }
        }
        texts = texts.subspan(count);
        ids = ids.subspan(count);
    }
}

void StringPool::prefetch_entries(std::span<const std::uint32_t> hashes,
                                  std::span<Text> scratch) const {
    constexpr std::size_t slots_that_stay_cached = 1 << 14;
    const Index& index = *index_.load(std::memory_order_acquire);
    if (index.size() <= slots_that_stay_cached) {
        return;
    }
    for (std::size_t i = 0; i < hashes.size(); ++i) {
        const std::uint64_t entry =
            index[hashes[i] & (index.size() - 1)].load(std::memory_order_acquire);
        scratch[i] = static_cast<Text>(entry >> 32 == hashes[i] ? entry & 0xFFFFFFFF : 0);
    }
    prefetch(scratch.first(hashes.size()));
}

void StringPool::prefetch(std::span<const Text> ids) const {
    for (const Text id : ids) {
        const std::string_view text = (*this)[id];
        __builtin_prefetch(text.data());
        __builtin_prefetch(text.data() + text.size());
    }
}

[[gnu::always_inline]] inline Text StringPool::find(std::string_view text,
                                                    std::uint32_t hash) const {
    const Index& index = *index_.load(std::memory_order_acquire);
    const std::size_t mask = index.size() - 1;
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
        const std::uint64_t entry = index[at].load(std::memory_order_acquire);
        const auto id = static_cast<Text>(entry & 0xFFFFFFFF);
        if (entry == 0 || (entry >> 32 == hash && (*this)[id] == text)) {
            return id;
        }
    }
}

Text StringPool::insert(std::string_view text, std::uint32_t hash) {
    if (!is_ascii(text) && !utf8::is_valid(text.begin(), text.end())) {
        const std::string valid = valid_utf8(text);
        return insert(valid, hash_of(valid));
    }
    if (const Text raced = find(text, hash); raced != Text::null) {
        return raced;
    }
    const std::size_t id = size_.load(std::memory_order_relaxed);
    if (id == max_strings || byte_count_ + text.size() > max_bytes) {
        throw std::length_error("past the limit of 16,777,216 distinct names or 4 GiB of them");
    }
    byte_count_ += text.size();
    auto* copy = static_cast<char*>(bytes_.allocate(text.size() + 1, 1));
    *std::ranges::copy(text, copy).out = '\0';
    if (id % page_size == 0) {
        pages_[id / page_size] = std::make_unique<Page>();
    }
    (*pages_[id / page_size])[id % page_size] = {copy, text.size()};
    size_.store(id + 1, std::memory_order_release);
    if (2 * id > indices_.back()->size()) {
        grow();
    }
    place(*indices_.back(), std::uint64_t{hash} << 32 | id);
    return static_cast<Text>(id);
}

void StringPool::grow() {
    auto larger = std::make_unique<Index>(indices_.back()->size() * 4);
    for (const auto& slot : *indices_.back()) {
        if (const std::uint64_t entry = slot.load(std::memory_order_relaxed); entry != 0) {
            place(*larger, entry);
        }
    }
    index_.store(indices_.emplace_back(std::move(larger)).get(), std::memory_order_release);
}

} // namespace host
