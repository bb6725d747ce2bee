// Mending the JSON that profilers write when they fail to escape a name.
#pragma once

#include <string>
#include <string_view>

namespace chrome_trace {

// `text` with stray quotes, control characters and a path's closing backslash escaped. A quote ends
// a string only where what follows reads as JSON. A string left open by a cut is dropped.
std::string escape_strings(std::string_view text);

} // namespace chrome_trace
