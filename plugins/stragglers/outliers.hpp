// Tells a rank that is slower than its peers from one that only seems so through noise.
#pragma once

#include <cstdint>
#include <vector>

namespace cluster {

// One rank's time for something in one period.
struct Sample {
    std::int64_t period = 0;
    std::size_t member = 0;
    double value = 0;
};

// Figures are per period.
struct Excess {
    std::int64_t periods = 0; // in which it had a peer
    std::int64_t periods_over = 0;
    double typical = 0; // the median of its peers
    double amount = 0;  // above that, with its single best and worst periods reined in
    bool beyond_noise = false;
};

// Noise is taken to have a standard deviation of `relative` times a value, and `absolute` on top,
// unless the samples show that there is more.
struct AssumedNoise {
    double relative = 0;
    double absolute = 0;
};

// One result per member.
std::vector<Excess> find_excess(std::vector<Sample> samples, std::size_t members,
                                AssumedNoise assumed);

} // namespace cluster
