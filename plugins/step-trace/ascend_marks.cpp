// Puts steps together from the marks of an Ascend device.
#include "mark_file.hpp"
#include "mark_names.hpp"

#include <mindspore/names.hpp>

namespace steps {
namespace {

using namespace msprof;
using mindspore::SliceRun;

class StepBuilder {
public:
    StepBuilder(const Capture& capture, const mindspore::Clock& clock, const MarkFile& file,
                const MarkNames& names, Trace& trace)
        : capture_(capture), clock_(clock), file_(file), names_(names), trace_(trace),
          next_number_(names.has_setup_step() ? 0 : 1) {}

    void add(const Mark& mark, Place place) {
        const std::int64_t time = clock_.duration(mark.tick);
        if (mark.meaning == Meaning::lost) {
            interrupt(place);
            return;
        }
        has_marks_ = true;
        if (time == mindspore::Clock::invalid) {
            capture_.error(place, "the mark's time is absurd");
        } else if (mark.meaning == Meaning::forward) {
            forward_ = time;
        } else if (mark.meaning == Meaning::backward) {
            step_.backward = time;
        } else if (mark.meaning == Meaning::step_end) {
            end_step(time, place);
        } else {
            add_communication(mark, time, place);
        }
    }

    // At the end of the marks, or where some are lost: no step may be put together across that.
    void interrupt(Place place) {
        if (!std::exchange(has_marks_, false)) {
            return;
        }
        if (forward_) {
            capture_.note(place, "the trace stops within a step");
        }
        step_.number.reset();
        pass_on(place);
        previous_end_.reset();
        for (auto& entry : streams_) {
            drop_open(entry.second, place);
        }
    }

private:
    struct Stream {
        std::size_t place = 0;
        std::optional<Mark> open = std::nullopt;
        std::int64_t open_time = 0;
        std::int64_t step = -1; // the last one with a mark of this stream; the rest is about that
        std::int64_t marks = 0;
        std::int64_t pairs = 0;
        std::vector<std::size_t> slots = {};
    };

    void drop_open(Stream& stream, Place place) const {
        if (std::exchange(stream.open, std::nullopt)) {
            capture_.note(place, "communication marks have no partner");
        }
    }

    void add_communication(const Mark& mark, std::int64_t time, Place place) {
        Stream& stream = streams_.try_emplace(mark.stream, Stream{streams_.size()}).first->second;
        if (std::exchange(stream.step, steps_passed_) != steps_passed_) {
            stream.marks = stream.pairs = 0;
        }
        ++stream.marks;
        if (mark.meaning == Meaning::opens) {
            drop_open(stream, place);
            stream.open = mark;
            stream.open_time = time;
        } else if (!stream.open) {
            capture_.note(place, "communication marks have no partner");
        } else {
            if (stream.pairs == std::ssize(stream.slots)) {
                stream.slots.push_back(add_slot(*stream.open, stream.pairs));
            }
            step_.communication.emplace_back() = {slot_for(stream), stream.open_time, time};
            ++stream.pairs;
            stream.open.reset();
        }
    }

    std::string_view name_of(const Mark& opening) const {
        const std::string_view name = names_.of_tag(opening.tag);
        return name.empty() && file_.is_track() ? names_.of_task(opening.stream, opening.task)
                                                : name;
    }

    // Where a step lacks an operator, those after it keep their own names.
    std::size_t slot_for(const Stream& stream) {
        const std::size_t usual = stream.slots[stream.pairs];
        if (openings_[usual] == std::pair(stream.open->tag, stream.open->task) ||
            name_of(*stream.open) == trace_.slots[usual].name) {
            return usual;
        }
        const auto [other, is_new] =
            other_slots_.try_emplace(std::pair(usual, name_of(*stream.open)));
        if (is_new) {
            other->second = add_slot(*stream.open, stream.pairs);
        }
        return other->second;
    }

    std::size_t add_slot(const Mark& opening, std::int64_t index) {
        const std::string_view name = name_of(opening);
        const std::string_view label =
            file_.is_track() ? mindspore::short_name(name) : mindspore::type_of(name);
        trace_.slots.push_back({opening.stream, index,
                                std::string(label.empty() ? "parallel" : label), std::string(name),
                                streams_[opening.stream].place});
        openings_.emplace_back(opening.tag, opening.task);
        return trace_.slots.size() - 1;
    }

    void end_step(std::int64_t time, Place place) {
        const std::int64_t number = next_number_++;
        const bool is_whole = forward_ && (step_.backward || !file_.is_training());
        if (number == 0) {
            capture_.note(place, "the first step only sets up the input queue, and is left out");
        } else if (!is_whole) {
            capture_.note(place, "steps lack their forward or backward mark, and have no row");
        }
        step_.number = is_whole && number > 0 ? Int(number) : Int();
        step_.forward = forward_.value_or(0);
        step_.start = previous_end_.value_or(step_.forward);
        step_.end = time;
        previous_end_ = time;
        pass_on(place);
    }

    void pass_on(Place place) {
        for (Communication& communication : step_.communication) {
            const auto stream =
                static_cast<std::uint16_t>(*trace_.slots[communication.slot].stream);
            communication.has_columns = streams_[stream].marks % 2 == 0;
        }
        trace_.take(step_, place);
        step_.communication.clear();
        step_.backward.reset();
        forward_.reset();
        ++steps_passed_;
    }

    const Capture& capture_;
    const mindspore::Clock& clock_;
    const MarkFile& file_;
    const MarkNames& names_;
    Trace& trace_;
    std::int64_t next_number_;
    std::int64_t steps_passed_ = 0;
    bool has_marks_ = false; // since the last interruption
    Step step_;
    Int forward_;
    Int previous_end_;
    boost::unordered_flat_map<std::uint16_t, Stream> streams_;
    std::vector<std::pair<std::uint16_t, std::uint16_t>> openings_; // each slot's tag and task
    boost::unordered_flat_map<std::pair<std::size_t, std::string_view>, std::size_t> other_slots_;
};

} // namespace

void read_ascend_marks(const Capture& capture, const mindspore::Clock& clock, Trace& trace) {
    const MarkFile file(capture);
    if (file.runs().empty()) {
        return;
    }
    const MarkNames names(capture);
    trace.forward_operator = names.of_tag(file.tags().forward);
    trace.backward_operator = names.of_tag(file.tags().backward);
    StepBuilder builder(capture, clock, file, names, trace);
    for (const SliceRun& run : file.runs()) {
        file.read(run, trace.meanwhile,
                  [&](const Mark& mark, Place place) { builder.add(mark, place); });
        builder.interrupt(run.back());
    }
}

} // namespace steps
