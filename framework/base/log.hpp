// Messages on standard error.
#pragma once

#include <string_view>

namespace host::log {

void set_verbose(bool verbose);
bool is_verbose();

void error(std::string_view message); // may hold several lines
void warning(std::string_view message);
void detail(std::string_view message); // only with --verbose

} // namespace host::log
