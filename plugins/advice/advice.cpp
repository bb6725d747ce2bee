// Runs every rule on one capture's tables.
#include "rules.hpp"

#include <analysis/severity.hpp>

namespace {

using namespace msprof;
using namespace advice;

constexpr std::array rules{exposed_communication, small_collectives, slow_copies,   host_bound,
                           synchronization,       input_starved,     step_interval, idle_device,
                           outlier_steps,         tiny_kernels,      cpu_fallback,  conversions,
                           limiting_pipe,         memory_pressure};

struct Advice {
    static About about() {
        About about{.version = "0.1.0",
                    .summary = "Says what to fix first, ranked by the time it could recover",
                    .provides = {tables::findings},
                    .options = {option::all.begin(), option::all.end()}};
        for (const char* table : {"breakdown", "recorded_breakdown", "idle_causes", "idle_gaps",
                                  "launches", "steps", "input_waits", "input_queues", "kernels",
                                  "operator_types", "pipe_use", "communication", "memory_peaks"}) {
            about.needs.push_back(Need{table}.optional());
        }
        return about;
    }

    static void run(Capture& capture) {
        const Facts facts(capture);
        for (const auto rule : rules) {
            if (const Verdict found = rule(facts)) {
                const std::string_view severity =
                    found->recoverable ? analysis::severity(*found->recoverable, facts.basis)
                                       : "medium";
                capture.rows(tables::findings)
                    .add(found->rule, severity, found->summary, found->evidence, found->advice,
                         found->recoverable, found->evidence_table);
            }
        }
    }
};

} // namespace

MSPROF_PLUGIN(Advice)
