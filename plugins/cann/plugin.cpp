// Reads the device's tasks, the steps and the run's settings from a CANN export.
#include "run_info.hpp"
#include "summaries.hpp"

#include <cann/discovery.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace cann;

struct Cann {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads tasks, steps and parallel groups from CANN exports",
                .looks_for =
                    "kernel_details.csv, op_summary*.csv, ascend_*_profiler*.db, msprof_*.db, "
                    "trace_view.json or msprof_*.json, as in *_ascend_pt, *_ascend_ms and PROF_* "
                    "folders",
                .needs = {Need{task_links.name()}.optional(),
                          Need{tables::recorded_collectives.name()}.optional()},
                .provides = {tables::spans, tables::steps, tables::run_info, group_table,
                             stored_types, recorded_steps},
                .derive = Derive::summaries};
    }

    static void discover(Discovery& discovery) {
        claim_exports(discovery,
                      {.kinds = {Kind::tasks, Kind::database, Kind::timeline, Kind::timeline_part,
                                 Kind::task_times, Kind::op_statistic, Kind::step_summary,
                                 Kind::iteration_table, Kind::iteration_timeline, Kind::analysis},
                       .companions = {Kind::profiler_info, Kind::metadata, Kind::device_info},
                       .explains_raw_folders = true});
    }

    static void run(Capture& capture) {
        Export files(capture);
        const Metadata metadata = read_metadata(files);
        const Groups groups(files, metadata);
        const TaskFacts tasks = add_spans(files, groups);
        add_steps(files, tasks);
        add_stored_types(files);
        groups.add_rows(capture);
        add_run_info(files, metadata, tasks.source);
    }
};

} // namespace

MSPROF_PLUGIN(Cann)
