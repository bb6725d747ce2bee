// A MindSpore run's steps, their phases and their communication operators.
#include "export.hpp"

#include <mindspore/framework.hpp>
#include <mindspore/layout.hpp>
#include <mindspore/names.hpp>
#include <mindspore/tables.hpp>
#include <msprof/plugin.hpp>

namespace steps {
namespace {

using namespace msprof;
using mindspore::Patterns;
using mindspore::tables::step_points;

const Patterns point_info_files{"step_trace_point_info_#.json", "step_trace_point_info.json"};

constexpr Table step_summary{
    {.name = "step_summary", .about = "the mean step, without the first unless it is the only one"},
    column::Int{"steps"},
    column::Int{"averaged_steps"},
    column::Int{"mean_ns"},
    column::Int{"interval_ns"},
    column::Int{"forward_backward_ns"},
    column::Int{"tail_ns"},
    column::Float{"interval_share"},
    column::Float{"forward_backward_share"},
    column::Float{"tail_share"}};

constexpr Table communication_spans{{.name = "spans", .detail = true},
                                    column::Text{"name"},
                                    column::Text{"type"},
                                    column::Text{"kind"},
                                    column::Text{"lane"},
                                    column::Int{"start_ns"},
                                    column::Int{"duration_ns"},
                                    column::Int{"step"}};

constexpr std::int64_t longest_ns = (std::int64_t{1} << 53) - 1;

bool is_interval(std::int64_t start, std::int64_t end) {
    return start >= 0 && start <= end && end - start <= longest_ns;
}

// Lets only possible times through, and keeps steps from overlapping.
class Sieve {
public:
    explicit Sieve(const Capture& capture) : capture_(capture) {}

    void apply(Step& step, Place place) {
        const auto impossible = std::erase_if(step.communication, [](const Communication& one) {
            return !is_interval(one.start, one.end);
        });
        if (impossible > 0) {
            capture_.error(place, "a communication operator is cut off, or ends before it starts",
                           static_cast<std::int64_t>(impossible));
        }
        if (!step.number) {
            return;
        }
        if (step.start >= 0 && step.start < previous_end_ && previous_end_ <= step.end) {
            step.start = previous_end_;
        }
        // The forward operator may be launched before the previous step has quite ended.
        step.forward = step.forward >= 0 ? std::max(step.forward, step.start) : step.forward;
        const std::int64_t backward = step.backward.value_or(step.end);
        if (is_interval(step.start, step.end) && is_interval(step.forward, backward) &&
            backward <= step.end) {
            previous_end_ = step.end;
        } else {
            capture_.error(place, "the step's marks are out of order, or absurd");
            step.number.reset();
        }
    }

private:
    const Capture& capture_;
    std::int64_t previous_end_ = 0;
};

class Summary {
public:
    std::int64_t count() const { return count_; }
    bool is_training() const { return is_training_; }

    void add(const Step& step) {
        if (++count_ == 2) {
            total_ = interval_ = tail_ = 0;
        }
        total_ += step.end - step.start;
        interval_ += step.forward - step.start;
        tail_ += step.end - step.backward.value_or(step.end);
        is_training_ |= step.backward.has_value();
    }

    void add_row(Capture& capture) const {
        const std::int64_t averaged = std::max<std::int64_t>(1, count_ - 1);
        const auto mean = [&](Sum sum) { return Int(rounded_mean(sum, averaged)); };
        const auto share = [&](Sum sum) {
            return total_ == 0 ? Float() : static_cast<double>(sum) / static_cast<double>(total_);
        };
        const Sum passes = total_ - interval_ - tail_;
        capture.rows(step_summary)
            .add(count_, averaged, mean(total_), mean(interval_), mean(passes),
                 is_training_ ? mean(tail_) : Int(), share(interval_), share(passes),
                 is_training_ ? share(tail_) : Float());
    }

private:
    std::int64_t count_ = 0;
    Sum total_ = 0;
    Sum interval_ = 0;
    Sum tail_ = 0;
    bool is_training_ = false;
};

struct SpanLabel {
    Text name;
    Text type;
    Text lane;
    bool has_columns = false;
};

SpanLabel label_of(const Context& context, const Slot& slot) {
    // A bare type does not tell operators apart.
    const bool is_name = slot.name.find_first_of("-/") != std::string::npos;
    return {
        context.intern(is_name ? slot.name : slot.column()),
        context.intern(communication_type(mindspore::type_of(slot.name))),
        context.intern(slot.stream ? "stream " + std::to_string(*slot.stream) : "communication")};
}

class StepTrace {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "A MindSpore run's steps and communication operators",
                .looks_for = "training_trace.*, ts_track.data.*, step_trace_profiling_N.txt, "
                             "step_trace_raw_N_detail_time.csv",
                .provides = {tables::steps, step_summary, step_points, communication_spans},
                .exports = {mindspore::export_format}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(
            found,
            training_files + mindspore::track_files + point_info_files + step_info_files +
                Patterns{gpu_file, stored_file},
            {.with = mindspore::framework_files + point_files + Patterns{gpu_operators_file},
             .clock = true,
             .unless_exported = true});
    }

    void run(Capture& capture) {
        const mindspore::Clock clock(capture);
        std::array<std::string, 2> points;
        // The stored file is made from either of the others.
        for (const Reader reader : {read_ascend_marks, read_gpu_trace, read_stored_steps}) {
            reader_ = reader;
            const Trace trace = add_steps(capture, clock);
            if (points == decltype(points)()) {
                points = {trace.forward_operator, trace.backward_operator};
            }
            slots_ = trace.slots;
            if (summary_.count() > 0 || has_spans_) {
                break;
            }
        }
        capture.count("steps", summary_.count());
        if (summary_.count() > 0) {
            summary_.add_row(capture);
        }
        const std::string stored =
            mindspore::read_settings(capture, point_info_files, "its operators may be missing")
                .text;
        for (const auto& [point, name] :
             {std::pair("fp_start", points[0]), {"bp_end", points[1]}}) {
            const std::string_view known =
                name.empty() ? mindspore::json_scalar(stored, point) : name;
            if (!known.empty()) {
                capture.rows(step_points).add(point, known);
            }
        }
    }

    void write_export(Capture& capture, std::string_view /*format*/) const {
        if (summary_.count() == 0) {
            return;
        }
        StepsExport writer(capture, slots_, columns(), summary_.is_training());
        Sieve sieve(capture);
        Trace trace{[&](Step& step, Place place) {
            sieve.apply(step, place);
            if (step.number) {
                writer.add(step);
            }
        }};
        trace.meanwhile = [&] { writer.format_waiting(); };
        reader_(capture, mindspore::Clock(capture), trace);
        writer.finish();
    }

private:
    using Reader = void (*)(const Capture&, const mindspore::Clock&, Trace&);

    Trace add_steps(Capture& capture, const mindspore::Clock& clock) {
        const std::int64_t offset = clock.from_tick(0);
        auto& step_rows = capture.rows(tables::steps);
        auto& span_rows = capture.rows(communication_spans);
        Sieve sieve(capture);
        Trace trace;
        labels_.clear();
        trace.take = [&](Step& step, Place place) {
            sieve.apply(step, place);
            while (labels_.size() < trace.slots.size()) {
                labels_.push_back(label_of(capture, trace.slots[labels_.size()]));
            }
            for (const Communication& one : step.communication) {
                SpanLabel& label = labels_[one.slot];
                label.has_columns |= one.has_columns && step.number;
                span_rows.add(label.name, label.type, kind::communication, label.lane,
                              one.start + offset, one.end - one.start, step.number);
                has_spans_ = true;
            }
            if (step.number) {
                summary_.add(step);
                step_rows.add(step.number, step.start + offset, step.end - step.start,
                              step.forward - step.start,
                              step.backward.value_or(step.end) - step.forward,
                              step.backward ? Int(step.end - *step.backward) : Int());
            }
        };
        reader_(capture, clock, trace);
        trace.take = nullptr;
        return trace;
    }

    // The slots that have columns, with those of one stream together.
    std::vector<std::size_t> columns() const {
        std::vector<std::size_t> columns;
        for (std::size_t slot = 0; slot < labels_.size(); ++slot) {
            if (labels_[slot].has_columns) {
                columns.push_back(slot);
            }
        }
        std::ranges::stable_sort(columns, {},
                                 [&](std::size_t slot) { return slots_[slot].stream_place; });
        return columns;
    }

    Reader reader_ = nullptr;
    Summary summary_;
    std::vector<Slot> slots_;
    std::vector<SpanLabel> labels_; // by slot
    bool has_spans_ = false;
};

} // namespace
} // namespace steps

MSPROF_PLUGIN(steps::StepTrace)
