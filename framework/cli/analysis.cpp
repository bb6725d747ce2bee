#include "cli/analysis.hpp"

#include "base/errors.hpp"
#include "base/log.hpp"
#include "cli/outputs.hpp"
#include "graph/graph.hpp"
#include "report/report_json.hpp"
#include "terminal/progress.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <numeric>

namespace host {
namespace {

Names plugin_names(const Plugins& plugins) {
    Names names;
    for (const Manifest* plugin : plugins) {
        names.push_back(plugin->name);
    }
    return names;
}

std::string discovery_messages(const Table& diagnostics, const StringPool& strings) {
    const View rows = diagnostics.view();
    std::string lines;
    for (std::size_t row = 0; row < std::min<std::size_t>(rows.size, 10); ++row) {
        const std::string_view file = strings[rows.texts("file")[row]];
        lines += fmt::format("\n{}{}{}", file, file.empty() ? "" : ": ",
                             strings[rows.texts("message")[row]]);
    }
    return lines;
}

void keep_ranks(Report& report, const RankFilter& ranks) {
    for (auto& [name, table] : report.tables) {
        const auto of_row = table.view().ints("rank");
        std::vector<std::uint32_t> kept;
        for (std::uint32_t row = 0; row < table.size(); ++row) {
            if (!of_row[row] || ranks.admits(of_row[row])) {
                kept.push_back(row);
            }
        }
        table.keep_rows(kept);
    }
}

} // namespace

Analysis::Analysis(const Options& options, const Names& inputs, const Demand& demand)
    : options_(options), ranks_(options.ranks), supervisor_(options.running) {
    StringPool& strings = *report_.strings;
    const std::vector<PluginFile> files =
        only_enabled(find_plugins(resolve_selection(options.selection)));
    Diagnostics trouble;
    listing_ = list_inputs(inputs, trouble);
    Survey found = survey(files, &listing_, supervisor_, strings);
    plan_ = make_plan(found.plugins, demand);

    job_wide_["diagnostics"] = trouble.to_table(listing_.root, strings);
    job_wide_["diagnostics"].append(found.diagnostics.view());
    bool has_failures = false;
    for (const auto* refusals : {&found.failures, &plan_.refusals}) {
        for (const Refusal& refusal : *refusals) {
            add_run(job_wide_["plugin_runs"], strings, refusal.plugin, "", refusal.outcome);
            has_failures |= refusal.outcome.status == Status::failed;
        }
    }
    if (!has_failures) { // else what is missing may be the failed plugin's, as the report will say
        check_plan(files);
        if (found.captures.empty()) {
            refuse_empty_input(found);
        }
    }
    log::detail(fmt::format("{} files, {} captures, {} plugins", listing_.files.size(),
                            found.captures.size(), plan_.plugins.size()));
    for (Capture& capture : found.captures) {
        if (capture.identity.rank && !ranks_.admits(capture.identity.rank)) {
            continue;
        }
        Names readers;
        for (const auto& [reader, claimed] : capture.files) {
            readers.push_back(fmt::format("{} ({})", reader, claimed.size()));
        }
        log::detail(fmt::format("found {}: {}, with files for {}", capture.label(),
                                msprof::format_bytes(static_cast<std::int64_t>(capture.size)),
                                join(readers)));
        captures_.push_back(std::move(capture));
    }
}

void Analysis::check_plan(const std::vector<PluginFile>& files) const {
    for (const Refusal& refusal : plan_.refusals) {
        if (std::ranges::find(files, refusal.plugin, &PluginFile::name)->is_named) {
            throw UsageError(refusal.plugin + ' ' + refusal.outcome.message +
                             "; see `msprof-host plugins list`");
        }
    }
    Names formats;
    for (const Manifest& plugin : plan_.plugins) {
        formats.insert(formats.end(), plugin.exports.begin(), plugin.exports.end());
    }
    check_export_formats(plan_.exports, formats);
}

void Analysis::refuse_empty_input(const Survey& found) const {
    std::string message = fmt::format("nothing recognised among {} files", listing_.files.size());
    message += discovery_messages(job_wide_.at("diagnostics"), *report_.strings);
    const bool has_readers = std::ranges::any_of(found.plugins, &Manifest::is_reader);
    message +=
        has_readers ? "\nLooked for:" : "\nNo reader is enabled; see `msprof-host plugins list`.";
    for (const Manifest& plugin : found.plugins) {
        if (plugin.is_reader) {
            message += fmt::format("\n  {:<20}{}", plugin.name + ' ', plugin.looks_for);
        }
    }
    throw UsageError(message);
}

void Analysis::run_captures(const std::vector<std::size_t>& numbers,
                            const std::function<void(std::size_t, const Partial&)>& done) {
    for (const std::size_t number : numbers) {
        const Capture& capture = captures_[number];
        Names readers;
        for (const auto& [reader, claimed] : capture.files) {
            readers.push_back(reader);
        }
        const Assignment assignment{plan_, plan_.for_capture(readers), &capture};
        supervisor_.submit(
            {.label = capture.label(),
             .plugins = plugin_names(assignment.plugins),
             .size = capture.size,
             .work =
                 [this, assignment](const Names& here, const Partial& earlier, PartialWriter& out) {
                     StringPool strings;
                     run_graph(assignment, here, earlier,
                               {strings, listing_.root, supervisor_.bytes_read()}, out);
                 },
             .done = [&done, number](const Partial& result) { done(number, result); }});
    }
    ProgressBar progress;
    supervisor_.wait(
        [&](std::uint64_t read, std::uint64_t total) { progress.update(read, total); });
}

Report Analysis::run() {
    Merger merger(plan_, ranks_, report_);
    merger.add_job_wide(job_wide_);
    std::vector<std::size_t> all(captures_.size());
    std::iota(all.begin(), all.end(), 0);
    run_captures(all, [&](std::size_t number, const Partial& result) {
        merger.add_capture(captures_[number], number, result);
    });
    merger.join_captures();
    if (report_.complete && report_.table("captures").size() == 0) {
        throw UsageError("no capture has a rank in --ranks " + options_.ranks);
    }
    run_job_plugins(plan_, merger, report_, supervisor_);
    return std::move(report_);
}

void run_job_plugins(const Plan& plan, Merger& merger, Report& report, Supervisor& supervisor) {
    const Assignment assignment{plan, plan.for_job(merger.succeeded()), nullptr, &report};
    supervisor.submit({.label = "the job",
                       .plugins = plugin_names(assignment.plugins),
                       .work =
                           [&](const Names& here, const Partial& earlier, PartialWriter& out) {
                               run_graph(assignment, here, earlier, {*report.strings, ""}, out);
                           },
                       .done = [&](const Partial& result) { merger.add_job(result); }});
    supervisor.wait();
}

std::string stored_report(const std::string& source) {
    namespace fs = std::filesystem;
    const fs::path stored =
        fs::is_directory(source) ? fs::path(source) / "report.json" : fs::path(source);
    return fs::is_regular_file(stored) && looks_like_report(stored) ? stored : "";
}

Report open_report(const std::string& source, const Options& options, const TableFilter& wanted) {
    const std::string stored = stored_report(source);
    if (stored.empty()) {
        return Analysis(options, {source}, wanted ? Demand{wanted} : Demand()).run();
    }
    const SelectionFlags& flags = options.selection;
    if (!flags.plugins.empty() || !flags.disable.empty() || !flags.settings.empty()) {
        log::warning(stored +
                     " is a finished report, so plugin choices and options do not change it");
    }
    Report report = read_report_json(stored, wanted);
    if (!options.ranks.empty()) {
        keep_ranks(report, RankFilter(options.ranks));
    }
    return report;
}

} // namespace host
