// Ties device work to its launch, operator and step, in two sweeps that write `spans` and
// `operator_runs` in order of start. Each uses up its events.
#pragma once

#include "id_table.hpp"
#include "trace.hpp"

#include <msprof/phases.hpp>

#include <deque>

namespace kineto {

// One execution of a framework operator that launched device work.
struct Execution {
    Text name;
    std::int64_t device_ns = absent;
};

// Where on the host a piece of device work came from.
struct Origin {
    std::int64_t start_ns = absent;
    Text queue = Text::null;
    std::uint32_t execution = 0; // counted from 1
};

// What the sweep over the host leaves for the sweep over the device.
struct Origins {
    IdTable<Origin> launches;  // by correlation
    IdTable<Origin> operators; // by external id
    std::deque<Execution> executions;
};

// A blank origin for each value that one id takes in the device's events.
IdTable<Origin> origins_by(std::int64_t DeviceEvent::* id, const Trace& trace);

// With `own_times`, each operator's own time on the host is a run too.
void write_host_work(msprof::Capture& capture, Trace& trace, std::int64_t base_ns, bool own_times,
                     Origins& origins);

// Work on another device than `device` is passed over if that has a capture of its own, and is
// otherwise of kind `other`.
void write_device_work(msprof::Capture& capture, Trace& trace, std::int64_t base_ns, Int device,
                       Origins& origins);

} // namespace kineto
