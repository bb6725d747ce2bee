// Everything that is made from a report: the summary, the files of -o, and the exports.
#pragma once

#include "base/errors.hpp"
#include "cli/options.hpp"
#include "graph/plan.hpp"
#include "report/output_folder.hpp"
#include "terminal/summary.hpp"

namespace host {

// What the workers must keep for these outputs. Throws UsageError if the options do not fit
// together.
Demand demand_of(const OutputOptions& options);

// Throws UsageError unless each format that is not built in is among those that plugins offer.
void check_export_formats(const Names& wanted, const Names& offered);

// Whether an export can be made from the tables of report.json alone.
bool needs_only_summaries(std::string_view format);

// Null without -o. Opened before the work starts, so that a folder that cannot be written shows
// early.
std::unique_ptr<OutputFolder> open_output(const OutputOptions& options);

// Writes the files, then prints the JSON or what `summary` makes of the report.
ExitStatus deliver(const Report& report, const OutputOptions& options, OutputFolder* folder,
                   void (*summary)(const Report&, Screen&) = summarise);

// The exit status for a report. For an incomplete one, also says on standard error what went wrong.
ExitStatus status_of(const Report& report);

} // namespace host
