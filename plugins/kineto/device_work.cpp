#include "devices.hpp"
#include "names.hpp"
#include "sweep.hpp"
#include "work.hpp"

namespace kineto {
namespace {

using DeviceRows = SweptRows<msprof::tables::spans>;

class DeviceSweep {
public:
    DeviceSweep(msprof::Capture& capture, Trace& trace, std::int64_t base_ns, Int device,
                Origins& origins)
        : capture_(capture), trace_(trace), base_ns_(base_ns), device_(device), origins_(origins),
          calls_(std::move(trace.collective_calls)) {}

    void add(const DeviceEvent& event, DeviceRows& rows) {
        const Stream stream = stream_of(event.queue);
        if (stream.owner == Owner::another_capture) {
            return;
        }
        const Origin origin = origin_of(event);
        msprof::Span span{.name = event.name,
                          .lane = stream.lane,
                          .start_ns = base_ns_ + event.start_ns,
                          .duration_ns = event.duration_ns,
                          .step = steps_.at(origin.start_ns),
                          .correlation = known(event.correlation),
                          .block = event.block,
                          .grid = event.grid};
        if (stream.owner == Owner::nobody) {
            span.kind = msprof::kind::other;
            rows.spans.add(span);
            return;
        }
        if (origin.execution != 0) {
            Execution& execution = origins_.executions[origin.execution - 1];
            execution.device_ns = std::min(
                std::max<std::int64_t>(execution.device_ns, 0) + span.duration_ns, time_limit);
            span.type = span.operator_name = execution.name;
        } else {
            span.type = functions_.get(event.name, [&] {
                return capture_.intern(function_name(capture_.text(event.name)));
            });
            rows.runs.add(span.name, span.type, device_side_, span.duration_ns);
        }
        if (event.category != Category::kernel) {
            span.kind = event.category == Category::memcpy ? msprof::kind::copy : span.kind;
            span.bytes = known(event.detail);
        } else if (const Text type = collective_type_of(event.name); type != Text::null) {
            describe_collective(event, origin, type, span);
        }
        rows.spans.add(span);
    }

    void finish() {
        auto& runs = capture_.rows(msprof::tables::operator_runs);
        for (const Execution& execution : origins_.executions) {
            if (execution.device_ns != absent) {
                runs.add(execution.name, execution.name, device_side_, execution.device_ns);
            }
        }
    }

private:
    struct Stream {
        Text lane;
        Owner owner;
    };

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

    Stream stream_of(Text queue) {
        return streams_.get(queue, [&] {
            const Owner owner = owner_of(device_of(capture_, queue), device_, capture_);
            std::string_view stream = capture_.text(queue);
            const std::string_view device = msprof::take_first(stream, queue_separator);
            std::string lane = "stream " + std::string(stream);
            if (owner != Owner::this_capture) {
                lane.append(" of device ").append(device);
            }
            return Stream{capture_.intern(lane), owner};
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
    std::int64_t base_ns_;
    Int device_;
    Origins& origins_;
    CollectiveCalls calls_;
    StepFinder steps_{trace_.steps};
    Text device_side_ = capture_.intern("device");
    PerText<Stream> streams_;
    PerText<Text> functions_;
    PerText<Text> collective_types_;
};

} // namespace

IdTable<Origin> origins_by(std::int64_t DeviceEvent::* id, const Trace& trace) {
    std::vector<std::int64_t> ids;
    ids.reserve(trace.device.size());
    trace.device.for_each([&](const DeviceEvent& event) {
        if (event.*id != absent) {
            ids.push_back(event.*id);
        }
    });
    return IdTable<Origin>(std::move(ids));
}

void write_device_work(msprof::Capture& capture, Trace& trace, std::int64_t base_ns, Int device,
                       Origins& origins) {
    DeviceSweep work(capture, trace, base_ns, device, origins);
    sweep<DeviceRows>(capture, trace.device,
                      [&](const DeviceEvent& event, DeviceRows& rows) { work.add(event, rows); });
    work.finish();
}

} // namespace kineto
