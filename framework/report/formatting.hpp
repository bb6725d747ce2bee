// Values and rows as JSON and CSV.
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

// Text that a spreadsheet would run as a formula gets a leading apostrophe.
void append_csv(std::string& out, std::string_view text);

// Both format in parallel, and hand the text to `sink` in order.
// Arrays on lines of their own, with commas between them.
void write_json_rows(const View& rows, const StringPool& strings, const Sink& sink);
// With a header. Unknown is empty.
void write_csv(const View& rows, const StringPool& strings, const Sink& sink);

} // namespace host
