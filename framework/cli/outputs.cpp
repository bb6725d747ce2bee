#include "cli/outputs.hpp"

#include "base/log.hpp"
#include "base/threads.hpp"
#include "query/database.hpp"
#include "report/html.hpp"
#include "report/report_json.hpp"
#include "trace/trace.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace host {
namespace {

const Names built_in_formats{"csv", "sqlite", "trace"};

void write_file(OutputFolder& folder, const std::string& name,
                const std::function<void(const Sink&)>& write) {
    File file = folder.create(name);
    write([&](std::string_view bytes) { file.append(bytes); });
    file.close();
}

void export_csv(const Report& report, OutputFolder& folder) {
    for (const auto& [name, table] : report.tables) {
        const View rows = table.view();
        write_file(folder, name + ".csv",
                   [&](const Sink& sink) { write_csv(rows, *report.strings, sink); });
    }
}

void export_trace(const Report& report, const OutputOptions& options, OutputFolder& folder) {
    write_file(folder, "trace.json.gz", [&](const Sink& sink) {
        if (write_trace(report, {options.steps, options.window}, sink) == 0) {
            log::warning(
                options.steps.empty() && options.window.empty()
                    ? "the trace is empty, since the input has no spans or steps"
                    : "the trace is empty, since nothing lies in those steps or that window");
        }
    });
}

void export_plugin_files(const Report& report, const Names& formats, OutputFolder& folder) {
    std::map<std::pair<std::string, std::string>, std::vector<const Frame*>>
        files; // by name and plugin
    for (const StoredFrame& stored : report.stored) {
        std::string_view name = stored.frame.name;
        const std::string_view format = msprof::take_first(name, '/');
        if (stored.frame.kind == FrameKind::file && stored.capture && contains(formats, format)) {
            files[{fmt::format("{}/{}/{}", format, *stored.capture, name), stored.frame.plugin}]
                .push_back(&stored.frame);
        }
    }
    for (const auto& file : files) {
        write_file(folder, file.first.first, [&](const Sink& sink) {
            std::vector<std::string> pieces(slot_count());
            for_each_in_order(
                file.second.size(),
                [&](std::size_t index, std::uint32_t slot) {
                    file.second[index]->read(pieces[slot]);
                },
                [&](std::size_t /*index*/, std::uint32_t slot) { sink(pieces[slot]); });
        });
    }
}

void name_files(const OutputOptions& options, Screen& screen) {
    if (options.folder.empty()) {
        screen.fact("Next", "add -o DIR for a page to explore, report.html", Style::faint);
        return;
    }
    const std::map<std::string, std::string> files{
        {"csv", "*.csv"}, {"sqlite", "report.db"}, {"trace", "trace.json.gz"}};
    Names others{"report.json"};
    for (const std::string& format : std::set(options.exports.begin(), options.exports.end())) {
        others.push_back(files.contains(format) ? files.at(format) : format + '/');
    }
    screen.path("Wrote",
                options.folder + (options.folder.ends_with('/') ? "" : "/") + "report.html");
    screen.fact("", "and beside it " + join(others));
}

} // namespace

Demand demand_of(const OutputOptions& options) {
    if (options.folder.empty() && !options.exports.empty()) {
        throw UsageError("--export needs -o DIR to write into");
    }
    if (const TraceFilter checked(options.steps, options.window);
        !contains(options.exports, "trace") && !(options.steps.empty() && options.window.empty())) {
        throw UsageError("--steps and --window choose what --export trace holds; add that option");
    }
    Demand demand{.wants_detail = [options](std::string_view table) {
        return contains(options.exports, "sqlite") ||
               (table == "spans" && contains(options.exports, "trace")) ||
               (table == "timeline" && !options.folder.empty());
    }};
    std::ranges::copy_if(
        options.exports, std::back_inserter(demand.exports),
        [](const std::string& format) { return !contains(built_in_formats, format); });
    return demand;
}

void check_export_formats(const Names& wanted, const Names& offered) {
    std::set<std::string> known(offered.begin(), offered.end());
    known.insert(built_in_formats.begin(), built_in_formats.end());
    for (const std::string& format : wanted) {
        if (!known.contains(format)) {
            throw UsageError(unknown_name("export format", format, {known.begin(), known.end()}));
        }
    }
}

bool needs_only_summaries(std::string_view format) { return format == "csv"; }

std::unique_ptr<OutputFolder> open_output(const OutputOptions& options) {
    return options.folder.empty() ? nullptr : std::make_unique<OutputFolder>(options.folder);
}

ExitStatus deliver(const Report& report, const OutputOptions& options, OutputFolder* folder,
                   void (*summary)(const Report&, Screen&)) {
    if (folder != nullptr) {
        write_file(*folder, "report.json",
                   [&](const Sink& sink) { write_report_json(report, sink); });
        write_file(*folder, "report.html",
                   [&](const Sink& sink) { write_report_html(report, sink); });
        if (contains(options.exports, "csv")) {
            export_csv(report, *folder);
        }
        if (contains(options.exports, "sqlite")) {
            export_sqlite(report, folder->stage("report.db"));
        }
        if (contains(options.exports, "trace")) {
            export_trace(report, options, *folder);
        }
        export_plugin_files(report, options.exports, *folder);
        folder->publish();
    }
    if (options.json) {
        write_report_json(report, write_standard_output);
    } else {
        Screen screen(Terminal::on(STDOUT_FILENO));
        summary(report, screen);
        name_files(options, screen);
        write_standard_output(screen.text());
    }
    return status_of(report);
}

ExitStatus status_of(const Report& report) {
    if (report.complete) {
        return ExitStatus::complete;
    }
    Names troubles;
    const View runs = report.table("plugin_runs").view();
    for (std::size_t row = 0; row < runs.size; ++row) {
        if (report.text(runs.texts("status")[row]) == "failed") {
            const Int rank = runs.ints("rank")[row];
            troubles.push_back(fmt::format("plugin {} failed{}: {}",
                                           report.text(runs.texts("plugin")[row]),
                                           rank ? fmt::format(" on rank {}", *rank) : "",
                                           report.text(runs.texts("message")[row])));
        }
    }
    const View rows = report.table("diagnostics").view();
    for (std::size_t row = 0; row < rows.size; ++row) {
        if (report.text(rows.texts("severity")[row]) == "error") {
            const Int position = rows.ints("position")[row];
            const std::string_view file = report.text(rows.texts("file")[row]);
            troubles.push_back(fmt::format(
                "{}{}{}{} (count: {})", file,
                position ? fmt::format(", {} {}", report.text(rows.texts("unit")[row]), *position)
                         : "",
                file.empty() ? "" : ": ", report.text(rows.texts("message")[row]),
                rows.ints("count")[row].value_or(1)));
        }
    }
    constexpr std::size_t most_shown = 8;
    for (std::size_t i = 0; i < std::min(troubles.size(), most_shown); ++i) {
        log::error(printable(troubles[i]));
    }
    if (troubles.size() > most_shown) {
        log::error(fmt::format("and {} more: see the tables diagnostics and plugin_runs",
                               troubles.size() - most_shown));
    }
    return ExitStatus::incomplete;
}

} // namespace host
