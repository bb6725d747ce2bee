#include "base/threads.hpp"

#include <sched.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <optional>

namespace host {
namespace {

unsigned limit = 1;

struct Pool {
    tbb::global_control control{tbb::global_control::max_allowed_parallelism, limit};
    tbb::task_arena arena{static_cast<int>(limit)};
};
std::optional<Pool> pool; // made before there is a second thread

// Isolated, so that a thread waiting here never picks up another plugin's work.
template <class Work> void isolated(const Work& work) {
    with_threads([&] { tbb::this_task_arena::isolate(work); });
}

} // namespace

unsigned available_threads() {
    cpu_set_t allowed;
    return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
               ? static_cast<unsigned>(CPU_COUNT(&allowed))
               : static_cast<unsigned>(::sysconf(_SC_NPROCESSORS_ONLN));
}

void limit_threads(unsigned count) { limit = count; }

void end_threads() {
    if (pool) {
        tbb::task_scheduler_handle scheduler{tbb::attach()};
        pool->arena.terminate();
        tbb::finalize(scheduler);
        pool.reset();
    }
}

void with_threads(const std::function<void()>& work) {
    (pool ? *pool : pool.emplace()).arena.execute(work);
}

std::uint32_t slot_count() { return limit == 1 ? 1 : 2 * limit; }

void run_pipeline(const std::function<bool(std::uint32_t)>& start,
                  const std::vector<Stage>& stages) {
    if (limit == 1) {
        while (start(0)) {
            for (const Stage& stage : stages) {
                stage.process(0);
            }
        }
        return;
    }
    // Items leave in order and at most slot_count() are in flight, so slots can go round in turn.
    std::size_t started = 0;
    auto chain = tbb::make_filter<void, std::uint32_t>(
        tbb::filter_mode::serial_in_order, [&](tbb::flow_control& flow) {
            const auto slot = static_cast<std::uint32_t>(started++ % slot_count());
            if (!start(slot)) {
                flow.stop();
            }
            return slot;
        });
    for (std::size_t i = 0; i + 1 < stages.size(); ++i) {
        chain = chain & tbb::make_filter<std::uint32_t, std::uint32_t>(
                            stages[i].in_order ? tbb::filter_mode::serial_in_order
                                               : tbb::filter_mode::parallel,
                            [&stage = stages[i]](std::uint32_t slot) {
                                stage.process(slot);
                                return slot;
                            });
    }
    const auto last = tbb::make_filter<std::uint32_t, void>(tbb::filter_mode::serial_in_order,
                                                            stages.back().process);
    isolated([&] { tbb::parallel_pipeline(slot_count(), chain & last); });
}

void for_each_in_order(std::size_t count, const IndexTask& work, const IndexTask& commit) {
    if (count <= 1) {
        for (std::size_t index = 0; index < count; ++index) {
            work(index, 0);
            commit(index, 0);
        }
        return;
    }
    std::vector<std::size_t> indices(slot_count());
    std::size_t next = 0;
    run_pipeline([&](std::uint32_t slot) { return (indices[slot] = next++) < count; },
                 {{false, [&](std::uint32_t slot) { work(indices[slot], slot); }},
                  {true, [&](std::uint32_t slot) { commit(indices[slot], slot); }}});
}

void for_each_index(std::size_t count, const IndexTask& work) {
    std::atomic<std::size_t> next = 0;
    const auto drain = [&](std::uint32_t slot) {
        for (std::size_t index = next++; index < count; index = next++) {
            work(index, slot);
        }
    };
    if (limit == 1 || count <= 1) {
        drain(0);
    } else {
        isolated([&] { tbb::parallel_for(0U, limit, drain); });
    }
}

void for_each_part(std::size_t count, std::size_t rows,
                   const std::function<void(std::size_t)>& work) {
    if (rows >= many_rows) {
        for_each_index(count, [&](std::size_t index, std::uint32_t /*slot*/) { work(index); });
        return;
    }
    for (std::size_t index = 0; index < count; ++index) {
        work(index);
    }
}

} // namespace host
