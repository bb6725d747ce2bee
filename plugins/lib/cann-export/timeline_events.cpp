#include <cann/collectives.hpp>
#include <cann/timeline.hpp>

#include <chrome_trace/parser.hpp>

namespace cann {
namespace {

using chrome_trace::Value;

// The arguments of an event with no category.
struct Arguments {
    Value core, level, connection, count, data_type, group_size;
    bool is_part = false; // of a communication operation

    // False once nothing more is needed.
    bool take(std::string_view key, const Value& value) {
        if (key == "Task Type") {
            core = value;
        } else if (key == "connection_id") {
            connection = value;
        } else if (key == "level") {
            level = value;
        } else if (key == "count") {
            count = value;
        } else if (key == "data_type") {
            data_type = value;
        } else if (key == "rank_size") {
            group_size = value;
        } else if (key == "notify_id" || key == "src rank") {
            is_part = true;
        }
        return !is_part;
    }
};

bool is_overlap_result(std::string_view name) {
    return name == "Computing" || name == "Free" || name == "Communication" ||
           name == "Communication(Not Overlapped)";
}

template <class T> void move_to(std::vector<T>& all, std::vector<T>& batch) {
    all.insert(all.end(), batch.begin(), batch.end());
    batch.clear();
}

// A lane is a number as the vendor writes it, but may be any text after an edit.
std::int64_t lane_id(const Value& value) {
    const Int number = value.integer();
    return number
               ? *number
               : -1 - static_cast<std::int64_t>(std::hash<std::string_view>()(value.raw()) >> 33);
}

class Gatherer {
public:
    Gatherer(const Context& context, bool with_host) : context_(context), with_host_(with_host) {}

    void parse(const JsonBatch& batch) {
        parser_.for_each(context_, batch, [&](chrome_trace::Event& event) {
            const char phase = event.phase();
            if (phase == 'X') {
                add_complete(event);
            } else if (phase == 's' && event.category() == "async_npu") {
                add_flow(event);
            } else if (phase == 'M') {
                add_label(event);
            }
        });
    }

    void commit(TimelineEvents& all) {
        move_to(all.tasks, found_.tasks);
        move_to(all.operators, found_.operators);
        move_to(all.others, found_.others);
        move_to(all.flows, found_.flows);
        move_to(all.labels, found_.labels);
        move_to(all.iterations, found_.iterations);
    }

private:
    void add_complete(chrome_trace::Event& event) {
        const std::string_view category = event.category();
        if (category == "cpu_op" || category == "enqueue" || category == "dequeue") {
            if (with_host_ || marked_step(event.name())) {
                keep(event, {}, found_.operators);
            }
            return;
        }
        if (category == "Iteration Time") {
            add_iteration(event);
            return;
        }
        if (category == "python_function" || is_overlap_result(event.name())) {
            return;
        }
        Arguments arguments;
        event.each_arg(
            [&](std::string_view key, const Value& value) { return arguments.take(key, value); });
        if (arguments.core) {
            keep(event, arguments, found_.tasks);
        } else if (!arguments.is_part && (with_host_ || !arguments.level)) {
            keep(event, arguments, found_.others);
        }
    }

    void keep(chrome_trace::Event& event, const Arguments& arguments,
              std::vector<TimelineEvents::Event>& into) {
        const Int start = event.start_ns();
        const Int duration = event.duration_ns();
        if (!start || !duration || !is_sound_interval(*start, *duration)) {
            event.lose();
            return;
        }
        const Int payload =
            arguments.count ? payload_bytes(arguments.count.integer(), arguments.data_type.raw())
                            : std::nullopt;
        const TimelineEvents::Event kept{
            .start_ns = *start,
            .duration_ns = *duration,
            .process = lane_id(event.pid()),
            .thread = lane_id(event.tid()),
            .payload_bytes = payload.value_or(-1),
            .connection = known_id(arguments.connection.integer()).value_or(-1),
            .group_size =
                static_cast<std::int32_t>(known_id(arguments.group_size.integer()).value_or(-1)),
            .name = intern(event.name()),
            .detail = intern((arguments.core ? arguments.core : arguments.level).raw())};
        if (event.intact()) {
            into.push_back(kept);
        }
    }

    void add_iteration(chrome_trace::Event& event) {
        const Int start = event.start_ns();
        const Int duration = event.duration_ns();
        const auto [id, forward, backward, end] =
            event.args({"Iteration ID", "FP Start", "BP End", "Iteration End"});
        const Int number = plausible(id.integer());
        if (!number || !start || !duration || !is_sound_interval(*start, *duration)) {
            event.lose();
            return;
        }
        found_.iterations.push_back({*number, *start, *duration, forward.microseconds_as_ns(),
                                     backward.microseconds_as_ns(), end.microseconds_as_ns()});
    }

    void add_flow(chrome_trace::Event& event) {
        const Int task_start = event.id().integer();
        const Int start = event.start_ns();
        if (task_start && start) {
            found_.flows.push_back({*task_start, lane_id(event.tid()), *start});
        }
    }

    void add_label(chrome_trace::Event& event) {
        using Of = TimelineEvents::Label::Of;
        const std::string_view what = event.name();
        if (what == "process_name" || what == "thread_name" || what == "process_labels") {
            const Of of = what == "process_name"  ? Of::process
                          : what == "thread_name" ? Of::thread
                                                  : Of::device;
            const auto [name, labels] = event.args({"name", "labels"});
            const Text text = intern((name ? name : labels).raw());
            found_.labels.push_back({of, lane_id(event.pid()), lane_id(event.tid()), text});
        }
    }

    Text intern(std::string_view text) const {
        return text.empty() || text == "N/A" ? Text::null : context_.intern(text);
    }

    Context context_;
    bool with_host_;
    chrome_trace::Parser parser_;
    TimelineEvents found_;
};

} // namespace

TimelineEvents gather_events(const Context& context, const std::vector<File>& files,
                             bool with_host) {
    TimelineEvents all;
    for (const File& file : files) {
        context.read(
            file, JsonArray{"traceEvents"}, Gatherer(context, with_host),
            [](Gatherer& gatherer, const JsonBatch& batch) { gatherer.parse(batch); },
            [&](Gatherer& gatherer, const JsonBatch& /*batch*/) { gatherer.commit(all); });
    }
    return all;
}

} // namespace cann
