// Plugins end to end: discovery, readers, analyses and outputs on a sample with one thing changed.
#include "base/errors.hpp"
#include "cli/analysis.hpp"
#include "reader_runs.hpp"
#include "report/html.hpp"
#include "report/report_json.hpp"
#include "terminal/summary.hpp"
#include "trace/trace.hpp"

#include <filesystem>

namespace {

using namespace host;

Options options;
std::map<std::string, fuzz::ReaderRuns> reader_runs; // by sample
Names exports;
std::optional<fuzz::Samples> samples;

void require_no_failure(const Report& report) {
    const View runs = report.table("plugin_runs").view();
    for (std::size_t row = 0; row < runs.size; ++row) {
        fuzz::require(report.text(runs.texts("status")[row]) != "failed",
                      std::string(report.text(runs.texts("plugin")[row])) +
                          " failed: " + std::string(report.text(runs.texts("message")[row])));
    }
}

void discover_and_read(const std::string& sample) {
    Options chosen = options;
    chosen.selection.plugins = reader_runs.at(sample).readers();
    require_no_failure(Analysis(chosen, {sample}, {}).run());
}

void analyse_and_write(const std::string& sample) {
    const Demand everything{[](std::string_view) { return true; }, exports};
    const Report report = Analysis(options, {sample}, everything).run();
    require_no_failure(report);
    for (const TableSpec& table : report.specs) {
        report.for_each_batch(table.name, [](const View&) {});
    }
    const auto discard = [](std::string_view) {};
    write_report_json(report, discard);
    write_report_html(report, discard);
    write_trace(report, {"", ""}, discard);
    Screen screen({});
    summarise(report, screen);
}

} // namespace

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    options = fuzz::load_plugins();
    samples.emplace(fuzz::Samples::Naming::fuzzed);
    for (const auto& sample : std::filesystem::directory_iterator("samples")) {
        reader_runs.try_emplace(sample.path(), options, sample.path());
    }
    const Analysis all(options, {"samples"}, {});
    for (const Manifest& plugin : all.plan().plugins) {
        exports.insert(exports.end(), plugin.exports.begin(), plugin.exports.end());
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const fuzz::Input input(data, size);
    samples->with(input, [&](const std::string& sample, const std::string& file) {
        try {
            if (input.is_thorough) {
                analyse_and_write(sample);
            } else if (file.empty()) {
                discover_and_read(sample);
            } else {
                reader_runs.at(sample).run(file);
            }
        } catch (const UsageError& refusal) {
            fuzz::require(std::string_view(refusal.what()).starts_with("nothing recognised"),
                          refusal.what());
        }
    });
    return 0;
}
