#include "report/html.hpp"

#include "base/names.hpp"
#include "build_config.hpp"
#include "report/page_captures.hpp"
#include "report/page_charts.hpp"
#include "report/page_summaries.hpp"
#include "report/page_tables.hpp"

#include <algorithm>

namespace host {
namespace {

// The charts bound themselves to about 7 MB at worst. Tables get what is left.
constexpr std::size_t most_data_bytes = 9'500'000;
constexpr std::size_t most_table_bytes = 4'500'000;

// Sections are drawn from these, so they get more room when rows must be cut.
std::size_t weight_of(std::string_view table) {
    static const Names drawn{
        "captures",     "findings",       "operators",           "operator_types", "kernels",
        "stragglers",   "memory_peaks",   "input_queues",        "diagnostics",    "diff_inputs",
        "diff_summary", "diff_operators", "diff_operator_types", "diff_kernels"};
    return contains(drawn, table) ? 4 : 1;
}

} // namespace

// page/data.js describes the document that is written here.
void write_report_html(const Report& report, const Sink& sink) {
    PageJson json(*report.strings);
    const PageCaptures captures(report);
    json.open('{').key("version").text(build::version).key("complete").flag(report.complete);
    captures.write(json);
    write_charts(json, report, captures);
    write_timeline(json, report, captures);

    const Tables summaries = summarise_captures(report);
    std::vector<PageTable> tables;
    for (const auto& [name, rows] : summaries) {
        tables.push_back({name, "", rows.view(), 8});
    }
    for (const TableSpec& spec : report.specs) {
        if (!spec.detail) {
            tables.push_back(
                {spec.name, spec.about, report.table(spec.name).view(), weight_of(spec.name)});
        }
    }
    write_tables(
        json, tables,
        std::min(most_table_bytes, most_data_bytes - std::min(most_data_bytes, json.size())));
    json.key("names").names().close('}');

    sink(page_opening);
    sink(json.document());
    sink(page_closing);
}

} // namespace host
