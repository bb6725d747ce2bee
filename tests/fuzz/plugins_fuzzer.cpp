// Plugins end to end: discovery, readers, analyses and outputs on a sample with one file replaced.
#include "base/errors.hpp"
#include "cli/analysis.hpp"
#include "report/report_json.hpp"
#include "samples.hpp"
#include "terminal/summary.hpp"

namespace {

using namespace host;

Options options;
std::optional<fuzz::Samples> samples;

void require_no_failure(const Report& report) {
    const View runs = report.table("plugin_runs").view();
    for (std::size_t row = 0; row < runs.size; ++row) {
        fuzz::require(report.text(runs.texts("status")[row]) != "failed",
                      std::string(report.text(runs.texts("plugin")[row])) +
                          " failed: " + std::string(report.text(runs.texts("message")[row])));
    }
}

void analyse(const std::string& sample) {
    Demand demand{.wants_detail = [](std::string_view) { return true; }};
    if (contains(options.selection.plugins, "memory-plan") ||
        contains(options.selection.plugins, "ascend-hwts")) {
        demand.exports = {"mindspore"};
    }
    try {
        const Report report = Analysis(options, {sample}, demand).run();
        require_no_failure(report);
        for (const TableSpec& table : report.specs) {
            report.for_each_batch(table.name, [](const View&) {});
        }
        write_report_json(report, [](std::string_view) {});
        Screen screen({});
        summarise(report, screen);
    } catch (const UsageError& refusal) {
        fuzz::require(std::string_view(refusal.what()).starts_with("nothing recognised"),
                      refusal.what());
    }
}

} // namespace

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    options = fuzz::load_plugins();
    samples.emplace();
    return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    samples->with({data, size}, analyse);
    return 0;
}
