// The stages from input folders to a report, for the commands to put together.
#pragma once

#include "cli/options.hpp"
#include "discovery/survey.hpp"
#include "merge/merger.hpp"
#include "report/report_json.hpp"

namespace host {

class Analysis {
public:
    // Finds the plugins and the captures. Throws UsageError if there is nothing to do.
    Analysis(const Options& options, const Names& inputs, const Demand& demand);

    const Supervisor& supervisor() const { return supervisor_; }
    const Plan& plan() const { return plan_; }
    const std::vector<Capture>& captures() const { return captures_; }
    // Rows of `diagnostics` and `plugin_runs` from before any capture was read.
    const Tables& job_wide() const { return job_wide_; }
    const std::shared_ptr<StringPool>& strings() const { return report_.strings; }

    // Runs the plugins on some captures, handing over each result as it comes.
    void run_captures(const std::vector<std::size_t>& numbers,
                      const std::function<void(std::size_t number, const Partial& result)>& done);

    // Runs everything. Call it once.
    Report run();

private:
    void check_plan(const std::vector<PluginFile>& files) const;
    [[noreturn]] void refuse_empty_input(const Survey& found) const;

    const Options& options_;
    RankFilter ranks_;
    Supervisor supervisor_;
    Report report_;
    Listing listing_;
    Plan plan_;
    std::vector<Capture> captures_;
    Tables job_wide_;
};

// After the captures are joined: runs the job plugins and adds their rows.
void run_job_plugins(const Plan& plan, Merger& merger, Report& report, Supervisor& supervisor);

// The report.json that `source` is or holds. Empty if it is raw input.
std::string stored_report(const std::string& source);

// An output folder or a report.json is read; anything else is analysed. With a filter, the report
// has the rows of at least the tables it admits, detail ones included if the input is raw.
Report open_report(const std::string& source, const Options& options,
                   const TableFilter& wanted = {});

} // namespace host
