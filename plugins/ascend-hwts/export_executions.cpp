#include "export.hpp"

#include <mindspore/output.hpp>
#include <mindspore/task_files.hpp>

#include <queue>

namespace hwts {
namespace {

using mindspore::Output;
using msprof::Capture;
using msprof::Text;

// The table of output_op_compute_time_N.txt. Its digits depend on the order of the additions, which
// is that of completion.
class MeanTimes {
public:
    void add(Text name, std::uint32_t stream, double duration_ms) {
        if (index_of(name) >= places_.size()) {
            places_.resize(2 * index_of(name));
        }
        std::size_t& place = places_[index_of(name)];
        if (place == 0) {
            rows_.push_back({name, stream});
            place = rows_.size();
        }
        rows_[place - 1].total_ms += duration_ms;
        ++rows_[place - 1].count;
    }

    // The operator's row, from 1.
    std::size_t place(Text name) const {
        return index_of(name) < places_.size() ? places_[index_of(name)] : 0;
    }

    void write(const Capture& capture) const {
        Output output;
        output.add("====================op compute time====================\n"
                   "op_name       compute_time(ms) stream_id execution_times\n"
                   "------------  ---------------  ---------\n");
        double sum = 0;
        for (const Row& row : rows_) {
            const double mean = row.total_ms / static_cast<double>(row.count);
            output.add(capture.text(row.name), ' ', mean, ' ', row.stream, ' ', row.count, '\n');
            sum += mean;
        }
        rows_.empty() ? output.add("total op  0 0\n") : output.add("total op  ", sum, " 0\n");
        capture.write(mindspore::export_name(capture, mindspore::operator_times_file),
                      output.text());
    }

private:
    struct Row {
        Text name;
        std::uint32_t stream;
        double total_ms = 0;
        std::int64_t count = 0;
    };

    std::vector<Row> rows_;
    std::vector<std::size_t> places_; // by name
};

constexpr std::uint64_t duration_of(const Execution& execution) {
    return execution.end - execution.start;
}

// What the first pass over the named executions learns. They come in order of their ends, and the
// timeline lists them by their starts.
class Survey {
public:
    const MeanTimes& means() const { return means_; }

    void add(const Execution& execution, Text name, double ticks_per_ms) {
        const std::uint64_t duration = duration_of(execution);
        means_.add(name, execution.stream, static_cast<double>(duration) / ticks_per_ms);
        latest_end_ = std::max(latest_end_, execution.end);
        disorder_ = std::max(disorder_, latest_end_ - execution.end);
        if (duration > ordinary_) {
            long_ones_.push_back(execution);
            if (long_ones_.size() == 2 * most_long_ones) {
                keep_longest();
            }
        }
    }

    // The few longest are kept whole, since waiting for them would hold back all that they overlap.
    std::span<const Execution> long_ones() const { return long_ones_; }
    std::uint64_t longest_ordinary() const { return ordinary_; }

    // No other execution starts longer than this before one that came earlier.
    std::uint64_t most_lag() const { return ordinary_ + disorder_; }

private:
    static constexpr std::size_t most_long_ones = 4096;

    void keep_longest() {
        std::vector<std::uint64_t> durations;
        std::ranges::transform(long_ones_, std::back_inserter(durations), duration_of);
        std::ranges::nth_element(durations, durations.begin() + most_long_ones);
        ordinary_ = durations[most_long_ones];
        std::erase_if(long_ones_,
                      [&](const Execution& one) { return duration_of(one) <= ordinary_; });
    }

    MeanTimes means_;
    std::vector<Execution> long_ones_;
    std::uint64_t ordinary_ = 0;
    std::uint64_t latest_end_ = 0;
    std::uint64_t disorder_ = 0;
};

class Surveyor final : public Sink<Execution> {
public:
    Surveyor(Survey& survey, const Operators& operators, double ticks_per_ms)
        : survey_(survey), operators_(operators), ticks_per_ms_(ticks_per_ms) {}

    void prepare(std::span<const Execution> executions) override { executions_ = executions; }

    void commit() override {
        for (const Execution& execution : executions_) {
            if (execution.op != unnamed) {
                survey_.add(execution, operators_[execution.op].name, ticks_per_ms_);
            }
        }
    }

private:
    Survey& survey_;
    const Operators& operators_;
    double ticks_per_ms_;
    std::span<const Execution> executions_;
};

// One batch's lines of the timeline, in the file's order: by start, then by operator.
struct SortedLines {
    struct Line {
        std::uint64_t start;
        std::uint32_t operator_place;
        std::uint32_t position; // before formatting, of the execution; after, of the line's end

        auto operator<=>(const Line&) const = default;
    };

    std::vector<Line> lines;
    Output output;
    std::size_t number = 0; // of the batch
    std::size_t written = 0;

    auto next_key() const {
        return std::tuple(lines[written].start, lines[written].operator_place, number);
    }
};

// Merges the batches into the file, holding back only lines that a later one could precede.
class TimelineFile {
public:
    TimelineFile(const Capture& capture, std::uint64_t most_lag)
        : capture_(capture), name_(mindspore::export_name(capture, mindspore::timeline_file)),
          most_lag_(most_lag) {
        capture.write(name_, "op_name, stream_id, start_time(ms), duration(ms)\n");
    }

    // Lines that may belong anywhere. Among equals they come last, as they ended.
    void add_ahead(const std::shared_ptr<SortedLines>& batch) {
        batch->number = SIZE_MAX;
        if (!batch->lines.empty()) {
            waiting_.push(batch);
        }
    }

    // Takes the batch and leaves a spent one in its place.
    void add(std::shared_ptr<SortedLines>& batch) {
        if (batch->lines.empty()) {
            return;
        }
        batch->number = batches_++;
        batch->written = 0;
        latest_start_ = std::max(latest_start_, batch->lines.back().start);
        waiting_.push(batch);
        write_before(latest_start_ - std::min(latest_start_, most_lag_));
        if (spent_.empty()) {
            spent_.push_back(std::make_shared<SortedLines>());
        }
        batch = spent_.back();
        spent_.pop_back();
    }

    void write_before(std::uint64_t tick) {
        while (!waiting_.empty() && std::get<0>(waiting_.top()->next_key()) < tick) {
            const std::shared_ptr<SortedLines> batch = waiting_.top();
            waiting_.pop();
            const auto stop = std::tuple(tick, std::uint32_t{0}, std::size_t{0});
            const auto limit = waiting_.empty() ? stop : std::min(stop, waiting_.top()->next_key());
            const std::size_t from =
                batch->written == 0 ? 0 : batch->lines[batch->written - 1].position;
            while (batch->written < batch->lines.size() && batch->next_key() < limit) {
                ++batch->written;
            }
            put(batch->output.text().substr(from,
                                            batch->lines[batch->written - 1].position - from));
            batch->written < batch->lines.size() ? waiting_.push(batch) : spent_.push_back(batch);
        }
        flush();
    }

private:
    struct Later {
        bool operator()(const auto& one, const auto& other) const {
            return one->next_key() > other->next_key();
        }
    };

    // Where batches interleave the pieces are short, and are gathered first.
    void put(std::string_view text) {
        constexpr std::size_t long_piece = std::size_t{1} << 16;
        if (text.size() + gathered_.size() < long_piece) {
            gathered_.add(text);
            return;
        }
        flush();
        capture_.write(name_, text);
    }

    void flush() {
        if (gathered_.size() > 0) {
            capture_.write(name_, gathered_.text());
            gathered_.clear();
        }
    }

    using Batches = std::vector<std::shared_ptr<SortedLines>>;

    const Capture& capture_;
    std::string name_;
    std::uint64_t most_lag_;
    std::uint64_t latest_start_ = 0;
    std::size_t batches_ = 0;
    std::priority_queue<Batches::value_type, Batches, Later> waiting_;
    Batches spent_;
    Output gathered_;
};

class LineFormat {
public:
    LineFormat(const Capture& capture, const Operators& operators, const MeanTimes& means,
               double ticks_per_ms)
        : ticks_per_ms_(ticks_per_ms) {
        for (OperatorId id = 0; id < operators.size(); ++id) {
            const Text name = operators[id].name;
            labels_.push_back({capture.text(name), static_cast<std::uint32_t>(means.place(name))});
        }
    }

    // Formats the named executions that last no more than `longest` ticks.
    void fill(SortedLines& batch, std::span<const Execution> executions,
              std::uint64_t longest) const {
        batch.lines.clear();
        batch.output.clear();
        for (std::uint32_t index = 0; const Execution& execution : executions) {
            if (execution.op != unnamed && duration_of(execution) <= longest) {
                batch.lines.push_back({execution.start, labels_[execution.op].place, index});
            }
            ++index;
        }
        sort_nearly_sorted(batch.lines);
        for (SortedLines::Line& line : batch.lines) {
            add_line(batch.output, executions[line.position]);
            line.position = static_cast<std::uint32_t>(batch.output.size());
        }
    }

private:
    struct Label {
        std::string_view name;
        std::uint32_t place;
    };

    // A line is out of place by as many as its task overlaps: mostly few enough to insert it.
    static void sort_nearly_sorted(std::vector<SortedLines::Line>& lines) {
        std::size_t moves = 0;
        for (std::size_t i = 1; i < lines.size(); ++i) {
            const SortedLines::Line line = lines[i];
            std::size_t at = i;
            for (; at > 0 && line < lines[at - 1]; --at) {
                lines[at] = lines[at - 1];
            }
            lines[at] = line;
            moves += i - at;
            if (moves > 16 * lines.size()) {
                std::ranges::sort(lines, std::less());
                return;
            }
        }
    }

    void add_line(Output& output, const Execution& execution) const {
        const auto add = [&](auto in_ms) {
            output.add(labels_[execution.op].name, ',', execution.stream, ',',
                       in_ms(execution.start), ',', in_ms(duration_of(execution)), '\n');
        };
        if (ticks_per_ms_ == 1e5) {
            add([](std::uint64_t ticks) {
                return mindspore::Scaled{static_cast<std::int64_t>(ticks), 5};
            });
        } else {
            add([&](std::uint64_t ticks) { return static_cast<double>(ticks) / ticks_per_ms_; });
        }
    }

    std::vector<Label> labels_; // by operator
    double ticks_per_ms_;
};

class TimelineLines final : public Sink<Execution> {
public:
    TimelineLines(TimelineFile& file, const LineFormat& format, std::uint64_t longest)
        : file_(file), format_(format), longest_(longest) {}

    void prepare(std::span<const Execution> executions) override {
        format_.fill(*batch_, executions, longest_);
    }

    void commit() override { file_.add(batch_); }

private:
    TimelineFile& file_;
    const LineFormat& format_;
    std::uint64_t longest_;
    std::shared_ptr<SortedLines> batch_ = std::make_shared<SortedLines>();
};

} // namespace

void export_executions(const Capture& capture, const TaskLog& log, const Operators& operators,
                       const mindspore::Clock& clock) {
    const double ticks_per_ms = static_cast<double>(clock.tick_hertz()) / 1000;
    Survey survey;
    log.read_executions(
        [&] { return std::make_shared<Surveyor>(survey, operators, ticks_per_ms); });
    survey.means().write(capture);

    const LineFormat format(capture, operators, survey.means(), ticks_per_ms);
    TimelineFile file(capture, survey.most_lag());
    const auto long_lines = std::make_shared<SortedLines>();
    format.fill(*long_lines, survey.long_ones(), tick_limit);
    file.add_ahead(long_lines);
    log.read_executions(
        [&] { return std::make_shared<TimelineLines>(file, format, survey.longest_ordinary()); });
    file.write_before(tick_limit);
}

void export_stored(const Capture& capture, const Operators& operators,
                   const mindspore::Clock& clock) {
    const auto timeline = mindspore::pick_filled(capture, {mindspore::timeline_file});
    if (!timeline) {
        mindspore::export_copy(capture, mindspore::operator_times_file);
        return;
    }
    mindspore::export_copy(capture, mindspore::timeline_file);
    MeanTimes means;
    read_timeline(capture, *timeline, operators.framework(), clock, [&](auto runs) {
        for (const TimedRun& run : runs) {
            means.add(run.op.name, run.stream, static_cast<double>(run.duration_ns) / 1e6);
        }
    });
    means.write(capture);
}

} // namespace hwts
