#pragma once

#include "query/database.hpp"
#include "query/query.hpp"

namespace host {

struct CompiledQuery {
    std::string sql;
    std::vector<SqlValue> parameters = {};
};

// Only checked names enter the SQL text; every value is bound.
CompiledQuery compile(const Query& query, const TableSpec& table);

} // namespace host
