// What tables are declared to hold.
#pragma once

#include "tables/table.hpp"

namespace host {

struct ColumnSpec {
    std::string name;
    Type type;
};

struct TableSpec {
    std::string name;
    std::string about;
    std::string order;
    bool detail = false;
    bool ranked = false;
    std::vector<ColumnSpec> columns;

    const ColumnSpec* find(std::string_view column) const;
    // Adds the columns of another declaration of this table. Throws where a type differs.
    void widen(const TableSpec& other);
};

// A string from a plugin, which may be null or not UTF-8.
std::string text_from(const char* text);

// Checks and copies a plugin's declaration, completing it if the table is a standard one.
TableSpec to_spec(const msprof_table& declared);

// Tables by name, each as wide as all its declarations together and led by `capture` and `rank`.
class Catalog {
public:
    // Holds the host's own tables and the standard ones.
    Catalog();

    void declare(const TableSpec& table);
    const TableSpec* find(std::string_view name) const;
    const std::vector<TableSpec>& tables() const { return tables_; }

private:
    std::vector<TableSpec> tables_;
};

// The tables that only the host fills: captures, plugin_runs, diagnostics and counters.
bool is_host_table(std::string_view name);
bool is_standard_table(std::string_view name);

// Throws unless `text` matches [a-z][a-z0-9_]*, which needs no escaping in any output.
void check_identifier(const char* what, std::string_view text);

} // namespace host
