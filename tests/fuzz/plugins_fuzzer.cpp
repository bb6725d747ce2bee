// Plugins end to end: discovery, readers, analyses and outputs on a sample with one thing changed.
#include "base/errors.hpp"
#include "cli/analysis.hpp"
#include "report/html.hpp"
#include "report/report_json.hpp"
#include "samples.hpp"
#include "terminal/summary.hpp"
#include "trace/trace.hpp"

#include <filesystem>

namespace {

using namespace host;

Options options;
std::map<std::string, Options> readers; // by sample
Names exports;
std::optional<fuzz::Samples> samples;

bool every_table(std::string_view /*table*/) { return true; }

void require_no_failure(const Report& report) {
    const View runs = report.table("plugin_runs").view();
    for (std::size_t row = 0; row < runs.size; ++row) {
        fuzz::require(report.text(runs.texts("status")[row]) != "failed",
                      std::string(report.text(runs.texts("plugin")[row])) +
                          " failed: " + std::string(report.text(runs.texts("message")[row])));
    }
}

// Those that have files in the healthy sample.
Options only_readers_of(const std::string& sample) {
    Options chosen = options;
    chosen.selection.plugins.clear();
    const Analysis analysis(options, {sample}, {});
    for (const Capture& capture : analysis.captures()) {
        for (const auto& [reader, files] : capture.files) {
            chosen.selection.plugins.push_back(reader);
        }
    }
    return chosen;
}

void only_read(const std::string& sample) {
    require_no_failure(Analysis(readers.at(sample), {sample}, {every_table}).run());
}

void analyse_and_write(const std::string& sample) {
    const Report report = Analysis(options, {sample}, {every_table, exports}).run();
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
        readers[sample.path()] = only_readers_of(sample.path());
    }
    const Analysis all(options, {"samples"}, {});
    for (const Manifest& plugin : all.plan().plugins) {
        exports.insert(exports.end(), plugin.exports.begin(), plugin.exports.end());
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const fuzz::Input input(data, size);
    // Analyses and outputs cost many times what the readers do, so only some inputs go that far.
    const bool goes_far = std::hash<std::string_view>()(input.bytes) % 8 == 0;
    samples->with(input, [&](const std::string& sample) {
        try {
            goes_far ? analyse_and_write(sample) : only_read(sample);
        } catch (const UsageError& refusal) {
            fuzz::require(std::string_view(refusal.what()).starts_with("nothing recognised"),
                          refusal.what());
        }
    });
    return 0;
}
