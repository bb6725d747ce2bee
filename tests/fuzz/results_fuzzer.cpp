// What the host reads besides captures: shards' parts, report.json, configurations and queries.
#include "cli/commands.hpp"
#include "diff/diff.hpp"
#include "report/report_json.hpp"
#include "samples.hpp"
#include "terminal/summary.hpp"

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
    summarise_comparison(compare({Side("base", "a", healthy), Side("new", "b", report)}), screen);
}

// The file's lines are a table, a format, a sort order and any number of conditions.
void query(const std::string& sample) {
    const std::string text = File::open(sample + "/query").read_all();
    std::string_view rest = text;
    const auto line = [&] { return std::string(msprof::take_first(rest, '\n')); };
    Query asked{.table = line()};
    asked.format = std::array{"table", "csv", "json"}[line().size() % 3];
    asked.sort = {line()};
    while (!rest.empty()) {
        asked.conditions.push_back(line());
    }
    run_query(healthy, asked, discard);
}

void use(const std::string& sample) {
    try {
        if (sample.ends_with("parts")) {
            merge(sample);
        } else if (sample.ends_with("report")) {
            open_and_compare(sample);
        } else if (sample.ends_with("query")) {
            query(sample);
        } else {
            resolve_selection({.config = sample + "/config.json", .cluster = "a"});
        }
    } catch (const UsageError&) { // NOLINT(bugprone-empty-catch): the one proper refusal
    }
}

} // namespace

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    options = fuzz::load_plugins();
    samples.emplace();
    healthy = read_report_json("samples/report/report.json");
    return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    samples->with({data, size}, use);
    return 0;
}
