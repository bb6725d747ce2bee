// Measures each rank against the others of its stage.
#pragma once

#include "outliers.hpp"
#include "periods.hpp"

#include <numeric>

namespace cluster {

// A member of a job, with its periods.
struct Rank {
    Recording* recording;
    std::span<const Period> periods;
    Excess own; // all its time but exposed communication
    Excess compute;
    Excess interval;
    double input = 0;       // more time fetching batches than its peers
    double caused_wait = 0; // judging by the periods alone
    std::string_view cause;

    double sum(double Period::* part) const {
        return std::accumulate(
            periods.begin(), periods.end(), 0.0,
            [&](double sum, const Period& period) { return sum + period.*part; });
    }
    double mean(double Period::* part) const {
        return sum(part) / static_cast<double>(periods.size());
    }
};

// The ranks of one stage that have periods.
using Peers = std::vector<Rank*>;

template <class Value> double median_of(const Peers& peers, Value value) {
    std::vector<double> values;
    values.reserve(peers.size());
    for (const Rank* rank : peers) {
        values.push_back(value(*rank));
    }
    return median(std::move(values));
}

// Fills in each rank's figures. `noise` is the least that a device's pace varies between periods.
void compare(const Peers& peers, Source source, double noise);

} // namespace cluster
