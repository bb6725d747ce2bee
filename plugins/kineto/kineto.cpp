// Reads the traces that PyTorch's profiler writes.
#include "decoder.hpp"
#include "devices.hpp"
#include "discovery.hpp"
#include "header.hpp"
#include "work.hpp"

#include <msprof/plugin.hpp>

namespace kineto {
namespace {

namespace tables = msprof::tables;

constexpr msprof::Option<bool> host_operators{
    "host_operators", "false",
    "list each operator's own host time in `operators` even if the trace has device work"};
constexpr msprof::Option<bool> search_devices{
    "search_devices", "false",
    "search every trace for further GPUs, even if its job has a process for each GPU"};

using EventCounts = std::map<Int, std::int64_t>; // by device

// The device with the most work, or failing any the most memory events.
Int main_device(const Trace& trace, EventCounts events) {
    if (events.empty()) {
        trace.memory.for_each([&](const MemoryEvent& event) { ++events[figure(event.device)]; });
    }
    const auto most = std::ranges::max_element(events, {}, &EventCounts::value_type::second);
    return most == events.end() ? Int() : most->first;
}

// Returns how many of the device events become spans.
std::int64_t account_for_devices(const msprof::Capture& capture, const EventCounts& work, Int own) {
    std::int64_t used = 0;
    for (const auto& [device, count] : work) {
        const Owner owner = owner_of(device, own, capture);
        used += owner == Owner::another_capture ? 0 : count;
        if (owner == Owner::nobody && work.size() > most_devices) {
            capture.error(capture.files().front(),
                          "refused: past the limit of 64 devices, only the busiest is read", count);
        } else if (owner == Owner::nobody) {
            capture.warn(capture.files().front(),
                         "work on other devices is in no figure of this capture; "
                         "--set kineto.search_devices=true gives each device its own",
                         count);
        }
    }
    return used;
}

// Returns how many events became samples.
std::int64_t write_memory(const msprof::Capture& capture, SortedRuns<MemoryEvent>& events,
                          Int device, std::int64_t base_ns) {
    msprof::Rows samples(capture, tables::memory_samples);
    samples.flush_when_full();
    std::int64_t used = 0;
    std::int64_t without_total = 0;
    std::int64_t in_use = 0;
    events.drain([&](const MemoryEvent& event) {
        if (device && event.device != *device) {
            return;
        }
        // Freeing what was allocated before the recording must not take the count below zero.
        in_use = std::clamp<std::int64_t>(event.bytes + (event.is_total ? 0 : in_use), 0,
                                          figure_limit - 1);
        samples.add(base_ns + event.start_ns, in_use, event.reserved_bytes);
        ++used;
        without_total += event.is_total ? 0 : 1;
    });
    samples.flush();
    if (without_total != 0) {
        capture.note(capture.files().front(),
                     "memory events have no totals, so memory allocated before the recording began "
                     "is not counted",
                     without_total);
    }
    return used;
}

void write_counters(const msprof::Capture& capture, const Trace& trace, std::int64_t device_events,
                    std::int64_t memory_events) {
    const Counts& counts = trace.counts;
    const auto used = device_events + static_cast<std::int64_t>(trace.host.size()) + memory_events;
    capture.count("events", counts.events);
    capture.count("used_events", used);
    capture.count("ignored_events", counts.events - used - counts.lost);
    capture.count("lost_events", counts.lost);
    capture.count("device_events", device_events);
    capture.count("python_frames", counts.python_frames);
}

struct Kineto {
    static msprof::About about() {
        return {.version = "0.1.0",
                .summary = "kernels, operators, steps, collectives and memory from PyTorch traces",
                .looks_for = "PyTorch profiler traces (JSON with traceEvents, plain or gzipped)",
                .provides = {tables::spans, tables::operator_runs, tables::steps, tables::groups,
                             tables::memory_samples, tables::run_info},
                .derive = msprof::Derive::kernels,
                .options = {host_operators, search_devices}};
    }

    static void discover(msprof::Discovery& discovery) {
        claim_traces(discovery, discovery.option(search_devices));
    }

    static void run(msprof::Capture& capture) {
        std::string envelope;
        Trace trace = read_events(capture, capture.files().front(), envelope);
        const Header header(envelope);
        if (!header.is_whole() && !envelope.empty() && !header.document().is_array()) {
            capture.error(capture.files().front(),
                          "the trace is cut off or damaged outside its events, where the rank and "
                          "the base time are recorded");
        }
        const std::int64_t base_ns = header.base_ns();
        const EventCounts work = work_by_device(capture, trace);
        const Int device = capture.device() ? capture.device() : main_device(trace, work);
        const bool has_device_work = trace.device.size() != 0;
        if (has_device_work || device || trace.counts.runtime_calls != 0) {
            capture.identify(header.rank(), device, "gpu");
        } else {
            capture.identify(header.rank(), std::nullopt, trace.host.size() != 0 ? "cpu" : nullptr);
        }
        header.write_run_info(capture, device);
        header.write_groups(capture, trace);
        for (const Step& step : trace.steps) {
            capture.rows(tables::steps)
                .add(step.number, base_ns + step.start_ns, step.end_ns - step.start_ns,
                     std::nullopt, std::nullopt, std::nullopt);
        }
        Origins origins;
        std::int64_t memory_events = 0;
        capture.parallel(3, [&](std::size_t task) {
            if (task == 0) {
                memory_events = write_memory(capture, trace.memory, device, base_ns);
            } else if (task == 1) {
                origins.launches = origins_by(&DeviceEvent::correlation, trace);
            } else {
                origins.operators = origins_by(&DeviceEvent::external_id, trace);
            }
        });
        write_counters(capture, trace, account_for_devices(capture, work, device), memory_events);
        write_host_work(capture, trace, base_ns, !has_device_work || capture.option(host_operators),
                        origins);
        write_device_work(capture, trace, base_ns, device, origins);
    }
};

} // namespace
} // namespace kineto

MSPROF_PLUGIN(kineto::Kineto)
