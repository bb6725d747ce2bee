// The page's size, on reports that would take too long to make from files.
#include "report/html.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace {

using namespace host;

// A table of `count` rows, dealt evenly to `captures`, whose `numbers` are large and all differ.
Table& add_table(Report& report, const std::string& name, std::size_t count, std::size_t captures,
                 std::initializer_list<const char*> numbers) {
    report.specs.push_back({.name = name});
    Table& table = report.tables[name];
    table.resize(count);
    for (const char* column : {"capture", "rank"}) {
        std::ranges::generate(
            table.values<std::int64_t>(column),
            [&, row = std::size_t{0}]() mutable { return row++ * captures / count; });
    }
    for (const char* column : numbers) {
        std::ranges::generate(table.values<std::int64_t>(column),
                              [value = -8'765'432'109'876'543]() mutable { return value += 7919; });
    }
    return table;
}

std::string page_of(const Report& report) {
    std::string page;
    write_report_html(report, [&](std::string_view bytes) { page += bytes; });
    return page;
}

constexpr std::size_t most_bytes = 10'000'000;

} // namespace

TEST_CASE("hundreds of tables of long names that need escapes fit the page") {
    Report report;
    for (int number = 0; number < 400; ++number) {
        Table& table = add_table(report, "table_" + std::to_string(number), 8, 1, {"total_ns"});
        for (Text& name : table.values<Text>("name")) {
            name = report.strings->intern(std::to_string(report.strings->size()) +
                                          std::string(3000, '<'));
        }
    }
    const std::string page = page_of(report);
    CHECK(page.size() < most_bytes);
    CHECK(page.find(R"("name":"table_399","about":"","total":8,)") != std::string::npos);
    CHECK(page.find("<<") == std::string::npos);
}

TEST_CASE("every chart at its fullest, on more captures than are shown, fits the page") {
    constexpr std::size_t captures = 4096;
    constexpr std::size_t each = 26;
    Report report;
    add_table(report, "captures", captures, captures, {"device"});
    add_table(report, "memory_timeline", captures * each, captures,
              {"start_ns", "allocated_bytes", "reserved_bytes"});
    add_table(report, "memory_nodes", captures * each, captures, {"usage_bytes"});
    add_table(report, "input_waits", captures * each, captures, {"wait_ns", "queue_size"});
    for (const char* name : {"steps", "breakdown"}) {
        Table& table = add_table(report, name, captures * each, captures,
                                 {"total_ns", "interval_ns", "compute_ns", "idle_ns",
                                  "exposed_communication_ns", "exposed_copy_ns", "idle_before_ns"});
        std::ranges::generate(table.values<std::int64_t>("step"),
                              [row = std::size_t{0}]() mutable { return row++ % each; });
    }
    const std::string page = page_of(report);
    CHECK(page.size() < most_bytes);
    CHECK(page.find(R"("captureCount":4096,)") != std::string::npos);
}

TEST_CASE("a column that a plugin added to a standard table may have any type") {
    Report report;
    add_table(report, "captures", 2, 2, {});
    add_table(report, "kernels", 2, 2, {"side"});
    add_table(report, "findings", 2, 2, {}).values<double>("count")[0] = 0.5;
    CHECK(page_of(report).find("[[0,0,0.5],[1,1,null]]") != std::string::npos);
}
