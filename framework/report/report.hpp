// The merged result: everything is a table.
#pragma once

#include "merge/partial.hpp"
#include "tables/schema.hpp"

namespace host {

inline constexpr int report_format = 1;

// Detail rows or an exported file's bytes, still on disk.
struct StoredFrame {
    Frame frame;
    Int capture; // null for a job plugin's
    Int rank;
    Int origin_ns;
};

class Report {
public:
    std::shared_ptr<StringPool> strings = std::make_shared<StringPool>();
    // The tables, in the order of report.json. Detail tables are listed only if their rows were
    // kept.
    std::vector<TableSpec> specs;
    // Each table that is not detail, with exactly its spec's columns.
    Tables tables;
    std::vector<StoredFrame> stored; // by capture, then in plugin order
    bool complete = true;

    std::string_view text(Text id) const { return (*strings)[id]; }
    const TableSpec* spec(std::string_view name) const;
    // Empty if it is absent or detail.
    const Table& table(std::string_view name) const;

    // Any table, a batch at a time and in order, each batch with exactly its spec's columns.
    void for_each_batch(std::string_view name, const std::function<void(const View&)>& visit) const;

    // The same for a detail table in two steps, so that batches can be loaded in parallel.
    std::vector<const StoredFrame*> batches_of(std::string_view name) const;
    Table load(const StoredFrame& batch) const;
};

// Gives the table the spec's columns in the spec's order, and no others.
void conform(Table& table, const TableSpec& spec);

void count_from_origin(Table& table, Int origin_ns);

// Fills `capture` and `rank`, and makes `start_ns` count from the origin.
void place_in_capture(Table& table, Int capture, Int rank, Int origin_ns);

} // namespace host
