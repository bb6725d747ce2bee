// Running plugins as a flow graph of their needs and provides.
#pragma once

#include "discovery/capture.hpp"
#include "graph/context.hpp"
#include "graph/plan.hpp"

namespace host {

class Report;

// All the work on one capture, or on the job.
struct Assignment {
    const Plan& plan;
    Plugins plugins;
    const Capture* capture = nullptr;
    const Report* report = nullptr; // for the job
};

// Runs the assignment's plugins that are named in `here`. The others have left their results in
// `earlier`, or will run later from what is written to `out`.
void run_graph(const Assignment& assignment, const Names& here, const Partial& earlier,
               const Surroundings& surroundings, PartialWriter& out);

} // namespace host
