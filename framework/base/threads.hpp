// The host's thread pool. Its threads start when work first needs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace host {

unsigned available_threads();

// Sets how many threads all later parallel work in this process may use. Starts none.
void limit_threads(unsigned count);

// Waits until the pool's threads have ended, since a process with threads cannot safely fork.
void end_threads();

// Runs `work` where TBB's algorithms have exactly that many threads.
void with_threads(const std::function<void()>& work);

// How many items of a pipeline can be in flight.
std::uint32_t slot_count();

struct Stage {
    bool in_order; // one item at a time, in the order they were started
    std::function<void(std::uint32_t slot)> process;
};

// Calls `start` with a free slot, one call at a time, until it returns false, and passes each
// started slot through the stages. The last stage must be in order. Exceptions reach the caller.
void run_pipeline(const std::function<bool(std::uint32_t slot)>& start,
                  const std::vector<Stage>& stages);

// Calls work(index, slot) for each index in parallel, each followed by commit(index, slot) in
// order.
using IndexTask = std::function<void(std::size_t index, std::uint32_t slot)>;
void for_each_in_order(std::size_t count, const IndexTask& work, const IndexTask& commit);

// As above with no order at all, so a slow item holds back no other.
void for_each_index(std::size_t count, const IndexTask& work);

// Less work than this many rows' worth does not pay for waking threads.
inline constexpr std::size_t many_rows = 1 << 14;

// Calls work(index) for each index, in parallel if they have `many_rows` between them.
void for_each_part(std::size_t count, std::size_t rows,
                   const std::function<void(std::size_t index)>& work);

} // namespace host
