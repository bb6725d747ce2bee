// Choosing rows of a report, and saying where they are from.
#pragma once

#include "base/names.hpp"
#include "report/runs.hpp"

namespace host {

template <class Keep> RowNumbers rows_where(const View& table, Keep keep) {
    RowNumbers rows;
    for (std::uint32_t row = 0; row < table.size; ++row) {
        if (keep(row)) {
            rows.push_back(row);
        }
    }
    return rows;
}

RowNumbers rows_with(const Report& report, const View& table, const char* column,
                     std::string_view value);

// Rows with equal text in these columns, in order of their first row.
std::vector<RowNumbers> rows_alike(const View& table, const RowNumbers& rows,
                                   std::initializer_list<const char*> columns);

// "rank 3", "ranks 0-2,5", or "40 ranks" where the list would be long.
std::string name_ranks(const View& table, const RowNumbers& rows);

// The folder or file that holds all of a run.
std::string path_of(const Report& report, const Run& run);

Names without_empty(Names parts);

} // namespace host
