// The small files beside a capture's data: settings as JSON, and clock readings as "key: number".
#pragma once

#include <mindspore/files.hpp>

namespace mindspore {

// No side file is near this size.
inline constexpr std::size_t info_limit = std::size_t{4} << 20;

struct SideFile {
    std::string text;        // empty if the capture has no such file
    bool is_damaged = false; // which has been reported; the values that are left can be used
};

// Both report damage, so call them once per file. `effect` says what the damage may cost.
SideFile read_settings(const msprof::Capture& capture, const Patterns& patterns,
                       std::string_view effect);
// A whole file has a number under each of `keys`.
SideFile read_readings(const msprof::Capture& capture, std::string_view pattern,
                       std::initializer_list<std::string_view> keys, std::string_view effect);

// The first value under `key` at any depth of a JSON text, without quotes. Empty if there is none,
// or it is damaged.
std::string_view json_scalar(std::string_view text, std::string_view key);

// The number after "key:" in a file of such lines. Unknown if the file may end within it.
msprof::Int labelled_number(std::string_view text, std::string_view key);

} // namespace mindspore
