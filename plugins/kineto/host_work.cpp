#include "names.hpp"
#include "sweep.hpp"
#include "work.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace kineto {
namespace {

namespace column = msprof::column;

// Most spans are the host's, and they have only these columns.
constexpr msprof::Table host_spans{
    {.name = "spans"},          column::Text{"name"}, column::Text{"type"},
    column::Text{"kind"},       column::Text{"lane"}, column::Int{"start_ns"},
    column::Int{"duration_ns"}, column::Int{"step"},  column::Int{"correlation"}};

using HostRows = SweptRows<host_spans>;

class HostSweep {
public:
    HostSweep(const msprof::Context& context, const Trace& trace, std::int64_t base_ns,
              bool own_times, Origins& origins)
        : context_(context), steps_(trace.steps), base_ns_(base_ns), own_times_(own_times),
          origins_(origins) {}

    void add(const HostEvent& event, HostRows& rows) {
        Thread& thread = thread_of(event.queue);
        const bool is_call = event.category == Category::runtime_call;
        rows.spans.add(event.name, type_of(event), msprof::kind::host, thread.lane,
                       base_ns_ + event.start_ns, std::int64_t{event.duration_ns},
                       steps_.at(event.start_ns), is_call ? event.id : absent);
        if (event.category < Category::framework_operator) {
            return;
        }
        const std::int64_t end_ns = event.start_ns + event.duration_ns;
        // In whole microseconds, an event of no length can sit on the very end of its operator.
        while (!thread.open.empty() && thread.open.back().end_ns <= event.start_ns &&
               thread.open.back().end_ns < end_ns) {
            close_innermost(thread, rows);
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
        HostRows rows(context_);
        for (Thread& thread : threads_) {
            while (!thread.open.empty()) {
                close_innermost(thread, rows);
            }
        }
        rows.flush();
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
            std::string_view thread = context_.text(queue);
            const std::string_view process = msprof::take_first(thread, queue_separator);
            std::string lane = "thread " + std::string(thread);
            if (!lanes_.insert(context_.intern(lane)).second) {
                lane.append(" of process ").append(process);
            }
            threads_.push_back({context_.intern(lane)});
            return static_cast<std::uint32_t>(threads_.size() - 1);
        })];
    }

    Text type_of(const HostEvent& event) {
        if (event.category == Category::step) {
            return step_;
        }
        if (event.category == Category::runtime_call) {
            const auto waits = [&] { return waits_for_device(context_.text(event.name)); };
            return waits_.get(event.name, waits) ? synchronize_ : runtime_;
        }
        if (fetches_.get(event.name, [&] { return fetches_batch(context_.text(event.name)); })) {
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

    void close_innermost(Thread& thread, HostRows& rows) const {
        if (const OpenOperator& done = thread.open.back(); own_times_) {
            rows.runs.add(done.name, done.name, host_side_, done.own_ns);
        }
        thread.open.pop_back();
    }

    msprof::Context context_;
    StepFinder steps_;
    std::int64_t base_ns_;
    bool own_times_;
    Origins& origins_;
    Text host_side_ = context_.intern("host");
    Text step_ = context_.intern("step");
    Text annotation_ = context_.intern("annotation");
    Text operator_ = context_.intern("operator");
    Text runtime_ = context_.intern("runtime");
    Text synchronize_ = context_.intern("synchronize");
    Text input_ = context_.intern("input");
    std::vector<Thread> threads_;
    PerText<std::uint32_t> thread_numbers_;
    boost::unordered_flat_set<Text> lanes_;
    PerText<bool> waits_;
    PerText<bool> fetches_;
};

} // namespace

void write_host_work(msprof::Capture& capture, Trace& trace, std::int64_t base_ns, bool own_times,
                     Origins& origins) {
    HostSweep host(capture, trace, base_ns, own_times, origins);
    sweep<HostRows>(capture, trace.host,
                    [&](const HostEvent& event, HostRows& rows) { host.add(event, rows); });
    host.finish();
}

} // namespace kineto
