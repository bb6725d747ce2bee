// A rule looks at the facts and gives a finding or stays silent.
#pragma once

#include "facts.hpp"
#include "tally.hpp"

namespace advice {

struct Finding {
    const char* rule;
    const char* evidence_table;
    // The most by which the basis would shrink if the cause went away; unknown if it costs no time.
    msprof::Int recoverable;
    std::string summary;
    std::string evidence;
    std::string advice;
};

using Verdict = std::optional<Finding>;

// Time in which the device only communicates or copies.
Verdict exposed_communication(const Facts& facts);
Verdict small_collectives(const Facts& facts);
Verdict slow_copies(const Facts& facts);

// Time in which it waits.
Verdict host_bound(const Facts& facts);
Verdict synchronization(const Facts& facts);
Verdict input_starved(const Facts& facts);
Verdict step_interval(const Facts& facts);
Verdict idle_device(const Facts& facts);
Verdict outlier_steps(const Facts& facts);

// How well it computes.
Verdict tiny_kernels(const Facts& facts);
Verdict cpu_fallback(const Facts& facts);
Verdict conversions(const Facts& facts);
Verdict limiting_pipe(const Facts& facts);
Verdict memory_pressure(const Facts& facts);

} // namespace advice
