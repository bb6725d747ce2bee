// Small helpers for taking lines apart and for putting figures into sentences.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace msprof {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

constexpr std::string_view trim(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_blank(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

// Removes and returns the text before the first separator, or all of it if there is none.
constexpr std::string_view take_first(std::string_view& text, char separator) {
    const std::size_t at = text.find(separator);
    const std::string_view field = text.substr(0, at);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + 1);
    return field;
}

// Removes and returns the text after the last separator, or all of it if there is none.
constexpr std::string_view take_last(std::string_view& text, char separator) {
    const std::size_t at = text.rfind(separator);
    const std::string_view field = text.substr(at + 1);
    text = text.substr(0, at == std::string_view::npos ? 0 : at);
    return field;
}

// ASCII letters only, so the result never depends on a locale.
inline std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return result;
}

inline std::string format_fixed(double value, int decimals) {
    std::array<char, 64> buffer{};
    (void)std::snprintf(buffer.data(), buffer.size(), "%.*f", decimals, value);
    return buffer.data();
}

namespace detail {

// Three or more significant digits in the largest unit that keeps the figure at or above one.
template <std::size_t N>
std::string format_scaled(double value, double step, const std::array<const char*, N>& units) {
    std::size_t unit = 0;
    for (; unit + 1 < N && std::abs(value) >= step; ++unit) {
        value /= step;
    }
    const int decimals = std::abs(value) < 10 ? 2 : 1;
    return format_fixed(value, unit == 0 ? 0 : decimals) + ' ' + units[unit];
}

} // namespace detail

// "205.4 ms"
inline std::string format_duration(std::int64_t ns) {
    return detail::format_scaled(static_cast<double>(ns), 1000, std::array{"ns", "µs", "ms", "s"});
}

// "1.50 GiB"
inline std::string format_bytes(std::int64_t bytes) {
    return detail::format_scaled(static_cast<double>(bytes), 1024,
                                 std::array{"B", "KiB", "MiB", "GiB", "TiB"});
}

// "14.9 GB/s"
inline std::string format_rate(double bytes_per_second) {
    return detail::format_scaled(bytes_per_second, 1000,
                                 std::array{"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
}

// 0.425 is "42.5%".
inline std::string format_share(double share) { return format_fixed(share * 100, 1) + '%'; }

// "28,568"
inline std::string format_count(std::int64_t count) {
    std::string text = std::to_string(count);
    const std::size_t sign = count < 0 ? 1 : 0;
    for (std::size_t at = text.size(); at > sign + 3; at -= 3) {
        text.insert(at - 3, 1, ',');
    }
    return text;
}

} // namespace msprof
