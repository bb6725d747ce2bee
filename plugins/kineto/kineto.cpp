// Reads the traces that PyTorch's profiler writes.
#include "decoder.hpp"
#include "discovery.hpp"
#include "header.hpp"
#include "work.hpp"

#include <chrome_trace/parser.hpp>
#include <msprof/plugin.hpp>

#include <map>

namespace kineto {
namespace {

namespace tables = msprof::tables;

constexpr msprof::Option<bool> host_operators{
    "host_operators", "false",
    "list each operator's own host time in `operators` even if the trace has device work"};

// The device with the most work, or failing any the most memory events.
Int main_device(const msprof::Capture& capture, const Trace& trace) {
    std::vector<std::int64_t> by_queue;
    trace.device.for_each([&](const DeviceEvent& event) {
        by_queue.resize(std::max(by_queue.size(), msprof::index_of(event.queue) + 1));
        ++by_queue[msprof::index_of(event.queue)];
    });
    std::map<Int, std::int64_t> events;
    for (msprof_text queue = 0; queue < by_queue.size(); ++queue) {
        if (by_queue[queue] != 0) {
            std::string_view text = capture.text(Text{queue});
            const std::string_view device = msprof::take_first(text, queue_separator);
            events[figure(msprof::parse_integer(device))] += by_queue[queue];
        }
    }
    if (events.size() > 1) {
        capture.note(capture.files().front(),
                     "the trace covers several devices: time counts as busy if any of them is, and "
                     "memory is that of the one with the most events");
    }
    if (events.empty()) {
        trace.memory.for_each([&](const MemoryEvent& event) { ++events[figure(event.device)]; });
    }
    const auto most =
        std::max_element(events.begin(), events.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    return most == events.end() ? Int() : most->first;
}

// Returns how many events became samples.
std::int64_t write_memory(msprof::Capture& capture, SortedRuns<MemoryEvent>& events, Int device,
                          std::int64_t base_ns) {
    auto& samples = capture.rows(tables::memory_samples);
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
    if (without_total != 0) {
        capture.note(capture.files().front(),
                     "memory events have no totals, so memory allocated before the recording began "
                     "is not counted",
                     without_total);
    }
    return used;
}

void write_counters(const msprof::Capture& capture, const Trace& trace,
                    std::int64_t memory_events) {
    const Counts& counts = trace.counts;
    const auto device_events = static_cast<std::int64_t>(trace.device.size());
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
                .options = {host_operators}};
    }

    static void discover(msprof::Discovery& discovery) { claim_traces(discovery); }

    static void run(msprof::Capture& capture) {
        std::string envelope;
        Trace trace = read_events(capture, capture.files().front(), envelope);
        chrome_trace::Parser parser;
        const chrome_trace::Value document = parser.document(envelope);
        if (document.is_object() && !document.is_whole_object()) {
            capture.error(capture.files().front(),
                          "the trace is cut off or damaged outside its events, where the rank and "
                          "the base time are recorded");
        }
        const Header header(document);
        const std::int64_t base_ns = header.base_ns();
        const Int device = main_device(capture, trace);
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
        write_counters(capture, trace, write_memory(capture, trace.memory, device, base_ns));
        write_work(capture, trace,
                   {base_ns, device, !has_device_work || capture.option(host_operators)});
    }
};

} // namespace
} // namespace kineto

MSPROF_PLUGIN(kineto::Kineto)
