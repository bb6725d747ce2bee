// `query`: filters, sorting and paging compile to bound SQL, so there is one engine.
#pragma once

#include "base/names.hpp"
#include "report/formatting.hpp"
#include "report/report.hpp"

namespace host {

struct Query {
    std::string table;
    Names conditions;
    Names sort;
    std::int64_t limit = -1;
    std::int64_t offset = 0;
    std::string sql; // in place of all the above
    std::string format = "table";

    // Whether the query may read the table, or its SQL names the column. Errs towards yes.
    bool mentions(std::string_view name) const;
};

// Throws UsageError for an unknown table or column, or SQL that is wrong or would change anything.
void run_query(const Report& report, const Query& query, const Sink& sink);

} // namespace host
