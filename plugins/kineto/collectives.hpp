// What a trace says about a collective: on its kernel, or on the host calls around its launch.
#pragma once

#include <chrome_trace/parser.hpp>

#include <vector>

namespace kineto {

// Any field may be unknown.
struct Collective {
    msprof::Text type = msprof::Text::null;
    msprof::Text group = msprof::Text::null;
    msprof::Text ranks = msprof::Text::null; // as written: "[0, 1]"
    msprof::Int group_size;
    msprof::Int bytes;
    msprof::Int sequence;

    // Takes from `other` what is still unknown.
    void complete(const Collective& other);
};

struct CollectiveCall {
    msprof::Text queue;
    std::int64_t start_ns;
    std::int64_t end_ns;
    bool inferred; // from the call's name and shapes, which yield to recorded parameters
    Collective collective;
};

// The canonical type that a kernel's, operator's or annotation's name stands for; empty if none.
std::string_view collective_type(std::string_view name);

// From the parameters that kernels and record_param_comms have carried since 2024.
Collective recorded_collective(const msprof::Context& context, chrome_trace::Event& event);

// From a range such as "nccl:all_reduce" or "c10d::allreduce_".
Collective inferred_collective(const msprof::Context& context, chrome_trace::Event& event,
                               std::string_view name);

class CollectiveCalls {
public:
    explicit CollectiveCalls(std::vector<CollectiveCall> calls);

    // Completes `collective` from the calls that a host thread was in at that time.
    void describe(msprof::Text queue, std::int64_t time_ns, Collective& collective) const;

private:
    std::vector<CollectiveCall> calls_;
};

} // namespace kineto
