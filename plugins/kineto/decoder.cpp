#include "decoder.hpp"

#include "names.hpp"

#include <chrome_trace/parser.hpp>

#include <utility>

namespace kineto {
namespace {

using chrome_trace::Children;
using chrome_trace::Event;
using chrome_trace::Value;

// Interns a queue. Neighbouring events mostly share theirs.
class Queues {
public:
    Text intern(const msprof::Context& context, std::string_view owner, std::string_view number) {
        const std::string_view last = text_;
        if (last.size() != owner.size() + 1 + number.size() || !last.starts_with(owner) ||
            last[owner.size()] != queue_separator || !last.ends_with(number)) {
            text_.assign(owner).append(1, queue_separator).append(number);
            id_ = context.intern(text_);
        }
        return id_;
    }

private:
    std::string text_;
    Text id_ = Text::null;
};

// Gathers one batch's events of a type in a buffer that is reused.
template <class T> struct Gathered {
    std::vector<T> events;
    SortedRuns<T>::Run run;

    void sort() {
        run = SortedRuns<T>::sorted(events);
        events.clear();
    }
};

template <class T> void move_to_end(std::vector<T>& from, std::vector<T>& to) {
    to.insert(to.end(), from.begin(), from.end());
    from.clear();
}

Int start_of(Event& event) {
    const Int start = event.start_ns();
    return start > -time_limit && start < time_limit ? start : Int();
}

// Turns one batch at a time into records.
class Decoder {
public:
    explicit Decoder(const msprof::Context& context) : context_(context) {}

    void decode(const msprof::JsonBatch& batch) {
        counts_ = {.events = static_cast<std::int64_t>(batch.size())};
        counts_.lost =
            parser_.for_each(context_, batch, [&](Event& event) { decode_event(event); });
        host_.sort();
        device_.sort();
        memory_.sort();
    }

    void commit(Trace& trace) {
        if (!kernel_collectives_.empty()) {
            for (DeviceEvent& event : device_.run) {
                if (event.category == Category::kernel && event.detail != absent) {
                    event.detail += std::ssize(trace.kernel_collectives);
                }
            }
        }
        trace.host.add(std::move(host_.run));
        trace.device.add(std::move(device_.run));
        trace.memory.add(std::move(memory_.run));
        move_to_end(steps_, trace.steps);
        move_to_end(kernel_collectives_, trace.kernel_collectives);
        move_to_end(collective_calls_, trace.collective_calls);
        trace.counts.events += counts_.events;
        trace.counts.lost += counts_.lost;
        trace.counts.python_frames += counts_.python_frames;
        trace.counts.runtime_calls += counts_.runtime_calls;
    }

private:
    // Flattened, so that comparing a key or a category needs no call.
    [[gnu::flatten]] void decode_event(Event& event) {
        const char phase = event.phase();
        if (phase == 'X') {
            decode_range(event);
        } else if ((phase == 'i' || phase == 'I') && event.name() == "[memory]") {
            decode_memory(event);
        } else if (phase == '\0') {
            event.lose();
        }
    }

    void decode_range(Event& event) {
        const Category category = category_of(event.category());
        if (category >= Category::python_frame) {
            counts_.python_frames += category == Category::python_frame ? 1 : 0;
            return;
        }
        const Int start = start_of(event);
        const Int duration = figure(event.duration_ns());
        if (!start || !duration) {
            event.lose();
        } else if (category >= Category::kernel) {
            decode_device(event, {*start, *duration, category});
        } else {
            decode_host(event, {*start, *duration, category, absent, Text::null, Text::null});
        }
    }

    void decode_host(Event& event, HostEvent record) {
        const bool is_call = record.category == Category::runtime_call;
        if (record.category != Category::annotation) {
            const auto [id] = is_call ? event.args({"correlation"}) : event.args({"External id"});
            record.id = figure(id.integer()).value_or(absent);
        }
        const std::string_view name = event.name();
        record.name = intern_name(name);
        record.queue = threads_.intern(context_, event.pid().raw(), event.tid().raw());
        const std::int64_t end_ns = record.start_ns + record.duration_ns;
        const bool recorded = name == "record_param_comms";
        if (recorded || name.starts_with("nccl:") || name.starts_with("c10d::")) {
            const Collective collective = recorded ? recorded_collective(context_, event)
                                                   : inferred_collective(context_, event, name);
            if (collective.type != Text::null || collective.group != Text::null) {
                collective_calls_.push_back(
                    {record.queue, record.start_ns, end_ns, !recorded, collective});
            }
        }
        if (!event.intact()) {
            return;
        }
        if (const Int step = step_number(name)) {
            record.category = Category::step;
            steps_.push_back({record.start_ns, end_ns, *step});
        }
        counts_.runtime_calls += is_call ? 1 : 0;
        host_.events.push_back(record);
    }

    void decode_device(Event& event, DeviceEvent record) {
        const bool is_kernel = record.category == Category::kernel;
        Value device;
        Value stream;
        bool is_collective = false;
        event.each_arg([&](std::string_view key, const Value& value) {
            if (key == "device") {
                device = value;
            } else if (key == "stream") {
                stream = value;
            } else if (key == "correlation") {
                record.correlation = figure(value.integer()).value_or(absent);
            } else if (key == "External id" || key == "external id") {
                record.external_id = figure(value.integer()).value_or(absent);
            } else if (key == "grid") {
                record.grid = intern_dimensions(value);
            } else if (key == "block") {
                record.block = intern_dimensions(value);
            } else if (key == "bytes" && !is_kernel) {
                record.detail = figure(value.integer()).value_or(absent);
            } else if (key == "Collective name" || key == "Process Group Name") {
                is_collective = is_kernel;
            }
            return true;
        });
        // Some versions write 0 for none, and some merely repeat the correlation.
        if (record.external_id == 0 || record.external_id == record.correlation) {
            record.external_id = absent;
        }
        record.name = intern_name(event.name());
        record.queue = streams_.intern(context_, number_or(device, event, &Event::pid),
                                       number_or(stream, event, &Event::tid));
        if (is_collective) {
            record.detail = std::ssize(kernel_collectives_);
            kernel_collectives_.push_back(recorded_collective(context_, event));
        }
        if (event.intact()) {
            device_.events.push_back(record);
        }
    }

    void decode_memory(Event& event) {
        const auto [type, device, change, total, reserved] =
            event.args({"Device Type", "Device Id", "Bytes", "Total Allocated", "Total Reserved"});
        if (type.integer().value_or(0) == 0) { // host memory
            return;
        }
        const Int start = start_of(event);
        const Int in_use = figure(total.integer());
        const Int bytes = in_use ? in_use : change.integer();
        const std::int64_t id = device.integer().value_or(0);
        if (!start || bytes <= -figure_limit || bytes >= figure_limit || !event.intact() ||
            !std::in_range<std::int32_t>(id)) {
            event.lose();
            return;
        }
        memory_.events.push_back({*start, *bytes, figure(reserved.integer()).value_or(absent),
                                  static_cast<std::int32_t>(id), in_use.has_value()});
    }

    // The argument, or else the field, which in 2021 reads "stream 7".
    static std::string_view number_or(const Value& argument, Event& event,
                                      Value (Event::*field)()) {
        const std::string_view text = argument.raw();
        if (!text.empty() && text != "N/A") {
            return text;
        }
        std::string_view label = (event.*field)().raw();
        return msprof::take_last(label, ' ');
    }

    Text intern_name(std::string_view name) const {
        if (name.find('/') != std::string_view::npos || name.find('\\') != std::string_view::npos) {
            return context_.intern(without_folders(name));
        }
        return context_.intern(name.empty() ? "(unnamed)" : name);
    }

    Text intern_dimensions(const Value& list) {
        dimensions_.clear();
        for (Children extent(list); extent.next();) {
            dimensions_.append(extent.value().raw()).push_back(',');
        }
        return dimensions_.empty() ? Text::null
                                   : context_.intern({dimensions_.data(), dimensions_.size() - 1});
    }

    msprof::Context context_;
    chrome_trace::Parser parser_;
    Queues threads_;
    Queues streams_;
    std::string dimensions_;
    Gathered<HostEvent> host_;
    Gathered<DeviceEvent> device_;
    Gathered<MemoryEvent> memory_;
    std::vector<Step> steps_;
    std::vector<Collective> kernel_collectives_;
    std::vector<CollectiveCall> collective_calls_;
    Counts counts_;
};

} // namespace

Trace read_events(const msprof::Context& context, const msprof::File& file, std::string& envelope) {
    Trace trace;
    context.read(
        file, msprof::JsonArray{"traceEvents", &envelope}, Decoder(context),
        [](Decoder& decoder, const msprof::JsonBatch& batch) { decoder.decode(batch); },
        [&](Decoder& decoder, const msprof::JsonBatch& /*batch*/) { decoder.commit(trace); });
    std::sort(trace.steps.begin(), trace.steps.end());
    return trace;
}

} // namespace kineto
