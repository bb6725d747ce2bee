// A span, the one thing a reader must produce to get every analysis, view and export.
#pragma once

#include <msprof/table.hpp>
#include <msprof/text.hpp>

namespace msprof {

// Give the first six fields, and any of the rest that the capture records.
struct Span {
    Text name = Text::null;
    // The operator type. On communication, one of all_reduce, all_gather, reduce_scatter,
    // all_to_all, broadcast, reduce, send, receive, send_receive, barrier or collective (unknown).
    // On the host, analyses know "synchronize" (waits for the device), "input" (fetches a batch)
    // and "step" (marks a whole step).
    Text type = Text::null;
    Text kind = kind::compute;
    // A device queue, named "stream N" if it has a number, or a host thread.
    Text lane = Text::null;
    std::int64_t start_ns = 0;
    std::int64_t duration_ns = 0;
    // The column `operator`: what launched this, if that is not the span's own name.
    Text operator_name = Text::null;
    // The step that launched it. Without it, a span belongs to the steps it overlaps in time.
    Int step = std::nullopt;
    // Equal on a host call and on the device work it launched.
    Int correlation = std::nullopt;
    // What a copy moved, or the size of a collective's whole buffer.
    Int bytes = std::nullopt;
    // The communication group, under a name that is the same on all its ranks.
    Text group = Text::null;
    Int group_size = std::nullopt;
    // The operation's recorded number in its group, the same on all its ranks.
    Int sequence = std::nullopt;
    // The sort of core it ran on. Analyses know "cpu": a general-purpose core on the device.
    Text core = Text::null;
    // Launch dimensions, such as "256,1,1".
    Text block = Text::null;
    Text grid = Text::null;
};

// The `type` of a communication span, from a name such as "ncclKernel_AllReduce" or "Send-op4".
inline std::string_view communication_type(std::string_view name) {
    std::string folded = lower_case(name);
    std::erase(folded, '_');
    // The first match counts.
    for (const auto& [word, type] : std::initializer_list<std::array<std::string_view, 2>>{
             {"barrier", "barrier"},
             {"reducescatter", "reduce_scatter"},
             {"allreduce", "all_reduce"},
             {"allgather", "all_gather"},
             {"alltoall", "all_to_all"},
             {"broadcast", "broadcast"},
             {"sendrec", "send_receive"},
             {"neighborexchange", "send_receive"},
             {"send", "send"},
             {"receive", "receive"},
             {"recv", "receive"},
             {"reduce", "reduce"}}) {
        if (folded.find(word) != std::string::npos) {
            return type;
        }
    }
    return "collective";
}

} // namespace msprof
