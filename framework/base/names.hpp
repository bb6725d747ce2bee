// Ordering, matching and suggesting names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace host {

using Names = std::vector<std::string>;

// Numbers compare as numbers: slice_9 comes before slice_10.
bool natural_less(const std::string& left, const std::string& right);

template <class Items> Names names_of(const Items& items) {
    Names names;
    for (const auto& item : items) {
        names.emplace_back(item.name);
    }
    return names;
}

bool contains(const Names& names, std::string_view name);
std::string join(const Names& names, std::string_view separator = ", ");

// No slash, leading dot or control character: it cannot leave its folder or hide there.
bool is_plain_file_name(std::string_view name);

// "unknown table 'step'; did you mean 'steps'? Known: ..."
std::string unknown_name(std::string_view what, std::string_view name, const Names& known);

// Text from a capture, with control characters made visible so that it cannot drive a terminal.
std::string printable(std::string_view text);

} // namespace host
