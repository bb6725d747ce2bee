#include <mindspore/side_files.hpp>

#include <msprof/decimal.hpp>
#include <msprof/formats.hpp>
#include <msprof/text.hpp>

namespace mindspore {
namespace {

constexpr std::int64_t least_unix_ns = 1'000'000'000'000'000'000; // so has all 19 digits

bool has_nul(std::string_view text) { return text.find('\0') != std::string_view::npos; }

// Whether the text is an object whose closing brace is its last character.
bool is_closed_object(std::string_view text) {
    text = msprof::trim(text);
    std::size_t depth = 0;
    bool is_quoted = false;
    for (std::size_t at = 0; text.starts_with('{') && at < text.size(); ++at) {
        if (text[at] == '"') {
            is_quoted = !is_quoted;
        } else if (is_quoted) {
            at += text[at] == '\\' ? 1 : 0;
        } else if (text[at] == '{') {
            ++depth;
        } else if (text[at] == '}' && --depth == 0) {
            return at + 1 == text.size();
        }
    }
    return false;
}

template <class IsWhole>
SideFile read_side_file(const msprof::Capture& capture, const Patterns& patterns,
                        std::string_view effect, IsWhole is_whole) {
    const auto file = pick(capture, patterns);
    if (!file) {
        return {};
    }
    const auto text = msprof::read_text(capture, *file, info_limit);
    const bool is_damaged = !text || has_nul(*text) || !is_whole(*text);
    if (text && is_damaged) {
        capture.error(*file, "the file is cut off or damaged, so " + std::string(effect));
    }
    return {text.value_or(""), is_damaged};
}

} // namespace

SideFile read_settings(const msprof::Capture& capture, const Patterns& patterns,
                       std::string_view effect) {
    return read_side_file(capture, patterns, effect, is_closed_object);
}

SideFile read_readings(const msprof::Capture& capture, std::string_view pattern,
                       std::initializer_list<std::string_view> keys, std::string_view effect) {
    return read_side_file(capture, {pattern}, effect, [&](std::string_view text) {
        return std::ranges::all_of(
            keys, [&](std::string_view key) { return labelled_number(text, key).has_value(); });
    });
}

std::string_view json_scalar(std::string_view text, std::string_view key) {
    const std::size_t at = text.find('"' + std::string(key) + '"');
    if (at == std::string_view::npos) {
        return {};
    }
    text.remove_prefix(at + key.size() + 2);
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n:\"")));
    const std::size_t end = text.find_first_of("\",}]");
    const std::string_view value = text.substr(0, end);
    return end == std::string_view::npos || has_nul(value) ? "" : msprof::trim(value);
}

msprof::Int labelled_number(std::string_view text, std::string_view key) {
    const std::size_t at = text.find(key);
    if (at == std::string_view::npos) {
        return std::nullopt;
    }
    text.remove_prefix(at);
    const std::size_t end = text.find_first_of("\r\n");
    std::string_view line = text.substr(0, end);
    if (has_nul(line)) {
        return std::nullopt;
    }
    const msprof::Int number = msprof::parse_integer(msprof::trim(msprof::take_last(line, ':')));
    return end != std::string_view::npos || number >= least_unix_ns ? number : std::nullopt;
}

} // namespace mindspore
