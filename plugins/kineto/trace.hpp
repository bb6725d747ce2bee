// What is kept of a trace's events. An operator, its launch and its kernel can lie gigabytes apart
// in the file, so all of them are held until it ends: keep these records small.
#pragma once

#include "collectives.hpp"
#include "sorted_runs.hpp"

#include <msprof/table.hpp>

#include <tuple>

namespace kineto {

using msprof::Int;
using msprof::Text;

inline constexpr std::int64_t absent = MSPROF_NULL_INT;
// Times stay within this bound either side of zero, so that two can be added.
inline constexpr std::int64_t time_limit = std::int64_t{1} << 62;
// Durations and every other figure stay below this bound.
inline constexpr std::int64_t figure_limit = std::int64_t{1} << 53;

inline Int known(std::int64_t value) { return msprof::Storage<std::int64_t>::load(value); }
[[gnu::always_inline]] inline Int figure(Int value) {
    return value >= 0 && value < figure_limit ? value : Int();
}

// Of host ranges that coincide, the one whose category comes first encloses the others.
enum class Category : std::uint8_t {
    step,
    annotation,
    framework_operator,
    runtime_call,
    kernel,
    memcpy,
    memset,
    python_frame,
    other
};

// A queue of events is the text "OWNER\tNUMBER": a process and thread, or a device and stream.
inline constexpr char queue_separator = '\t';

struct HostEvent {
    std::int64_t start_ns;
    std::int64_t duration_ns : 56;
    Category category : 8;
    std::int64_t id; // a runtime call's correlation, or an operator's external id
    Text name;
    Text queue;

    // Whatever encloses another comes before it.
    bool operator<(const HostEvent& other) const {
        const auto key = [](const HostEvent& event) {
            return std::tuple(event.start_ns, -std::int64_t{event.duration_ns},
                              Category{event.category}, event.id);
        };
        return key(*this) < key(other);
    }
};

struct DeviceEvent {
    std::int64_t start_ns;
    std::int64_t duration_ns : 56;
    Category category : 8;
    std::int64_t correlation = absent;
    std::int64_t external_id = absent;
    // The bytes of a copy or memset. For a kernel, its place in Trace::kernel_collectives.
    std::int64_t detail = absent;
    Text name = Text::null;
    Text queue = Text::null;
    Text block = Text::null;
    Text grid = Text::null;

    bool operator<(const DeviceEvent& other) const { return start_ns < other.start_ns; }
};

struct MemoryEvent {
    std::int64_t start_ns;
    std::int64_t bytes; // in use, or the change where the profiler recorded no total
    std::int64_t reserved_bytes;
    std::int32_t device;
    bool is_total;

    bool operator<(const MemoryEvent& other) const { return start_ns < other.start_ns; }
};

struct Step {
    std::int64_t start_ns;
    std::int64_t end_ns;
    std::int64_t number;

    auto operator<=>(const Step&) const = default;
};

struct Counts {
    std::int64_t events = 0;
    std::int64_t lost = 0;
    std::int64_t python_frames = 0;
    std::int64_t runtime_calls = 0;
};

struct Trace {
    SortedRuns<HostEvent> host;
    SortedRuns<DeviceEvent> device;
    SortedRuns<MemoryEvent> memory;
    std::vector<Step> steps;
    std::vector<Collective> kernel_collectives;
    std::vector<CollectiveCall> collective_calls;
    Counts counts;
};

} // namespace kineto
