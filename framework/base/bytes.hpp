// Looking through text a vector at a time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace host {

// Whether `is_special` holds for any byte. It is also given vectors of bytes, so it must be generic
// and join its tests with `|`.
template <class Predicate> bool has_byte(std::string_view text, Predicate is_special) {
    using Bytes [[gnu::vector_size(16)]] = unsigned char;
    using Words = std::array<std::uint64_t, 2>;
    const auto load = [&]<class T>(T value, std::size_t offset) {
        std::memcpy(&value, text.data() + offset, sizeof value);
        return value;
    };
    // Pieces may overlap or repeat, so that no length needs a loop over its last bytes.
    const std::size_t size = text.size();
    Bytes last{};
    if (size >= 16) {
        last = load(Bytes{}, size - 16);
    } else if (size >= 8) {
        last = std::bit_cast<Bytes>(Words{load(0UL, 0), load(0UL, size - 8)});
    } else if (size >= 4) {
        const std::uint64_t ends = std::uint64_t{load(0U, 0)} << 32 | load(0U, size - 4);
        last = std::bit_cast<Bytes>(Words{ends, ends});
    } else {
        return std::ranges::any_of(text, [&](unsigned char byte) { return is_special(byte) != 0; });
    }
    auto found = is_special(last);
    for (std::size_t offset = 0; offset + 16 < size; offset += 16) {
        found |= is_special(load(Bytes{}, offset));
    }
    const auto halves = std::bit_cast<Words>(found);
    return (halves[0] | halves[1]) != 0;
}

} // namespace host
