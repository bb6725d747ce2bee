// Rows as bytes. Each encoding carries the text it uses, so it can be read alone.
//
//   u64 rows, u32 strings, u32 columns
//   per string: u32 size, bytes
//   per column: u8 type, u32 size, name, then 8 bytes a row, or for text 4: a string's number from
//   1
#pragma once

#include "tables/table.hpp"

namespace host {

std::string encode_rows(const View& rows, const StringPool& strings);

// Throws std::runtime_error on anything malformed.
Table decode_rows(std::string_view bytes, StringPool& strings);

} // namespace host
