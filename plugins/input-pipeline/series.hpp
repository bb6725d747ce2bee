#pragma once

#include <msprof/context.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

namespace input_pipeline {

using msprof::Float;
using msprof::Int;

// One quantity that MindData sampled at regular intervals.
struct Series {
    std::size_t first_sample = 0; // the number of the sample that gave values[0], from 0
    std::vector<double> values = {};

    // The values from that sample on.
    std::span<const double> from(std::size_t sample) const {
        const std::size_t skipped = sample - std::min(sample, first_sample);
        return std::span(values).subspan(std::min(skipped, values.size()));
    }
};

inline Float mean_of(std::span<const double> values) {
    if (values.empty()) {
        return std::nullopt;
    }
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

} // namespace input_pipeline
