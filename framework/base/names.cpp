#include "base/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace host {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

bool natural_less(const std::string& left, const std::string& right) {
    return ::strverscmp(left.c_str(), right.c_str()) < 0;
}

bool contains(const Names& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
}

std::string join(const Names& names, std::string_view separator) {
    return fmt::to_string(fmt::join(names, separator));
}

bool is_plain_file_name(std::string_view name) {
    return !name.empty() && name.size() <= 255 && !name.starts_with('.') &&
           name.find('/') == std::string_view::npos && printable(name) == name;
}

std::string unknown_name(std::string_view what, std::string_view name, const Names& known) {
    const std::string message = fmt::format("unknown {} '{}'", what, name);
    if (known.empty()) {
        return message + "; there are none";
    }
    const std::string& nearest = *std::ranges::min_element(
        known, {}, [&](const std::string& candidate) { return edit_distance(name, candidate); });
    const bool is_close = edit_distance(name, nearest) <= std::max(name.size(), nearest.size()) / 2;
    return fmt::format("{}{} Known: {}", message,
                       is_close ? "; did you mean '" + nearest + "'?" : ".", join(known));
}

std::string printable(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
        if (byte < 0x20 || byte == 0x7F) {
            result += fmt::format("\\x{:02x}", byte);
        } else if (byte == 0xC2 && next >= 0x80 && next < 0xA0) { // the C1 controls
            result += fmt::format("\\u{:04x}", next);
            ++i;
        } else {
            result += text[i];
        }
    }
    return result;
}

} // namespace host
