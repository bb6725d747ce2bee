// Text for the `mindspore` export, with numbers as Python prints them.
#pragma once

#include <msprof/decimal.hpp>

#include <charconv>
#include <cmath>
#include <concepts>
#include <vector>

namespace mindspore {

inline constexpr const char* export_format = "mindspore";

// value / 10^decimals, printed as the nearest double would be. From one to eight decimals.
struct Scaled {
    std::int64_t value;
    int decimals;
};

// A buffer that keeps its memory when cleared.
class Output {
public:
    std::string_view text() const { return {bytes_.data(), size_}; }
    std::size_t size() const { return size_; }
    void clear() { size_ = 0; }

    // Each part is text, a character, a double, a Scaled, or an integer that is not negative.
    template <class... Parts> [[gnu::always_inline]] Output& add(const Parts&... parts) {
        char* at = room((longest(parts) + ...));
        ((at = put(at, parts)), ...);
        size_ = static_cast<std::size_t>(at - bytes_.data());
        return *this;
    }

    // The parts, then spaces up to `width` bytes, then one more.
    template <std::size_t Width, class... Parts>
    [[gnu::always_inline]] Output& padded(const Parts&... parts) {
        static_assert(Width < slack);
        const std::size_t least = size_ + Width;
        const std::size_t size = add(parts...).size_;
        std::memset(bytes_.data() + size, ' ', slack);
        size_ = std::max(size, least) + 1;
        return *this;
    }

private:
    static constexpr std::size_t longest_number = 32;
    static constexpr std::size_t slack = 16; // words are stored whole
    static constexpr std::uint64_t zeros = 0x3030303030303030;

    char* room(std::size_t bytes) {
        if (size_ + bytes + slack > bytes_.size()) [[unlikely]] {
            bytes_.resize(2 * (size_ + bytes + slack));
        }
        return bytes_.data() + size_;
    }

    template <class Part> static std::size_t longest(const Part& part) {
        if constexpr (std::convertible_to<Part, std::string_view>) {
            return std::string_view(part).size();
        }
        return longest_number;
    }

    // The digits of a number below 10^8, one to a byte in writing order: it is split into halves,
    // quarters and eighths, all of a size at once.
    [[gnu::always_inline]] static std::uint64_t eight_digits(std::uint64_t value) {
        const std::uint64_t halves = value / 10'000 | (value % 10'000) << 32;
        const std::uint64_t hundreds = (halves * 10'486 >> 20) & 0x0000007F0000007F;
        const std::uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
        const std::uint64_t tens = (quarters * 103 >> 10) & 0x000F000F000F000F;
        return tens | (quarters - 10 * tens) << 8;
    }

    static char* put_digits(char* at, std::uint64_t digits, std::size_t count) {
        digits |= zeros;
        std::memcpy(at, &digits, sizeof digits);
        return at + count;
    }

    static char* put(char* at, char c) {
        *at = c;
        return at + 1;
    }

    [[gnu::always_inline]] static char* put(char* at, std::string_view text) {
        return at + text.copy(at, text.size());
    }

    [[gnu::always_inline]] static char* put(char* at, std::integral auto number) {
        constexpr std::uint64_t word = 100'000'000;
        const auto value = static_cast<std::uint64_t>(number);
        if (value < 10) {
            return put(at, static_cast<char>('0' + value));
        }
        if (value >= word * word) [[unlikely]] {
            return std::to_chars(at, at + longest_number, number).ptr;
        }
        const std::uint64_t first = eight_digits(value < word ? value : value / word);
        const std::size_t leading_zeros = static_cast<unsigned>(std::countr_zero(first)) / 8;
        at = put_digits(at, first >> 8 * leading_zeros, 8 - leading_zeros);
        return value < word ? at : put_digits(at, eight_digits(value % word), 8);
    }

    static char* put(char* at, double value) {
        const bool is_fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
        const auto style = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
        char* const end = std::to_chars(at, at + longest_number, value, style).ptr;
        return is_fixed && std::find(at, end, '.') == end ? put(end, ".0") : end;
    }

    [[gnu::always_inline]] static char* put(char* at, Scaled number) {
        using msprof::detail::powers_of_ten;
        const auto decimals = static_cast<std::size_t>(number.decimals);
        const auto value = static_cast<std::uint64_t>(number.value);
        const std::uint64_t unit = powers_of_ten[decimals];
        // Up to 15 digits, the shortest decimal that reads back as the double is the exact one.
        if (value <= unit / 10'000 || value >= powers_of_ten[15]) [[unlikely]] {
            return put(at, static_cast<double>(number.value) / static_cast<double>(unit));
        }
        const std::uint64_t fraction = eight_digits(value % unit * powers_of_ten[8 - decimals]);
        const std::size_t trailing_zeros =
            static_cast<unsigned>(std::countl_zero(fraction | 1)) / 8;
        return put_digits(put(put(at, value / unit), '.'), fraction, 8 - trailing_zeros);
    }

    std::vector<char> bytes_;
    std::size_t size_ = 0;
};

} // namespace mindspore
