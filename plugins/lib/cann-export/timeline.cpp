#include <cann/timeline.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

namespace cann {
namespace {

using Event = TimelineEvents::Event;
using Flow = TimelineEvents::Flow;

// Exports of different iterations repeat what happened outside them.
void drop_repeats(std::vector<Event>& events) {
    using Key = std::tuple<std::int64_t, std::int64_t, std::int64_t, std::int64_t, Text>;
    boost::unordered_flat_set<Key> seen;
    std::erase_if(events, [&](const Event& event) {
        return !seen.insert({event.start_ns, event.duration_ns, event.process, event.thread,
                             event.name})
                    .second;
    });
}

Int unless_negative(std::int64_t value) { return value < 0 ? std::nullopt : Int(value); }

HostEvent to_host_event(const Event& event) {
    return {event.name,     event.detail,      event.thread,
            event.start_ns, event.duration_ns, unless_negative(event.connection)};
}

} // namespace

Timeline::Timeline(Export& files, bool with_host) : files_(files) {
    const Capture& capture = files.capture();
    const auto paths =
        files.files(files.has(Kind::timeline) ? Kind::timeline : Kind::timeline_part);
    events_ = gather_events(capture, paths, with_host);
    if (paths.size() > 1 && !parse_file_name(paths.front().name)->numbers.empty()) {
        drop_repeats(events_.tasks);
        drop_repeats(events_.others);
    }
    std::ranges::stable_sort(events_.flows, {}, &Flow::task_start_ns);
    for (const auto& [of, process, thread, text] : events_.labels) {
        if (of == TimelineEvents::Label::Of::process) {
            process_names_.emplace(process, capture.text(text));
        } else if (of == TimelineEvents::Label::Of::thread) {
            thread_names_.emplace(std::pair(process, thread), capture.text(text));
        }
    }
    if (!paths.empty()) {
        find_foreign_processes(paths.front());
    }
}

// Each device has its own processes. Their label gives the device, or else the low bits of their
// id.
void Timeline::find_foreign_processes(const File& file) {
    const Capture& capture = files_.capture();
    std::map<std::int64_t, std::int64_t> devices;
    for (const auto& [of, process, thread, text] : events_.labels) {
        const std::string_view label = capture.text(text);
        if (of == TimelineEvents::Label::Of::device && label.starts_with("NPU")) {
            devices[process] = parse_digits(label.substr(std::min<std::size_t>(4, label.size())))
                                   .value_or(process & 31);
        }
    }
    std::set<std::int64_t> with_tasks;
    for (const auto& [process, device] : devices) {
        const auto name = process_names_.find(process);
        if (name != process_names_.end() && name->second == "Ascend Hardware") {
            with_tasks.insert(device);
        }
    }
    if (with_tasks.size() < 2) {
        return;
    }
    const std::int64_t own = capture.device().value_or(*with_tasks.begin());
    for (const auto& [process, device] : devices) {
        if (device != own) {
            foreign_processes_.insert(process);
        }
    }
    if (!files_.is_shared()) {
        capture.error(file, unexpected_device);
    }
}

std::string_view Timeline::process_name(const Event& event) const {
    const auto found = process_names_.find(event.process);
    return found == process_names_.end() ? std::string_view() : found->second;
}

bool Timeline::is_communication(const Event& event) const {
    const std::string_view process = process_name(event);
    if (!process.empty() && process != "HCCL" && process != "Communication") {
        return false;
    }
    const auto thread = thread_names_.find({event.process, event.thread});
    return thread == thread_names_.end()
               ? files_.capture().text(event.name).starts_with("hcom_")
               : thread->second.find("Communication") != std::string_view::npos;
}

const Flow* Timeline::flow_to(std::int64_t task_start_ns) const {
    const auto found =
        std::ranges::lower_bound(events_.flows, task_start_ns, {}, &Flow::task_start_ns);
    return found != events_.flows.end() && found->task_start_ns == task_start_ns ? &*found
                                                                                 : nullptr;
}

void Timeline::tasks(const TaskVisitor& visit) const {
    HostSteps steps;
    for (const Event& event : events_.operators) {
        if (const Int step = marked_step(files_.capture().text(event.name))) {
            steps.add(*step, event.start_ns);
        }
    }
    const auto deliver = [&](const Event& event, Listed listed) {
        if (foreign_processes_.contains(event.process)) {
            return;
        }
        const Flow* launch = steps.size() > 1 ? flow_to(event.start_ns) : nullptr;
        visit({.listed = listed,
               .name = event.name,
               .core = event.detail,
               .start_ns = event.start_ns,
               .duration_ns = event.duration_ns,
               .stream = event.thread,
               .step = steps.at(launch == nullptr ? event.start_ns : launch->start_ns),
               .connection = unless_negative(event.connection),
               .payload_bytes = unless_negative(event.payload_bytes),
               .group_size = unless_negative(event.group_size)});
    };
    for (const Event& event : events_.tasks) {
        deliver(event, Listed::any);
    }
    for (const Event& event : events_.others) {
        if (is_communication(event)) {
            deliver(event, Listed::communication);
        }
    }
}

void Timeline::calls(const HostVisitor& visit) const {
    for (const Event& event : events_.others) {
        const std::string_view process = process_name(event);
        if (process == "CANN" || (process.empty() && event.detail != Text::null)) {
            visit(to_host_event(event));
        }
    }
}

// A flow leaves an operator at its start.
void Timeline::operators(const HostVisitor& visit) const {
    boost::unordered_flat_map<std::pair<std::int64_t, std::int64_t>, std::int64_t> connections;
    for (const auto* events : {&events_.others, &events_.tasks}) {
        for (const Event& task : *events) {
            if (const Flow* flow = task.connection < 0 ? nullptr : flow_to(task.start_ns)) {
                connections.emplace(std::pair(flow->thread, flow->start_ns), task.connection);
            }
        }
    }
    for (const Event& event : events_.operators) {
        HostEvent found = to_host_event(event);
        if (const auto at = connections.find({event.thread, event.start_ns});
            at != connections.end()) {
            found.connection = at->second;
        }
        visit(found);
    }
}

} // namespace cann
