// trace_view.json and msprof_*.json. Events come in no order, and the names of their lanes may come
// last, so a timeline is gathered first and interpreted afterwards.
#pragma once

#include <cann/host_events.hpp>
#include <cann/tasks.hpp>

#include <set>

namespace cann {

// One iteration of a graph.
struct Iteration {
    std::int64_t number = 0;
    std::int64_t start_ns = 0;
    std::int64_t duration_ns = 0;
    Int forward_start_ns;
    Int backward_end_ns;
    Int end_ns;
};

// The events of a timeline that matter here, not yet told apart by lane.
struct TimelineEvents {
    struct Event {
        std::int64_t start_ns;
        std::int64_t duration_ns;
        std::int64_t process;
        std::int64_t thread;
        std::int64_t payload_bytes; // these three are -1 if unknown
        std::int64_t connection;
        std::int32_t group_size;
        Text name;
        Text detail; // a task's core, or a call's level
    };
    // From a framework operator to a task.
    struct Flow {
        std::int64_t task_start_ns;
        std::int64_t thread;
        std::int64_t start_ns;
    };
    struct Label {
        enum class Of : std::uint8_t { process, thread, device } of;
        std::int64_t process;
        std::int64_t thread;
        Text text;
    };

    std::vector<Event> tasks;
    std::vector<Event> operators;
    std::vector<Event> others; // communication operations and host calls among them
    std::vector<Flow> flows;
    std::vector<Label> labels;
    std::vector<Iteration> iterations;
};

// Without `with_host`, the only host events kept are the marks of steps.
TimelineEvents gather_events(const Context& context, const std::vector<File>& files,
                             bool with_host);

class Timeline {
public:
    Timeline(Export& files, bool with_host);

    void tasks(const TaskVisitor& visit) const;
    void calls(const HostVisitor& visit) const;
    void operators(const HostVisitor& visit) const;
    const std::vector<Iteration>& iterations() const { return events_.iterations; }

private:
    using Event = TimelineEvents::Event;

    void find_foreign_processes(const File& file);
    std::string_view process_name(const Event& event) const;
    bool is_communication(const Event& event) const;
    // The framework's launch of the task that starts then.
    const TimelineEvents::Flow* flow_to(std::int64_t task_start_ns) const;

    Export& files_;
    TimelineEvents events_;
    std::map<std::int64_t, std::string_view> process_names_;
    std::map<std::pair<std::int64_t, std::int64_t>, std::string_view> thread_names_;
    std::set<std::int64_t> foreign_processes_; // other devices'
};

} // namespace cann
