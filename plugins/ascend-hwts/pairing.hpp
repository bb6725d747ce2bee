// Pairing each task's start with its end. Chunks of the log are paired independently, and what one
// leaves open is then stitched to the next, with the same result wherever the chunks are cut.
#pragma once

#include "operators.hpp"
#include "records.hpp"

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

// Task keys differ in a few low bits of each half, which one wide multiplication spreads.
struct KeyHash {
    using is_avalanching = void; // NOLINT(readability-identifier-naming): Boost's name

    std::size_t operator()(std::uint64_t key) const {
        __extension__ const auto product = static_cast<unsigned __int128>(key) * 0x9E3779B97F4A7C15;
        return static_cast<std::size_t>(product >> 64) ^ static_cast<std::size_t>(product);
    }
};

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
        for (std::size_t index = from; index < to; ++index) {
            const Record record = records[index];
            flaws |= (record.sequence - sequence++) % sequence_range;
            if (record.type > Record::end) [[unlikely]] {
                flaws |= record.is_valid() ? 0 : 1;
                continue;
            }
            Task& task = find(record.stream, record.task);
            if (record.tick < minimum && (*operators_)[task.op].sets_minimum_tick) [[unlikely]] {
                minimum = record.tick;
            }
            const std::uint64_t start =
                task.chunk == chunk ? task.start : Execution::in_earlier_chunk;
            *next = {start,       record.tick, record.stream,
                     record.task, task.op,     static_cast<std::uint32_t>(index)};
            const std::uint64_t is_end = record.type;
            next += is_end;
            starts += static_cast<std::int64_t>(1 - is_end);
            task.start = record.tick + ((Execution::never - record.tick) & -is_end);
            task.chunk = chunk;
        }
        minimum_tick_ = minimum;
        starts_ = starts;
        finish(next - executions_.data());
        return flaws == 0;
    }

    // The chunk's ends in order: up to the last that needs stitching, and the complete rest.
    std::span<Execution> head() { return {executions_.data(), head_size_}; }
    std::span<Execution> tail() { return {executions_.data() + head_size_, size_ - head_size_}; }

private:
    friend class Stitcher;

    struct Task {
        std::uint64_t start = Execution::never;
        std::uint32_t chunk = 0; // the last one that had a record of it
        OperatorId op = unnamed;
    };

    [[gnu::always_inline]] Task& find(std::uint32_t stream, std::uint32_t task) {
        const auto found = tasks_.find(mindspore::task_key(stream, task));
        return found != tasks_.end() ? found->second : add(stream, task);
    }

    [[gnu::noinline]] Task& add(std::uint32_t stream, std::uint32_t task) {
        return tasks_[mindspore::task_key(stream, task)] = {.op = operators_->find(stream, task)};
    }

    void begin(std::size_t records) {
        ++number_;
        minimum_tick_ = tick_limit;
        executions_.resize(std::max(executions_.size(), records));
        if (tasks_.size() > 4 * records) { // bounds memory, and the cost of visiting them all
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
        open_.clear();
        for (const auto& [key, task] : tasks_) {
            if (task.start != Execution::never && task.chunk == number_) {
                open_.emplace_back(key, task.start);
            }
        }
    }

    bool has(std::uint64_t key) const {
        const auto found = tasks_.find(key);
        return found != tasks_.end() && found->second.chunk == number_;
    }

    const Operators* operators_;
    boost::unordered_flat_map<std::uint64_t, Task, KeyHash> tasks_;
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
        if (open_.bucket_count() <= 4 * chunk.tasks_.size()) {
            erase_if(open_, [&](const auto& open) { return chunk.has(open.first); });
        } else {
            for (const auto& [key, task] : chunk.tasks_) {
                if (task.chunk == chunk.number_) {
                    open_.erase(key);
                }
            }
        }
        open_.insert(chunk.open_.begin(), chunk.open_.end());
    }

    boost::unordered_flat_map<std::uint64_t, std::uint64_t, KeyHash> open_;
    PairCounts counts_;
};

} // namespace hwts
