// What the host reads besides captures. The name of a sample's folder says what it holds.
#include "check/symbols.hpp"
#include "cli/commands.hpp"
#include "diff/diff.hpp"
#include "report/html.hpp"
#include "report/output_folder.hpp"
#include "report/report_json.hpp"
#include "samples.hpp"
#include "terminal/summary.hpp"
#include "trace/trace.hpp"

namespace {

using namespace host;

Options options;
std::optional<fuzz::Samples> samples;
Report healthy;

void discard(std::string_view /*bytes*/) {}

void merge(const std::string& sample) {
    Options merging = options;
    merging.inputs = {sample};
    merge_command(merging);
}

void open_and_compare(const std::string& sample) {
    const Report report = read_report_json(sample + "/report.json");
    write_report_json(report, discard);
    Screen screen({});
    summarise(report, screen);
    const Report comparison = compare({Side("base", "a", healthy), Side("new", "b", report)});
    summarise_comparison(comparison, screen);
    write_report_html(comparison, discard);
}

// At least `count`.
Names lines_of(const std::string& path, std::size_t count) {
    const std::string text = File::open(path).read_all();
    Names lines;
    for (std::string_view rest = text; !rest.empty() || lines.size() < count;) {
        lines.emplace_back(msprof::take_first(rest, '\n'));
    }
    return lines;
}

// The lines are a table, a format, a sort order and any number of conditions.
void query(const std::string& sample) {
    const Names lines = lines_of(sample + "/lines", 3);
    Query asked{.table = lines[0]};
    asked.format = std::array{"table", "csv", "json"}[lines[1].size() % 3];
    asked.sort = {lines[2]};
    asked.conditions.assign(lines.begin() + 3, lines.end());
    run_query(healthy, asked, discard);
}

// The lines are the values of --steps, --window and --set.
void take_options(const std::string& sample) {
    const Names lines = lines_of(sample + "/lines", 3);
    resolve_selection({.settings = {lines[2]}});
    write_trace(healthy, {lines[0], lines[1]}, discard);
}

void configure(const std::string& sample) {
    resolve_selection({.config = sample + "/config.json", .cluster = "a"});
}

void list_symbols(const std::string& sample) {
    try {
        check::exported_symbols(sample + "/plugin.so");
    } catch (const std::runtime_error& refusal) {
        throw UsageError(refusal.what());
    }
}

void use(const std::string& sample, const std::string& /*file*/) {
    static const std::map<std::string, std::function<void(const std::string&)>> uses{
        {"samples/parts", merge},           {"samples/report", open_and_compare},
        {"samples/query", query},           {"samples/options", take_options},
        {"samples/config", configure},      {"samples/library", list_symbols},
        {"samples/output", earlier_outputs}};
    try {
        uses.at(sample)(sample);
    } catch (const UsageError&) { // NOLINT(bugprone-empty-catch): the one proper refusal
    }
}

} // namespace

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    options = fuzz::load_plugins();
    samples.emplace(fuzz::Samples::Naming::fixed);
    healthy = read_report_json("samples/report/report.json");
    return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    samples->with({data, size}, use);
    return 0;
}
