// Checking the rows that a plugin hands over.
#pragma once

#include "tables/diagnostics.hpp"
#include "tables/schema.hpp"

namespace host {

struct Screened {
    View rows;
    Table repaired; // what `rows` points into, if some had to be dropped
    Int earliest_ns;
};

// Throws if the batch breaks the contract: an undeclared or repeated column, a wrong type, a text
// id that was never interned, an unknown kind. Drops and reports rows whose times are impossible,
// since those come from damaged input. Afterwards every span has a kind, a start and a duration.
Screened screen(View rows, const TableSpec& table, const StringPool& strings,
                Diagnostics& diagnostics);

} // namespace host
