// Tables that are cut to fit the screen.
#pragma once

#include "report/report.hpp"
#include "terminal/screen.hpp"

namespace host {

// Shows the columns that have a value and, from the left, as many of them as fit. Each is a heading
// and then its cells, with "-" for unknown.
void show_columns(const std::vector<Names>& columns, std::string_view alignments, Screen& screen);

// The first rows of a table that the summary knows nothing about.
void preview(const Report& report, const TableSpec& spec, Screen& screen);

} // namespace host
