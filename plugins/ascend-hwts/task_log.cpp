#include "task_log.hpp"

#include <mindspore/lines.hpp>
#include <mindspore/task_files.hpp>

namespace hwts {
namespace {

using mindspore::SliceRun;
using msprof::LineBatch;
using msprof::RecordBatch;

// A hole of this many records could hold a whole step.
constexpr std::int64_t long_hole = 1024;

// A batch's records, decoded.
struct Decoded {
    std::vector<Record> records;
    std::size_t headings = 0; // lines before the first record

    void decode(const RecordBatch& batch) {
        const BinaryRecords binary(batch);
        records.resize(binary.size());
        for (std::size_t i = 0; i < binary.size(); ++i) {
            records[i] = binary[i];
        }
    }

    void decode(const LineBatch& lines) {
        for (headings = 0; headings < lines.size() && mindspore::is_heading(lines, headings);
             ++headings) {
        }
        records.resize(lines.size() - headings);
        for (std::size_t i = 0; i < records.size(); ++i) {
            records[i] = parse_record(lines[headings + i], lines.is_open(headings + i));
        }
    }

    void widen(TaskIdWidener& widener) {
        for (Record& record : records) {
            if (record.is_valid()) {
                record.task =
                    widener.widen(record.stream, record.task, record.type == Record::start);
            }
        }
    }
};

// One pass that turns records into executions. A batch with nothing amiss is paired in parallel;
// any other is gone through again in order.
class Pass {
public:
    struct Slot {
        Chunk chunk;
        Decoded decoded = {};
        std::shared_ptr<Sink<Execution>> sink = nullptr;
        bool is_paired = false;
        std::uint32_t first_sequence = 0;
        std::size_t size = 0;
    };

    Pass(const msprof::Capture& capture, const Operators& operators,
         const MakeSink<Execution>& make_sink)
        : capture_(capture), operators_(operators), make_sink_(make_sink), sink_(make_sink()),
          widener_(operators.framework()), widens_(widener_.is_needed()) {}

    template <class Format> void read(const SliceRun& run, const Format& format) {
        capture_.read(
            run, format, Slot{Chunk(operators_)},
            [&](Slot& slot, const auto& batch) { parse(slot, batch); },
            [&](Slot& slot, const auto& batch) { commit(slot, batch); });
        stitcher_.forget_open_tasks();
        next_sequence_.reset();
    }

    LogCounts counts() const { return {stitcher_.counts(), records_}; }

private:
    void parse(Slot& slot, const RecordBatch& batch) const { pair(slot, BinaryRecords(batch)); }

    void parse(Slot& slot, const LineBatch& lines) const {
        slot.decoded.decode(lines);
        pair(slot, slot.decoded.records);
    }

    template <class Records> void pair(Slot& slot, const Records& records) const {
        slot.size = records.size();
        slot.is_paired = !widens_ && slot.size > 0 && slot.chunk.pair(records, 0, slot.size);
        if (slot.is_paired) {
            slot.first_sequence = records[0].sequence;
            slot.sink = slot.sink ? slot.sink : make_sink_();
            prepare(*slot.sink, slot.chunk.tail());
        }
    }

    void prepare(Sink<Execution>& sink, std::span<Execution> executions) const {
        if (operators_.framework().has_shared_ids()) {
            for (Execution& execution : executions) {
                if (operators_[execution.op].is_ambiguous) {
                    execution.op = operators_.settle(execution.op, execution.start);
                }
            }
        }
        sink.prepare(executions);
    }

    template <class Batch> void commit(Slot& slot, const Batch& batch) {
        const auto place = [&](std::size_t i) { return batch.place(slot.decoded.headings + i); };
        if (slot.is_paired) {
            count_valid(slot.first_sequence, slot.size, place(0));
            stitch(slot.chunk, place);
            slot.sink->commit();
            return;
        }
        if constexpr (std::is_same_v<Batch, RecordBatch>) {
            slot.decoded.decode(batch);
        }
        if (widens_) {
            slot.decoded.widen(widener_);
        }
        pair_in_order(slot, place);
    }

    template <class Place> void pair_in_order(Slot& slot, Place place) {
        const std::vector<Record>& records = slot.decoded.records;
        std::size_t paired = 0;
        const auto pair_up_to = [&](std::size_t end) {
            slot.chunk.pair(records, std::exchange(paired, end), end);
            stitch(slot.chunk, place);
            prepare(*sink_, slot.chunk.tail());
            sink_->commit();
        };
        for (std::size_t i = 0; i < records.size();) {
            if (records[i].is_valid()) {
                count_valid(records[i].sequence, 1, place(i));
                ++i;
                continue;
            }
            const std::size_t first = i;
            for (; i < records.size() && !records[i].is_valid(); ++i) {
            }
            const auto lost = static_cast<std::int64_t>(i - first);
            capture_.error(place(first), "the record is damaged: bad magic number, type or field",
                           lost);
            next_sequence_.reset();
            hole_ += lost;
            if (hole_ >= long_hole) {
                pair_up_to(i);
                stitcher_.forget_open_tasks();
            }
        }
        pair_up_to(records.size());
    }

    // For `count` valid records that are in sequence among themselves.
    void count_valid(std::uint32_t sequence, std::size_t count, msprof::Place place) {
        if (next_sequence_ && sequence != *next_sequence_) {
            capture_.error(place, "the sequence number jumps: at least this many records were lost",
                           (sequence - *next_sequence_) % sequence_range);
        }
        next_sequence_ = (sequence + count) % sequence_range;
        records_ += static_cast<std::int64_t>(count);
        hole_ = 0;
    }

    template <class Place> void stitch(Chunk& chunk, Place place) {
        const auto head = stitcher_.stitch(chunk, [&](const Execution& reversed) {
            capture_.error(place(reversed.record), "the task ends before it starts");
        });
        if (!head.empty()) {
            prepare(*sink_, head);
            sink_->commit();
        }
    }

    const msprof::Capture& capture_;
    const Operators& operators_;
    const MakeSink<Execution>& make_sink_;
    std::shared_ptr<Sink<Execution>> sink_; // for work done in order
    TaskIdWidener widener_;
    bool widens_;
    Stitcher stitcher_;
    std::optional<std::uint32_t> next_sequence_;
    std::int64_t hole_ = 0;
    std::int64_t records_ = 0;
};

} // namespace

TaskLog::TaskLog(const msprof::Capture& capture, const Operators& operators)
    : capture_(capture), operators_(operators),
      runs_(mindspore::realigned(capture, mindspore::slices(capture, mindspore::task_log_files),
                                 log_records)) {
    const auto text = mindspore::pick(capture, {mindspore::task_log_text_file});
    if (text && !mindspore::has_bytes(capture, runs_)) {
        runs_ = {{*text}};
        is_text_ = true;
    }
}

LogCounts TaskLog::read_executions(const MakeSink<Execution>& make_sink) const {
    Pass pass(capture_, operators_, make_sink);
    for (const SliceRun& run : runs_) {
        is_text_ ? pass.read(run, msprof::Lines{}) : pass.read(run, log_records);
    }
    return pass.counts();
}

void TaskLog::read_records(const MakeSink<Record>& make_sink) const {
    struct Slot {
        Decoded decoded;
        std::shared_ptr<Sink<Record>> sink;
    };
    TaskIdWidener widener(operators_.framework());
    const bool widens = widener.is_needed() && !is_text_;
    const auto parse = [&](Slot& slot, const auto& batch) {
        slot.decoded.decode(batch);
        slot.sink = slot.sink ? slot.sink : make_sink();
        if (!widens) {
            slot.sink->prepare(slot.decoded.records);
        }
    };
    const auto commit = [&](Slot& slot, const auto& /*batch*/) {
        if (widens) {
            slot.decoded.widen(widener);
            slot.sink->prepare(slot.decoded.records);
        }
        slot.sink->commit();
    };
    for (const SliceRun& run : runs_) {
        is_text_ ? capture_.read(run, msprof::Lines{}, Slot(), parse, commit)
                 : capture_.read(run, log_records, Slot(), parse, commit);
    }
}

} // namespace hwts
