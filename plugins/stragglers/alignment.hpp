// Finds which operations of two ranks are the same collectives.
//
// A collective ends on all its ranks at nearly one moment. So the right shift between two clocks is
// the one under which the ends coincide, wherever each trace starts or stops and whatever it lacks.
#pragma once

#include "recording.hpp"

namespace cluster {

using Operations = std::span<const Operation>;

inline constexpr std::uint32_t unmatched = UINT32_MAX;

// What is known beforehand. A shift takes the other rank's times to the reference's.
struct Expectation {
    Int shift;                // if both clocks were right
    Int max_error;            // of that shift; unknown if the clocks may be unrelated
    bool settled = false;     // the shift comes from other collectives, so no other is tried
    bool same_group = false;  // both ranks are certain to take part in every operation
    std::int64_t tolerance{}; // how far apart the ends of one collective may be
};

struct Alignment {
    std::int64_t shift = 0;
    // For each operation of the other rank, its place in the reference, or `unmatched`.
    std::vector<std::uint32_t> places;
};

// Whether two ranks' records can be of one operation.
bool can_meet(const Operation& a, const Operation& b);

// Empty if the two did not take part in the same collectives. Each needs an operation.
std::optional<Alignment> align(Operations reference, Operations other, const Expectation& expected);

} // namespace cluster
