// Decides whether the input pipeline keeps up, and which stage is to blame if it does not.
#pragma once

#include "queues.hpp"
#include "stages.hpp"

namespace input_pipeline {

struct Thresholds {
    double host_empty_share;
    double device_empty_share;
    double low_fill_share;
    double busy_share;
    std::int64_t min_samples;
};

struct Observations {
    const std::vector<Stage>& stages;
    const Queue& host;
    const Queue& device;
    Float host_busy_share;
};

struct Verdict {
    const char* severity;
    std::string summary;
    std::string advice = {};
    Int recoverable_ns = std::nullopt;
    const char* evidence_table = "input_queues";
    std::string evidence = {};
};

Verdict judge(const Observations& seen, const Thresholds& thresholds);

} // namespace input_pipeline
