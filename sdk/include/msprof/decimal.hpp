// Exact conversion of decimal text to integers. Times never pass through a double.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string_view>

namespace msprof {

// Powers of ten from a unit of time to nanoseconds.
inline constexpr int microseconds = 3;
inline constexpr int milliseconds = 6;
inline constexpr int seconds = 9;

struct Decimal {
    std::int64_t value = 0;
    bool rounded = false; // non-zero digits were dropped
    int last_digit = 0;   // the power of ten of the last digit written: -1 for "2.5", 2 for "1.5e3"
};

namespace detail {

inline constexpr std::uint64_t int_max = std::numeric_limits<std::int64_t>::max();

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline constexpr auto powers_of_ten = [] {
    std::array<std::uint64_t, 20> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) {
        powers[i] = 10 * powers[i - 1];
    }
    return powers;
}();

// The number whose eight digits are the bytes of `word`: neighbours add up to pairs, fours and all.
constexpr std::uint64_t add_up_digits(std::uint64_t word) {
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    return word * (std::uint64_t{10'000} << 32 | 1) >> 32;
}

// Appends the digits that lead the next eight bytes to `value`, and says whether all eight were.
// No branch depends on how many fewer there are, since widths vary from one number to the next.
[[gnu::always_inline]] inline bool take_word_of_digits(const char*& at, std::uint64_t& value) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t ones = 0x0101010101010101;
    std::uint64_t word = 0;
    std::memcpy(&word, at, 8);
    word ^= '0' * ones;
    const std::uint64_t others = ((word + 0x76 * ones) | word) & (0x80 * ones);
    if (others == 0) {
        value = value * powers_of_ten[8] + add_up_digits(word);
        at += 8;
        return true;
    }
    const auto bit = static_cast<unsigned>(std::countr_zero(others));
    value = value * powers_of_ten[bit / 8] + add_up_digits(word << 8 << (63 - bit));
    at += bit / 8;
    return false;
}

// Appends the leading digits of [at, end) to `value`, which wraps beyond 19 digits.
inline const char* take_digits(const char* at, const char* end, std::uint64_t& value) {
    while (end - at >= 8) {
        if (!take_word_of_digits(at, value)) {
            return at;
        }
    }
    for (; at != end && is_digit(*at); ++at) {
        value = value * 10 + static_cast<unsigned>(*at - '0');
    }
    return at;
}

// The same for text that a reader lent, where the digits end at a byte that is none and the seven
// bytes after that are readable.
[[gnu::always_inline]] inline const char* take_padded_digits(const char* at, std::uint64_t& value) {
    if (take_word_of_digits(at, value)) { // apart from the loop, so that a `value` of 0 folds away
        while (take_word_of_digits(at, value)) {
        }
    }
    return at;
}

inline bool take_sign(const char*& at, const char* end) {
    const bool negative = at != end && *at == '-';
    at += at != end && (negative || *at == '+') ? 1 : 0;
    return negative;
}

// The first `kept` digits of a mantissa, continued with zeros and rounded half away from zero.
inline std::optional<Decimal> keep_digits(std::string_view mantissa, std::int64_t kept) {
    std::uint64_t value = 0;
    bool rounded = false;
    for (const char c : mantissa) {
        if (!is_digit(c)) {
            continue;
        }
        if (kept > 0) {
            if (value > int_max / 10) {
                return std::nullopt;
            }
            value = value * 10 + static_cast<unsigned>(c - '0');
        } else {
            value += kept == 0 && c >= '5' ? 1 : 0;
            rounded |= c != '0';
        }
        --kept;
    }
    for (; kept > 0 && value != 0; --kept) {
        if (value > int_max / 10) {
            return std::nullopt;
        }
        value *= 10;
    }
    if (value > int_max) {
        return std::nullopt;
    }
    return Decimal{.value = static_cast<std::int64_t>(value), .rounded = rounded};
}

} // namespace detail

// `text` times 10^scale, to the nearest integer. Accepts a sign, a fraction and an exponent, and
// nothing else. Empty if the text is no such number or the result does not fit.
inline std::optional<Decimal> scan_decimal(std::string_view text, int scale, char point = '.') {
    const char* at = text.data();
    const char* const end = at + text.size();
    const bool negative = detail::take_sign(at, end);
    const char* const first = at;
    std::uint64_t digits = 0;
    at = detail::take_digits(at, end, digits);
    const std::int64_t whole = at - first;
    std::int64_t fraction = 0;
    if (at != end && *at == point) {
        const char* const after_point = at + 1;
        at = detail::take_digits(after_point, end, digits);
        fraction = at - after_point;
    }
    if (whole + fraction == 0) {
        return std::nullopt;
    }
    if (at == end && fraction <= scale && whole + scale <= 19) { // the usual case: nothing wrapped
        digits *= detail::powers_of_ten[static_cast<std::size_t>(scale - fraction)];
        if (digits > detail::int_max) {
            return std::nullopt;
        }
        const auto value = static_cast<std::int64_t>(digits);
        return Decimal{.value = negative ? -value : value,
                       .last_digit = -static_cast<int>(fraction)};
    }
    const std::string_view mantissa(first, static_cast<std::size_t>(at - first));
    std::int64_t exponent = 0;
    if (at != end) {
        if (*at != 'e' && *at != 'E') {
            return std::nullopt;
        }
        ++at;
        const bool shrinks = detail::take_sign(at, end);
        std::uint64_t magnitude = 0;
        if (at == end || end - at > 4 || detail::take_digits(at, end, magnitude) != end) {
            return std::nullopt;
        }
        exponent = static_cast<std::int64_t>(magnitude) * (shrinks ? -1 : 1);
    }
    auto result = detail::keep_digits(mantissa, whole + exponent + scale);
    if (result) {
        result->value *= negative ? -1 : 1;
        result->last_digit = static_cast<int>(exponent - std::min<std::int64_t>(fraction, 99'999));
    }
    return result;
}

// parse_decimal("1.5", microseconds) is 1500 nanoseconds.
inline std::optional<std::int64_t> parse_decimal(std::string_view text, int scale) {
    const auto number = scan_decimal(text, scale);
    return number ? std::optional(number->value) : std::nullopt;
}

// A whole number in any notation: "1200", "1200.0" and "1.2e3" are equal.
inline std::optional<std::int64_t> parse_integer(std::string_view text) {
    const auto number = scan_decimal(text, 0);
    return number && !number->rounded ? std::optional(number->value) : std::nullopt;
}

} // namespace msprof
