// Steps from the marks in training_trace or ts_track.data.
#include "steps.hpp"

#include <mindspore/framework.hpp>
#include <mindspore/items.hpp>
#include <mindspore/names.hpp>
#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

namespace steps {
namespace {

using namespace msprof;
using mindspore::SliceRun;

constexpr Records training_records{20};

enum class Meaning : std::uint8_t { forward, backward, step_end, opens, closes, lost, nothing };

struct Mark {
    Meaning meaning;
    std::uint16_t stream;
    std::uint16_t task;
    std::uint16_t tag;
    std::uint64_t tick;
};

// What the two files' tags mean.
struct Tags {
    std::uint64_t forward;
    std::uint64_t backward;
    std::uint64_t step_end;
    std::uint64_t first_communication; // opens; from there on, tags close and open in turn
    std::uint64_t last_communication;

    Meaning meaning(std::uint64_t tag) const {
        if (tag >= first_communication && tag <= last_communication) {
            return (tag - first_communication) % 2 == 0 ? Meaning::opens : Meaning::closes;
        }
        if (tag == step_end) {
            return Meaning::step_end;
        }
        return tag == forward    ? Meaning::forward
               : tag == backward ? Meaning::backward
                                 : Meaning::nothing;
    }
};

constexpr Tags track_tags{2, 3, 4, 10'000, 19'999};
constexpr Tags training_tags(std::uint64_t end) { return {1, 2, end, 3, end - 1}; }
constexpr std::uint64_t early_end_tag = 255;
constexpr std::uint64_t late_end_tag = 65'535;

class MarkFile {
public:
    explicit MarkFile(const Capture& capture)
        : capture_(capture), runs_(mindspore::slices(capture, mindspore::track_files)),
          is_track_(mindspore::has_bytes(capture, runs_)) {
        if (!is_track_) {
            runs_ = mindspore::slices(capture, training_files);
        }
        // Which tag ends a step, and whether steps have a backward pass, show within the first few.
        const std::string head = runs_.empty() ? "" : capture.peek(runs_.front(), head_size());
        const auto has_tag = [&](std::uint64_t tag) {
            for (std::size_t at = 0; at + format().size <= head.size(); at += format().size) {
                if (tag_of(&head[at]) == tag) {
                    return true;
                }
            }
            return false;
        };
        tags_ = is_track_ ? track_tags
                          : training_tags(has_tag(late_end_tag) ? late_end_tag : early_end_tag);
        is_training_ = has_tag(tags_.backward);
    }

    bool is_track() const { return is_track_; }
    bool is_training() const { return is_training_; }
    const Tags& tags() const { return tags_; }
    const std::vector<SliceRun>& runs() const { return runs_; }

    // Calls take(mark, place) in file order.
    template <class Take> void read(const SliceRun& run, Take take) const {
        capture_.read(run, format(), [&](const RecordBatch& records) {
            for (std::size_t i = 0; i < records.size(); ++i) {
                const char* record = records[i];
                if (is_damaged(record)) {
                    capture_.error(records.place(i),
                                   "the record is damaged: zeros, or a wrong size");
                    take(Mark{.meaning = Meaning::lost}, records.place(i));
                } else if (const Mark mark = decode(record); mark.meaning != Meaning::nothing) {
                    take(mark, records.place(i));
                }
            }
        });
    }

private:
    Records format() const { return is_track_ ? mindspore::track_records : training_records; }

    std::size_t head_size() const {
        constexpr std::uint64_t most = 1 << 21;
        std::uint64_t size = 0;
        for (const File& slice : runs_.front()) {
            size += slice.path.ends_with(".gz") ? most : slice.size;
        }
        return std::min(size, most);
    }

    bool is_damaged(const char* record) const {
        return is_track_ ? !mindspore::is_track_record(record)
                         : std::ranges::all_of(record, record + training_records.size,
                                               std::logical_not());
    }

    std::uint64_t tag_of(const char* record) const {
        if (!is_track_) {
            return load<std::uint64_t>(record, 0);
        }
        const auto mark = mindspore::decode_track_mark(record);
        return mark ? mark->tag : 0;
    }

    Mark decode(const char* record) const {
        const std::uint64_t tag = tag_of(record);
        return {tags_.meaning(tag), load<std::uint16_t>(record, is_track_ ? 32 : 10),
                load<std::uint16_t>(record, is_track_ ? 34 : 8), static_cast<std::uint16_t>(tag),
                load<std::uint64_t>(record, is_track_ ? 8 : 12)};
    }

    const Capture& capture_;
    std::vector<SliceRun> runs_;
    bool is_track_;
    bool is_training_ = false;
    Tags tags_ = track_tags;
};

// The operators that marks stand for.
class MarkNames {
public:
    explicit MarkNames(const Capture& capture) : capture_(capture), framework_(capture) {
        for (const SliceRun& run : mindspore::slices(capture, point_files)) {
            capture.read(run, Lines{}, [&](const LineBatch& lines) {
                for (std::size_t i = 0; i < lines.size(); ++i) {
                    add_point(lines[i], lines.place(i));
                }
            });
        }
        for (const SliceRun& run : mindspore::slices(capture, step_info_files)) {
            capture.read(run, Records{64}, [&](const RecordBatch& records) {
                for (std::size_t i = 0; i < records.size(); ++i) {
                    if (mindspore::has_magic(capture, records, i)) {
                        by_tag_[load<std::uint8_t>(records[i], 36)] =
                            of_task(load<std::uint32_t>(records[i], 8),
                                    load<std::uint32_t>(records[i], 12));
                    }
                }
            });
        }
    }

    std::string_view of_tag(std::uint64_t tag) const {
        const auto found = by_tag_.find(tag);
        return found == by_tag_.end() ? "" : found->second;
    }

    std::string_view of_task(std::uint32_t stream, std::uint32_t id) const {
        const mindspore::Task* task = framework_.find(stream, id);
        return task == nullptr ? "" : capture_.text(task->name);
    }

    // The graph that sets up the input queue then runs first, and marks a step of its own.
    bool has_setup_step() const {
        return std::ranges::any_of(framework_.tasks(), [&](const mindspore::Task& task) {
            return capture_.text(task.name).starts_with("Default/InitDataSetQueue");
        });
    }

private:
    void add_point(std::string_view line, Place place) {
        const Int tag = parse_integer(take_first(line, ' '));
        if (tag >= 0 && !line.empty()) {
            by_tag_[*tag] = capture_.text(capture_.intern(trim(line)));
        } else {
            capture_.error(place, "the line is not TAG NAME");
        }
    }

    const Capture& capture_;
    mindspore::Framework framework_;
    boost::unordered_flat_map<std::uint64_t, std::string_view> by_tag_;
};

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
            step_.communication.push_back({slot_for(stream), stream.open_time, time});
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
        file.read(run, [&](const Mark& mark, Place place) { builder.add(mark, place); });
        builder.interrupt(run.back());
    }
}

} // namespace steps
