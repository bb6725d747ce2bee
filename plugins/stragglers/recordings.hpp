// Gathers a Recording per capture from the merged tables.
#pragma once

#include "recording.hpp"

#include <msprof/phases.hpp>

#include <map>

namespace cluster {

class Recordings {
public:
    explicit Recordings(const msprof::Job& job);

    // A batch of `collectives`.
    void consume(const msprof::Job& job, const msprof::Batch& batch);

    // Adds the other tables. The result is indexed by capture.
    std::vector<Recording> finish(const msprof::Job& job);

private:
    Flow flow_of(msprof::Text type) const;
    void mark(std::int64_t end, Int exposed, Int compute, Int input);
    void close_capture();

    std::array<msprof::Text, 3> pairwise_types_;
    std::vector<Recording> recordings_;

    // The capture whose rows are arriving.
    struct Open {
        Recording recording;
        std::map<std::pair<msprof::Text, bool>, std::size_t> series;
        Int first_end;
        Float first_input;
        double later_input = 0;
    };
    std::optional<Open> open_;
};

} // namespace cluster
