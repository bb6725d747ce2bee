// The parts of an operator's full name, "Default/scope/Type-op12".
#pragma once

#include <string_view>

namespace mindspore {

// "Type-op12"
constexpr std::string_view short_name(std::string_view full_name) {
    return full_name.substr(full_name.rfind('/') + 1);
}

// "Type", from a full or a short name.
constexpr std::string_view type_of(std::string_view name) {
    name = short_name(name);
    return name.substr(0, name.rfind('-'));
}

} // namespace mindspore
