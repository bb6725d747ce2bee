// The marks in training_trace or ts_track.data, in one form.
#pragma once

#include "steps.hpp"

#include <algorithm>

namespace steps {

inline constexpr mindspore::MarkedRecords training_records{{20}}; // which have no mark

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

inline constexpr Tags track_tags{2, 3, 4, 10'000, 19'999};
constexpr Tags training_tags(std::uint64_t end) { return {1, 2, end, 3, end - 1}; }
inline constexpr std::uint64_t early_end_tag = 255;
inline constexpr std::uint64_t late_end_tag = 65'535;

class MarkFile {
public:
    explicit MarkFile(const msprof::Capture& capture)
        : capture_(capture), runs_(mindspore::slices(capture, mindspore::track_files)),
          is_track_(mindspore::has_bytes(capture, runs_)) {
        if (!is_track_) {
            runs_ = mindspore::slices(capture, training_files);
        }
        runs_ = mindspore::realigned(capture, runs_, format());
        constexpr std::size_t head_size = 2 << 20;
        // Which tag ends a step, and whether steps have a backward pass, show within the first few.
        const std::string head = runs_.empty() ? "" : capture.peek(runs_.front(), head_size);
        const auto has_tag = [&](std::uint64_t tag) {
            for (std::size_t at = format().first_record(head); at + format().size <= head.size();
                 at += format().size) {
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
    const std::vector<mindspore::SliceRun>& runs() const { return runs_; }

    // Calls take(mark, place) in file order, and meanwhile() now and then on any thread.
    template <class Take>
    void read(const mindspore::SliceRun& run, const std::function<void()>& meanwhile,
              Take take) const {
        const auto help = [&](int /*state*/, const msprof::RecordBatch& /*records*/) {
            meanwhile();
        };
        capture_.read(
            run, format(), 0, help, [&](int /*state*/, const msprof::RecordBatch& records) {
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
    const mindspore::MarkedRecords& format() const {
        return is_track_ ? mindspore::track_records : training_records;
    }

    bool is_damaged(const char* record) const {
        return is_track_ ? !mindspore::track_records.is_marked(record)
                         : std::ranges::all_of(record, record + training_records.size,
                                               std::logical_not());
    }

    std::uint64_t tag_of(const char* record) const {
        if (!is_track_) {
            return msprof::load<std::uint64_t>(record, 0);
        }
        const auto mark = mindspore::decode_track_mark(record);
        return mark ? mark->tag : 0;
    }

    Mark decode(const char* record) const {
        const std::uint64_t tag = tag_of(record);
        return {tags_.meaning(tag), msprof::load<std::uint16_t>(record, is_track_ ? 32 : 10),
                msprof::load<std::uint16_t>(record, is_track_ ? 34 : 8),
                static_cast<std::uint16_t>(tag),
                msprof::load<std::uint64_t>(record, is_track_ ? 8 : 12)};
    }

    const msprof::Capture& capture_;
    std::vector<mindspore::SliceRun> runs_;
    bool is_track_;
    bool is_training_ = false;
    Tags tags_ = track_tags;
};

} // namespace steps
