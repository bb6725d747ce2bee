// Rows as text, for every output that writes many of them.
#pragma once

#include "tables/table.hpp"

#include <functional>

namespace host {

using Sink = std::function<void(std::string_view)>;

void append_number(std::string& out, std::int64_t value);
// The shortest text that reads back the same, always with a point or an exponent.
void append_number(std::string& out, double value);

void append_json(std::string& out, std::string_view text);
// Unknown is null.
void append_json(std::string& out, const msprof_column& column, std::size_t row,
                 const StringPool& strings);

// Text that a spreadsheet would run as a formula gets a leading apostrophe. Unknown is empty.
void append_csv(std::string& out, std::string_view text);
void append_csv_row(std::string& out, const View& rows, std::size_t row, const StringPool& strings);
std::string csv_header(const View& rows);

// Calls format(out, row) for every row, in parallel, and hands the text to `sink` in order.
void format_rows(const View& rows, const StringPool& strings,
                 const std::function<void(std::string& out, std::size_t row)>& format,
                 const Sink& sink);

} // namespace host
