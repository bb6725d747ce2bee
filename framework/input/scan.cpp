#include "input/scan.hpp"

// Highway includes this file once for each instruction set and picks one at run time. Wider vectors
// gain nothing on 64-bit masks, and scalable ones would need other code.
#define HWY_DISABLED_TARGETS                                                                       \
    (HWY_AVX3 | HWY_AVX3_DL | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "input/scan.cpp"
#include <hwy/foreach_target.h> // IWYU pragma: keep
#include <hwy/highway.h>

#include <array>
#include <bit>

HWY_BEFORE_NAMESPACE();
namespace host::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Bits = std::uint64_t;
using Tag = hn::CappedTag<std::uint8_t, 32>;
using Vector = hn::Vec<Tag>;
constexpr std::size_t lanes = hn::MaxLanes(Tag());

HWY_INLINE Vector all(char byte) { return hn::Set(Tag(), static_cast<std::uint8_t>(byte)); }

HWY_INLINE Vector load(const char* bytes) {
    return hn::LoadU(Tag(), reinterpret_cast<const std::uint8_t*>(bytes));
}

HWY_INLINE Bits to_bits(hn::Mask<Tag> mask, std::size_t shift) {
    Bits bits = 0;
    hn::StoreMaskBits(Tag(), mask, reinterpret_cast<std::uint8_t*>(&bits));
    return bits << shift;
}

// Bit i says whether bytes[i], with the bits of `fold` set, equals `byte`.
HWY_INLINE Bits equal(const char* bytes, char byte, char fold = 0) {
    Bits bits = 0;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < 64; at += lanes) {
        bits |= to_bits(hn::Eq(hn::Or(load(bytes + at), all(fold)), all(byte)), at);
    }
    return bits;
}

// The blanks and punctuation that may follow a JSON string, apart from closing brackets.
HWY_INLINE Bits separators(const char* bytes) {
    Bits bits = 0;
#pragma GCC unroll 4
    for (std::size_t at = 0; at < 64; at += lanes) {
        const Vector chunk = load(bytes + at);
        const auto blank = hn::Eq(hn::Min(chunk, all(' ')), chunk);
        bits |=
            to_bits(hn::Or(blank, hn::Or(hn::Eq(chunk, all(',')), hn::Eq(chunk, all(':')))), at);
    }
    return bits;
}

HWY_INLINE Bits low_bits(std::size_t count) {
    return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1;
}
HWY_INLINE Bits below_first(Bits bits) { return ~bits & (bits - 1); }
HWY_INLINE unsigned first_of(Bits bits) { return static_cast<unsigned>(__builtin_ctzll(bits)); }
HWY_INLINE unsigned count_of(Bits bits) {
    return static_cast<unsigned>(__builtin_popcountll(bits));
}

// From each opening quote up to, but not including, its closing one. `inside` is all ones or zeros,
// and carries the state from one 64 bytes to the next.
HWY_INLINE Bits between(Bits quotes, Bits& inside) {
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < 64; shift *= 2) {
        quotes ^= quotes << shift;
    }
    quotes ^= inside;
    inside = Bits{0} - (quotes >> 63);
    return quotes;
}

// Stores the position of each bit. Going on to a multiple of four spares most of the branches.
HWY_INLINE void store_in_fours(Bits bits, std::uint32_t offset, std::uint32_t* out) {
    for (; bits != 0; out += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
            out[i] = offset + static_cast<std::uint32_t>(std::countr_zero(bits));
            bits &= bits - 1;
        }
    }
}

// The bytes that a backslash escapes. Backslashes are rare enough to take one at a time.
HWY_INLINE Bits escaped_by(Bits backslashes, Bits& carry) {
    Bits escaped = carry;
    carry = 0;
    for (backslashes &= ~escaped; backslashes != 0;) {
        const Bits first = backslashes & (Bits{0} - backslashes);
        escaped |= first << 1;
        carry = first >> 63;
        backslashes &= ~(first | first << 1);
    }
    return escaped;
}

HWY_INLINE const char* skip_separators(const char* at, const char* end) {
    while (at != end && (*at == ',' || *at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        ++at;
    }
    return at;
}

// Returns where the object at `first` ends, or null with the reason in `failure`.
HWY_INLINE const char* end_of_object(const char* first, const char* end, JsonEnd& failure) {
    Bits inside = 0;
    Bits escape_carry = 0;
    Bits string_just_ended = 0;
    int depth = 0;
    for (const char* at = first; at < end; at += 64) {
        const Bits valid = low_bits(static_cast<std::size_t>(end - at));
        const Bits quotes = equal(at, '"') & ~escaped_by(equal(at, '\\'), escape_carry);
        const Bits quoted = between(quotes, inside);
        const Bits opens = equal(at, '{', 0x20) & ~quoted; // '[' differs from '{' in that bit alone
        const Bits closes = equal(at, '}', 0x20) & ~quoted;
        const Bits string_ends = quotes & ~quoted;
        const Bits after_string = string_ends << 1 | string_just_ended;
        string_just_ended = string_ends >> 63;
        // A stray quote turns strings inside out, which shows as a letter right after a string.
        const Bits broken = (equal(at, '\0') | (after_string & ~(separators(at) | closes))) & valid;
        const Bits sound = valid & below_first(broken);
        for (Bits rest = closes & sound; rest != 0; rest &= rest - 1) {
            --depth;
            if (depth + static_cast<int>(count_of(opens & below_first(rest))) == 0) {
                return at + first_of(rest) + 1;
            }
        }
        depth += static_cast<int>(count_of(opens & sound));
        if (broken != 0 || depth > max_json_depth) {
            failure = JsonEnd::damaged;
            return nullptr;
        }
    }
    failure = JsonEnd::more;
    return nullptr;
}

} // namespace

LineCount index_lines(std::string_view text, char line_break, char other_break,
                      std::uint32_t* ends) {
    std::uint32_t* next = ends;
    const auto store = [&](Bits found, std::size_t at) HWY_ATTR {
        // In pairs, and one even if there is none, which leaves the branch little to mispredict.
        std::uint32_t* out = next;
        next += count_of(found);
        do {
            for (int i = 0; i < 2; ++i, found &= found - 1) {
                *out++ = static_cast<std::uint32_t>(at + std::countr_zero(found));
            }
        } while (found != 0);
    };
    Vector least = all(1);
    const auto find = [&](std::size_t first) HWY_ATTR {
        Bits bits = 0;
#pragma GCC unroll 4
        for (std::size_t at = 0; at < 64; at += lanes) {
            const Vector chunk = load(text.data() + first + at);
            least = hn::Min(least, chunk);
            bits |= to_bits(hn::Or(hn::Eq(chunk, all(line_break)), hn::Eq(chunk, all(other_break))),
                            at);
        }
        return bits;
    };
    std::size_t at = 0;
    for (; at + 128 <= text.size(); at += 128) {
        const Bits low = find(at);
        const Bits high = find(at + 64);
        if ((low | high) != 0) {
            store(low, at);
            store(high, at + 64);
        }
    }
    const bool has_nul = !hn::AllFalse(Tag(), hn::Eq(least, all(0))) ||
                         text.find('\0', at) != std::string_view::npos;
    for (; at < text.size(); at += 64) {
        store(find(at) & low_bits(text.size() - at), at);
    }
    return {static_cast<std::size_t>(next - ends), has_nul};
}

std::size_t find_odd_lines(std::string_view text, char line_break, std::vector<std::size_t>& ends) {
    std::size_t count = 0;
    Bits inside = 0;
    for (std::size_t at = 0; at < text.size(); at += 64) {
        const Bits valid = low_bits(text.size() - at);
        Bits breaks = equal(text.data() + at, line_break) & valid;
        count += count_of(breaks);
        Bits quoted = between(equal(text.data() + at, '"') & valid, inside);
        while ((breaks & quoted) != 0) { // the next line begins outside quotes again
            ends.push_back(at + first_of(breaks & quoted));
            breaks &= ~low_bits(first_of(breaks & quoted) + 1);
            quoted = ~quoted;
            inside = ~inside;
        }
    }
    if (inside != 0) {
        ends.push_back(text.size());
    }
    return count;
}

void index_csv(std::string_view text, CsvIndex& index) {
    const char delimiter = index.delimiter;
    const char line_break = index.line_break;
    const std::size_t wanted = index.wanted;
    std::size_t count = 0;
    index.bounds_used = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        std::uint32_t* const bounds = index.room_for(wanted + 72);
        bounds[0] = static_cast<std::uint32_t>(at - 1);
        std::uint32_t found = 0;
        Bits inside = 0;
        Bits nuls = 0;
        for (;; at += 64) {
            const char* bytes = text.data() + at;
            const Bits ends = equal(bytes, line_break) | ~low_bits(text.size() - at);
            const Bits in_line = below_first(ends);
            const Bits quotes = equal(bytes, '"') & in_line;
            const Bits quoted = quotes == 0 ? inside : between(quotes, inside);
            const Bits delimiters = equal(bytes, delimiter) & in_line & ~quoted;
            nuls |= equal(bytes, '\0') & in_line;
            if (found < wanted) {
                store_in_fours(delimiters, static_cast<std::uint32_t>(at), bounds + 1 + found);
            }
            found += count_of(delimiters);
            if (ends != 0) {
                at += first_of(ends);
                break;
            }
        }
        bounds[wanted + 1] = static_cast<std::uint32_t>(at);
        if (count == index.lines.size()) [[unlikely]] {
            index.lines.resize(count + 64);
        }
        CsvIndex::Line& line = index.lines[count++];
        line.end = static_cast<std::uint32_t>(at);
        line.delimiters = found;
        line.bounds = static_cast<std::uint32_t>(index.bounds_used);
        line.is_irregular = (inside | nuls) != 0;
        index.bounds_used += found >= wanted ? wanted + 2 : 0;
    }
    index.lines.resize(count);
}

JsonEnd split_json(std::string_view& text, std::vector<msprof_string>& elements) {
    const char* const end = text.data() + text.size();
    const char* at = text.data();
    JsonEnd result = JsonEnd::more;
    while ((at = skip_separators(at, end)) != end) {
        if (*at != '{') {
            result = *at == ']' ? JsonEnd::closed : JsonEnd::damaged;
            break;
        }
        const char* const after = end_of_object(at, end, result);
        if (after == nullptr) {
            break;
        }
        if (after[-1] != '}') { // a surplus bracket has taken it to the end of the array
            result = JsonEnd::damaged;
            break;
        }
        elements.push_back({at, static_cast<std::size_t>(after - at)});
        at = after;
    }
    text = {at, static_cast<std::size_t>(end - at)};
    return result;
}

} // namespace host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace host {

// Highway's own dispatch needs libhwy, which spends 5 ms calibrating a timer whenever it is loaded.
#if (HWY_TARGETS & HWY_AVX2) && (HWY_TARGETS & HWY_SSE4)
#define BEST_FOR_THIS_CPU(name)                                                                    \
    (__builtin_cpu_supports("x86-64-v3")   ? N_AVX2::name                                          \
     : __builtin_cpu_supports("x86-64-v2") ? N_SSE4::name                                          \
                                           : HWY_STATIC_DISPATCH(name))
#else
#define BEST_FOR_THIS_CPU(name) HWY_STATIC_DISPATCH(name)
#endif

LineCount index_lines(std::string_view text, char line_break, char other_break,
                      std::uint32_t* ends) {
    return BEST_FOR_THIS_CPU(index_lines)(text, line_break, other_break, ends);
}

std::size_t find_odd_lines(std::string_view text, char line_break, std::vector<std::size_t>& ends) {
    return BEST_FOR_THIS_CPU(find_odd_lines)(text, line_break, ends);
}

void index_csv(std::string_view text, CsvIndex& index) {
    BEST_FOR_THIS_CPU(index_csv)(text, index);
}

JsonEnd split_json(std::string_view& text, std::vector<msprof_string>& elements) {
    return BEST_FOR_THIS_CPU(split_json)(text, elements);
}

} // namespace host
#endif
