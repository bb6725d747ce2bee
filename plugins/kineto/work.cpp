#include "work.hpp"

#include "id_table.hpp"
#include "names.hpp"

#include <msprof/standard_tables.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

#include <deque>

namespace kineto {
namespace {

namespace column = msprof::column;
namespace tables = msprof::tables;

// Most spans are the host's, and they have only these columns.
constexpr msprof::Table host_spans{
    {.name = "spans"},          column::Text{"name"}, column::Text{"type"},
    column::Text{"kind"},       column::Text{"lane"}, column::Int{"start_ns"},
    column::Int{"duration_ns"}, column::Int{"step"},  column::Int{"correlation"}};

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

IdTable<Origin> table_of(const SortedRuns<DeviceEvent>& events, std::int64_t DeviceEvent::* id) {
    std::vector<std::int64_t> ids;
    ids.reserve(events.size());
    events.for_each([&](const DeviceEvent& event) {
        if (event.*id != absent) {
            ids.push_back(event.*id);
        }
    });
    return IdTable<Origin>(std::move(ids));
}

// The step that a time falls in. Most look-ups hit the same step as the last.
class StepFinder {
public:
    explicit StepFinder(std::span<const Step> steps) : steps_(steps) {}

    Int at(std::int64_t time_ns) {
        const auto has_begun = [&](const Step& step) { return step.start_ns <= time_ns; };
        if ((begun_ != 0 && !has_begun(steps_[begun_ - 1])) ||
            (begun_ != steps_.size() && has_begun(steps_[begun_]))) {
            begun_ = static_cast<std::size_t>(
                std::partition_point(steps_.begin(), steps_.end(), has_begun) - steps_.begin());
        }
        return begun_ != 0 && time_ns < steps_[begun_ - 1].end_ns ? steps_[begun_ - 1].number
                                                                  : Int();
    }

private:
    std::span<const Step> steps_;
    std::size_t begun_ = 0;
};

// Something worked out once for each distinct text.
template <class Value> class PerText {
public:
    template <class Compute> Value get(Text text, Compute compute) {
        const std::size_t index = msprof::index_of(text);
        if (index >= values_.size()) {
            values_.resize(index + index / 2 + 1);
        }
        if (!values_[index]) {
            values_[index] = compute();
        }
        return *values_[index];
    }

private:
    std::vector<std::optional<Value>> values_;
};

class HostSweep {
public:
    HostSweep(msprof::Capture& capture, const Trace& trace, const WorkSettings& settings,
              Origins& origins)
        : capture_(capture), steps_(trace.steps), settings_(settings), origins_(origins) {}

    void add(const HostEvent& event) {
        Thread& thread = thread_of(event.queue);
        const bool is_call = event.category == Category::runtime_call;
        spans_.add(event.name, type_of(event), msprof::kind::host, thread.lane,
                   settings_.base_ns + event.start_ns, std::int64_t{event.duration_ns},
                   steps_.at(event.start_ns), is_call ? event.id : absent);
        if (event.category < Category::framework_operator) {
            return;
        }
        const std::int64_t end_ns = event.start_ns + event.duration_ns;
        // In whole microseconds, an event of no length can sit on the very end of its operator.
        while (!thread.open.empty() && thread.open.back().end_ns <= event.start_ns &&
               thread.open.back().end_ns < end_ns) {
            close_innermost(thread);
        }
        if (!is_call) {
            if (!thread.open.empty()) {
                OpenOperator& parent = thread.open.back();
                parent.own_ns -=
                    std::min(parent.own_ns, std::min(end_ns, parent.end_ns) - event.start_ns);
            }
            thread.open.push_back({end_ns, event.duration_ns, event.name});
        }
        Origin* origin = (is_call ? origins_.launches : origins_.operators).find(event.id);
        if (origin != nullptr && origin->start_ns == absent) {
            *origin = {event.start_ns, event.queue, innermost_execution(thread)};
        }
    }

    void finish() {
        for (Thread& thread : threads_) {
            while (!thread.open.empty()) {
                close_innermost(thread);
            }
        }
    }

private:
    struct OpenOperator {
        std::int64_t end_ns;
        std::int64_t own_ns; // less the operators inside it
        Text name;
        std::uint32_t execution = 0;
    };
    struct Thread {
        Text lane;
        std::vector<OpenOperator> open = {};
    };

    Thread& thread_of(Text queue) {
        return threads_[thread_numbers_.get(queue, [&] {
            std::string_view thread = capture_.text(queue);
            const std::string_view process = msprof::take_first(thread, queue_separator);
            std::string lane = "thread " + std::string(thread);
            if (!lanes_.insert(capture_.intern(lane)).second) {
                lane.append(" of process ").append(process);
            }
            threads_.push_back({capture_.intern(lane)});
            return static_cast<std::uint32_t>(threads_.size() - 1);
        })];
    }

    Text type_of(const HostEvent& event) {
        if (event.category == Category::step) {
            return step_;
        }
        if (event.category == Category::runtime_call) {
            const auto waits = [&] { return waits_for_device(capture_.text(event.name)); };
            return waits_.get(event.name, waits) ? synchronize_ : runtime_;
        }
        if (fetches_.get(event.name, [&] { return fetches_batch(capture_.text(event.name)); })) {
            return input_;
        }
        return event.category == Category::annotation ? annotation_ : operator_;
    }

    std::uint32_t innermost_execution(Thread& thread) {
        if (thread.open.empty()) {
            return 0;
        }
        OpenOperator& innermost = thread.open.back();
        if (innermost.execution == 0) {
            origins_.executions.push_back({innermost.name});
            innermost.execution = static_cast<std::uint32_t>(origins_.executions.size());
        }
        return innermost.execution;
    }

    void close_innermost(Thread& thread) {
        if (const OpenOperator& done = thread.open.back(); settings_.host_operators) {
            runs_.add(done.name, done.name, host_side_, done.own_ns);
        }
        thread.open.pop_back();
    }

    msprof::Capture& capture_;
    StepFinder steps_;
    WorkSettings settings_;
    Origins& origins_;
    msprof::RowsOf<host_spans>& spans_ = capture_.rows(host_spans);
    msprof::RowsOf<tables::operator_runs>& runs_ = capture_.rows(tables::operator_runs);
    Text host_side_ = capture_.intern("host");
    Text step_ = capture_.intern("step");
    Text annotation_ = capture_.intern("annotation");
    Text operator_ = capture_.intern("operator");
    Text runtime_ = capture_.intern("runtime");
    Text synchronize_ = capture_.intern("synchronize");
    Text input_ = capture_.intern("input");
    std::vector<Thread> threads_;
    PerText<std::uint32_t> thread_numbers_;
    boost::unordered_flat_set<Text> lanes_;
    PerText<bool> waits_;
    PerText<bool> fetches_;
};

class DeviceSweep {
public:
    DeviceSweep(msprof::Capture& capture, Trace& trace, const WorkSettings& settings,
                Origins& origins)
        : capture_(capture), trace_(trace), settings_(settings), origins_(origins),
          calls_(std::move(trace.collective_calls)) {}

    void add(const DeviceEvent& event) {
        const Origin origin = origin_of(event);
        msprof::Span span{.name = event.name,
                          .lane = lane_of(event.queue),
                          .start_ns = settings_.base_ns + event.start_ns,
                          .duration_ns = event.duration_ns,
                          .step = steps_.at(origin.start_ns),
                          .correlation = known(event.correlation),
                          .block = event.block,
                          .grid = event.grid};
        if (origin.execution != 0) {
            Execution& execution = origins_.executions[origin.execution - 1];
            execution.device_ns = std::min(
                std::max<std::int64_t>(execution.device_ns, 0) + span.duration_ns, time_limit);
            span.type = span.operator_name = execution.name;
        } else {
            span.type = functions_.get(event.name, [&] {
                return capture_.intern(function_name(capture_.text(event.name)));
            });
            runs_.add(span.name, span.type, device_side_, span.duration_ns);
        }
        if (event.category != Category::kernel) {
            span.kind = event.category == Category::memcpy ? msprof::kind::copy : span.kind;
            span.bytes = known(event.detail);
        } else if (const Text type = collective_type_of(event.name); type != Text::null) {
            describe_collective(event, origin, type, span);
        }
        spans_.add(span);
    }

    void finish() {
        for (const Execution& execution : origins_.executions) {
            if (execution.device_ns != absent) {
                runs_.add(execution.name, execution.name, device_side_, execution.device_ns);
            }
        }
    }

private:
    // The launch decides. The external id serves where that is missing, or was recorded under
    // another thread's id than its operator.
    Origin origin_of(const DeviceEvent& event) {
        const Origin* launch = origins_.launches.find(event.correlation);
        Origin origin = launch != nullptr ? *launch : Origin();
        if (origin.execution == 0) {
            const Origin* owner = origins_.operators.find(event.external_id);
            if (owner != nullptr && owner->execution != 0) {
                origin = {origin.start_ns != absent ? origin.start_ns : owner->start_ns,
                          owner->queue, owner->execution};
            }
        }
        return origin;
    }

    Text lane_of(Text queue) {
        return lanes_.get(queue, [&] {
            std::string_view stream = capture_.text(queue);
            const std::string_view device = msprof::take_first(stream, queue_separator);
            std::string lane = "stream " + std::string(stream);
            if (figure(msprof::parse_integer(device)) != settings_.device) {
                lane.append(" of device ").append(device);
            }
            return capture_.intern(lane);
        });
    }

    // Null unless the kernel communicates.
    Text collective_type_of(Text kernel) {
        return collective_types_.get(kernel, [&] {
            const std::string_view name = capture_.text(kernel);
            if (!is_communication_kernel(name)) {
                return Text::null;
            }
            const std::string_view type = collective_type(function_name(name));
            return capture_.intern(type.empty() ? "collective" : type);
        });
    }

    // One NCCL kernel serves several operations, so its name is the last resort.
    void describe_collective(const DeviceEvent& event, const Origin& origin, Text named_type,
                             msprof::Span& span) const {
        Collective collective;
        if (event.detail != absent) {
            collective = trace_.kernel_collectives[static_cast<std::size_t>(event.detail)];
        }
        calls_.describe(origin.queue, origin.start_ns, collective);
        collective.complete({.type = named_type});
        span.kind = msprof::kind::communication;
        span.type = collective.type;
        span.bytes = collective.bytes;
        span.group = collective.group;
        span.group_size = collective.group_size;
        span.sequence = collective.sequence;
    }

    msprof::Capture& capture_;
    const Trace& trace_;
    WorkSettings settings_;
    Origins& origins_;
    CollectiveCalls calls_;
    StepFinder steps_{trace_.steps};
    msprof::RowsOf<tables::spans>& spans_ = capture_.rows(tables::spans);
    msprof::RowsOf<tables::operator_runs>& runs_ = capture_.rows(tables::operator_runs);
    Text device_side_ = capture_.intern("device");
    PerText<Text> lanes_;
    PerText<Text> functions_;
    PerText<Text> collective_types_;
};

template <class Sweep, class Events> void sweep(Sweep sweep, Events& events) {
    events.drain([&](const auto& event) { sweep.add(event); });
    sweep.finish();
}

} // namespace

void write_work(msprof::Capture& capture, Trace& trace, const WorkSettings& settings) {
    Origins origins{table_of(trace.device, &DeviceEvent::correlation),
                    table_of(trace.device, &DeviceEvent::external_id)};
    sweep(HostSweep(capture, trace, settings, origins), trace.host);
    capture.flush();
    sweep(DeviceSweep(capture, trace, settings, origins), trace.device);
}

} // namespace kineto
