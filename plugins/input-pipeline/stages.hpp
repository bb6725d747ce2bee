// The tree of MindData operators, from pipeline_profiling_N.json or the CSV made from it.
#pragma once

#include "series.hpp"

namespace input_pipeline {

struct Stage {
    std::int64_t id = 0;
    std::string type;
    Int parent; // the stage that it feeds
    Int workers;
    bool has_queue = false;
    Int capacity;
    Series fills;           // of its output queue
    Float stored_mean_fill; // for a CSV without the samples

    Float mean_fill() const {
        return fills.values.empty() ? stored_mean_fill : mean_of(fills.values);
    }
    Float share() const {
        const Float mean = mean_fill();
        return mean && capacity > 0 ? Float(*mean / static_cast<double>(*capacity)) : std::nullopt;
    }
};

struct Pipeline {
    std::vector<Stage> stages; // by id, each once
    Int sampling_interval_ns;
};

Pipeline read_pipeline_json(const msprof::Context& context, const msprof::File& file);
Pipeline read_pipeline_csv(const msprof::Context& context, const msprof::File& file);

} // namespace input_pipeline
