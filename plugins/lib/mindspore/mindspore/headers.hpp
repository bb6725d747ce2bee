// Column names that a plugin interprets itself, compared as loosely as the CSV reader does.
#pragma once

#include <msprof/text.hpp>

#include <algorithm>

namespace mindspore {

// The name with an underscore for each kind of blank.
inline std::string with_underscores(std::string_view name) {
    std::string result(name);
    for (const std::string_view blank : {"\u00A0", "\uFEFF"}) {
        for (std::size_t at = 0; (at = result.find(blank, at)) != std::string::npos;) {
            result.replace(at, blank.size(), "_");
        }
    }
    std::ranges::replace_if(result, msprof::is_blank, '_');
    return result;
}

// "Start Point" and "start_point" are both "startpoint".
inline std::string header_key(std::string_view name) {
    std::string key = msprof::lower_case(with_underscores(name));
    std::erase(key, '_');
    return key;
}

} // namespace mindspore
