// Nested JSON as a stream of values with their paths: numbers keep their digits, memory stays
// constant, and a cut-off file gives all that came before the cut.
#pragma once

#include <cann/file_names.hpp>

#include <functional>

namespace cann {

// The keys that lead to a value. An element of an array has the empty key.
using JsonPath = std::span<const std::string>;

struct JsonVisitor {
    // A string, number or boolean, as text.
    std::function<void(JsonPath, std::string_view)> value;
    // An object is complete.
    std::function<void(JsonPath)> object_end = [](JsonPath) {};
};

// Reports damage, and stops there.
void walk_json(const Context& context, const File& file, const JsonVisitor& visitor);

// Stops at damage.
void walk_json(std::string_view text, const JsonVisitor& visitor);

} // namespace cann
