// CPU and memory use during the run, from minddata_cpu_utilization_N.json.
#pragma once

#include "series.hpp"

namespace input_pipeline {

struct Resource {
    std::string_view scope; // "host", "process" or "stage"
    Int stage;
    std::string_view metric;
    Series series;
};

struct Resources {
    Int cores;
    Int sampling_interval_ns;
    std::vector<std::int64_t> stamps_ms; // of the samples, on the host's monotonic clock
    std::vector<Resource> measured;      // none is empty

    // Set by match_batches: for each sample, how many batches had been taken.
    std::vector<std::int64_t> batches;
    std::size_t first_working_sample = 0;

    void match_batches(std::vector<std::int64_t> batch_stamps_ms);

    // Samples from before the first batch show start-up, so they count only if there are no others.
    std::span<const double> while_working(const Series& series) const {
        const auto values = series.from(first_working_sample);
        return values.empty() ? series.values : values;
    }

    Float host_busy_share() const;
};

Resources read_resources(const msprof::Context& context, const msprof::File& file);

} // namespace input_pipeline
