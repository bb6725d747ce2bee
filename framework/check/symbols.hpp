#pragma once

#include "base/names.hpp"

#include <optional>

namespace host::check {

// What a 64-bit ELF library exports, less the symbols that linkers add. Empty if it has no section
// that lists them. Throws if it is no such library.
std::optional<Names> exported_symbols(const std::string& path);

} // namespace host::check
