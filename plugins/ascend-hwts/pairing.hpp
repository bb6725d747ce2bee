// Pairing each task's start with its end. Chunks of the log are paired independently, and what one
// leaves open is then stitched to the next, with the same result wherever the chunks are cut.
#pragma once

#include "records.hpp"
#include "task_table.hpp"

namespace hwts {

struct Execution {
    // Values of `start` for an end that its own chunk cannot pair.
    static constexpr std::uint64_t in_earlier_chunk = tick_limit;
    static constexpr std::uint64_t never = tick_limit + 1;

    std::uint64_t start;
    std::uint64_t end;
    std::uint32_t stream;
    std::uint32_t task;
    OperatorId op;
    std::uint32_t record; // the end's place in its batch
};

// As `?:`, which compilers turn into a branch.
constexpr std::uint64_t choose(bool condition, std::uint64_t yes, std::uint64_t no) {
    return no + ((yes - no) & -static_cast<std::uint64_t>(condition));
}

// Pairs one chunk after another, remembering the tasks' operators between them.
class Chunk {
public:
    explicit Chunk(const Operators& operators) : operators_(&operators) {}

    // Pairs records [from, to). Returns whether all were valid and numbered in sequence.
    template <class Records> bool pair(const Records& records, std::size_t from, std::size_t to) {
        begin(to - from);
        // Starts and ends alternate unpredictably, so nothing in this loop branches on which it is.
        Execution* next = executions_.data();
        const std::uint32_t chunk = number_;
        std::uint32_t flaws = 0;
        std::uint32_t sequence = from < to ? records[from].sequence : 0;
        std::uint64_t minimum = minimum_tick_;
        std::int64_t starts = 0;
        std::size_t closed = 0; // starts of this chunk that were ended or replaced
        for (std::size_t index = from; index < to; ++index) {
            const Record record = records[index];
            flaws |= (record.sequence - sequence++) % sequence_range;
            if (record.type > Record::end) [[unlikely]] {
                flaws |= record.is_valid() ? 0 : 1;
                continue;
            }
            Task& task = find(record.stream, record.task);
            if (record.tick < minimum && operators_->sets_minimum_tick(task.op)) [[unlikely]] {
                minimum = record.tick;
            }
            const std::uint64_t start =
                choose(task.chunk == chunk, task.start, Execution::in_earlier_chunk);
            *next = {start,       record.tick, record.stream,
                     record.task, task.op,     static_cast<std::uint32_t>(index)};
            const std::uint64_t is_end = record.type;
            next += is_end;
            closed += start < tick_limit ? 1 : 0;
            starts += static_cast<std::int64_t>(1 - is_end);
            task.start = choose(is_end != 0, Execution::never, record.tick);
            task.chunk = chunk;
        }
        minimum_tick_ = minimum;
        starts_ = starts;
        list_open(records, to, static_cast<std::size_t>(starts) - closed);
        finish(next - executions_.data());
        return flaws == 0;
    }

    // The chunk's ends in order: up to the last that needs stitching, and the complete rest.
    std::span<Execution> head() { return {executions_.data(), head_size_}; }
    std::span<Execution> tail() { return {executions_.data() + head_size_, size_ - head_size_}; }

private:
    friend class Stitcher;

    using Task = TaskTable::Task;

    // Past this many, tasks are forgotten between chunks, so that the table stays in cache.
    static constexpr std::size_t most_tasks = 20'000;

    [[gnu::always_inline]] Task& find(std::uint32_t stream, std::uint32_t id) {
        Task& task = tasks_.find(mindspore::task_key(stream, id));
        return task.chunk != 0 ? task : add(stream, id);
    }

    [[gnu::noinline]] Task& add(std::uint32_t stream, std::uint32_t id) {
        return tasks_.add({mindspore::task_key(stream, id), Execution::in_earlier_chunk, number_,
                           operators_->find(stream, id)});
    }

    // Open tasks mostly started last, so the search goes backwards.
    template <class Records>
    void list_open(const Records& records, std::size_t end, std::size_t count) {
        open_.clear();
        while (open_.size() < count) {
            const Record record = records[--end];
            if (record.type == Record::start) {
                Task& task = find(record.stream, record.task);
                if (task.start != Execution::never) {
                    open_.emplace_back(task.key, std::exchange(task.start, Execution::never));
                }
            }
        }
    }

    void begin(std::size_t records) {
        ++number_;
        minimum_tick_ = tick_limit;
        executions_.resize(std::max(executions_.size(), records));
        if (tasks_.size() > most_tasks) {
            tasks_.clear();
        }
    }

    void finish(std::size_t size) {
        size_ = size;
        for (head_size_ = size; head_size_ > 0; --head_size_) {
            const Execution& execution = executions_[head_size_ - 1];
            if (execution.start > execution.end) {
                break;
            }
        }
    }

    bool has(std::uint64_t key) const { return tasks_.find(key).chunk == number_; }

    const Operators* operators_;
    TaskTable tasks_;
    std::uint32_t number_ = 0;
    std::vector<Execution> executions_;
    std::size_t size_ = 0;
    std::size_t head_size_ = 0;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> open_; // key and start
    std::int64_t starts_ = 0;
    std::uint64_t minimum_tick_ = tick_limit;
};

struct PairCounts {
    std::int64_t starts = 0;
    std::int64_t pairs = 0;
    std::int64_t ends_without_start = 0;
    std::uint64_t minimum_tick = tick_limit; // over the records of named tasks
};

// Takes chunks in order.
class Stitcher {
public:
    const PairCounts& counts() const { return counts_; }

    // Completes the chunk's head and returns what of it is whole. Calls reversed(execution) for
    // each that ends before it starts, and leaves that out.
    template <class Reversed> std::span<Execution> stitch(Chunk& chunk, Reversed reversed) {
        const std::span<Execution> head = chunk.head();
        std::size_t kept = 0;
        std::int64_t unpaired = 0;
        for (Execution execution : head) {
            if (execution.start == Execution::in_earlier_chunk) {
                const auto open = open_.find(mindspore::task_key(execution.stream, execution.task));
                execution.start = open == open_.end() ? Execution::never : open->second;
            }
            if (execution.start == Execution::never) {
                ++unpaired;
            } else if (execution.start > execution.end) {
                reversed(execution);
            } else {
                head[kept++] = execution;
            }
        }
        carry_over(chunk);
        counts_.starts += chunk.starts_;
        counts_.pairs += static_cast<std::int64_t>(chunk.size_) - unpaired;
        counts_.ends_without_start += unpaired;
        counts_.minimum_tick = std::min(counts_.minimum_tick, chunk.minimum_tick_);
        return head.first(kept);
    }

    // After a long loss, an end may belong to a later start than the one that is open.
    void forget_open_tasks() { open_.clear(); }

private:
    // Any record of a task in the chunk has ended or replaced its earlier start.
    void carry_over(const Chunk& chunk) {
        if (open_.bucket_count() <= chunk.tasks_.places().size()) {
            erase_if(open_, [&](const auto& open) { return chunk.has(open.first); });
        } else {
            for (const Chunk::Task& task : chunk.tasks_.places()) {
                if (task.chunk == chunk.number_) {
                    open_.erase(task.key);
                }
            }
        }
        open_.insert(chunk.open_.begin(), chunk.open_.end());
    }

    boost::unordered_flat_map<std::uint64_t, std::uint64_t> open_;
    PairCounts counts_;
};

} // namespace hwts
