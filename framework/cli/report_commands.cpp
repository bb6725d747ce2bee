#include "cli/analysis.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"

namespace host {

ExitStatus analyse_command(const Options& options) {
    Analysis analysis(options, options.inputs, demand_of(options.output));
    const auto folder = open_output(options.output);
    return deliver(analysis.run(), options.output, folder.get());
}

ExitStatus query_command(const Options& options) {
    const Query& query = options.query;
    if (query.table.empty() && query.sql.empty()) {
        throw UsageError("give a TABLE or --sql; see msprof-host query --help");
    }
    const Report report = open_report(options.inputs.at(0), options, [&](std::string_view table) {
        return query.mentions(table);
    });
    run_query(report, query, write_standard_output);
    return status_of(report);
}

} // namespace host
