// Turning partial results, in whatever order they come, into one report.
#pragma once

#include "discovery/capture.hpp"
#include "graph/plan.hpp"
#include "merge/rank_filter.hpp"
#include "report/report.hpp"

namespace host {

class Merger {
public:
    // The report's strings must be those in which `job_wide` rows are interned.
    Merger(const Plan& plan, RankFilter ranks, Report& report);

    // Rows of `diagnostics` or `plugin_runs` that concern no one capture.
    void add_job_wide(const Tables& tables);

    // `number` breaks ties in the order of captures. Throws, changing nothing, if `result` is
    // damaged.
    void add_capture(const Capture& capture, std::size_t number, const Partial& result);

    // After the last capture: numbers them and fills the report, ready for the job plugins.
    void join_captures();

    const Plugins& succeeded() const { return succeeded_; }
    void add_job(const Partial& result);

private:
    struct Assembled {
        Identity identity = {};
        Int origin_ns = std::nullopt;
        Tables tables = {};
        std::vector<Frame> stored = {};
        Plugins succeeded = {};
        std::size_t number = 0;
    };

    Assembled assemble(const Partial& result) const;
    void take_frames(const Manifest& plugin, const Partial& result, Assembled& into) const;
    void put_in_order(Tables& tables) const;
    void settle(const TableNames& unsorted);

    const Plan& plan_;
    RankFilter ranks_;
    Report& report_;
    std::vector<Assembled> captures_;
    Plugins succeeded_;
};

// A row of `plugin_runs`.
void add_run(Table& runs, StringPool& strings, std::string_view plugin, std::string_view version,
             const Outcome& outcome);

} // namespace host
