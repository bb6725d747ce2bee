// Fits any number of tables of any size into the page.
#pragma once

#include "report/page_json.hpp"

namespace host {

struct PageTable {
    std::string_view name;
    std::string_view about;
    View rows;
    std::size_t weight; // its claim on the room, against the other tables'
};

// Writes the keys `tables` and `tablesLeftOut` in at most `room` bytes. A table that must be cut
// keeps the leading rows of every capture.
void write_tables(PageJson& json, const std::vector<PageTable>& tables, std::size_t room);

} // namespace host
