// Divides the ranks' time into periods that can be compared: steps, wherever there are any.
#pragma once

#include "recording.hpp"

namespace cluster {

enum class Source : std::uint8_t {
    breakdown,   // a step's device time, measured or from the vendor's summary
    collectives, // stretches between matched collectives
    step_trace   // a step's phases: its tail counts as communication, its interval as idle
};

struct Periods {
    Source source = Source::breakdown;
    std::vector<std::vector<Period>> of_member; // each in order, and possibly empty
};

// From the best source that covers the most members. Sources are never mixed.
Periods periods_of(const Members& job);

} // namespace cluster
