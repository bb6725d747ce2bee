// Pairs host calls with the device work they launched: delays, and work shorter than its launch.
#include <analysis/launch_calls.hpp>
#include <analysis/sorting.hpp>
#include <analysis/spans.hpp>
#include <msprof/plugin.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

namespace {

using namespace msprof;
using analysis::accumulate;
using analysis::HostSpan;
using analysis::Interval;

constexpr Table launches{{.name = "launches",
                          .about = "the calls of one name that gave the device work",
                          .order = "-host_ns,name"},
                         column::Text{"name"},
                         column::Int{"count"},
                         column::Int{"tasks"},
                         column::Int{"host_ns"},
                         column::Int{"device_ns"},
                         column::Int{"mean_delay_ns"},
                         column::Int{"min_delay_ns"},
                         column::Int{"max_delay_ns"},
                         column::Int{"short_count"},
                         column::Int{"slow_count"},
                         column::Int{"delayed_count"}};

constexpr Table short_kernels{{.name = "short_kernels",
                               .about = "the runs of one kernel that took less than their launch",
                               .order = "-host_ns,name"},
                              column::Text{"name"},
                              column::Int{"count"},
                              column::Int{"host_ns"},
                              column::Int{"device_ns"}};

constexpr Option<std::int64_t> slow_call_ns{
    "slow_call_ns", "50000", "a longer call is slow, and says nothing about its kernel's size"};
constexpr Option<std::int64_t> long_delay_ns{"long_delay_ns", "100000",
                                             "work that starts later after its call is delayed"};

struct Task {
    std::int64_t correlation;
    Interval time;
    Text name;
    Text kind;
};

// One call with all its work. A graph launch owns many tasks.
struct Launch {
    std::int64_t host = 0;
    std::int64_t device = 0;
    std::int64_t delay = 0;

    Launch(const HostSpan& call, std::span<const Task> tasks) : host(call.time.length()) {
        std::int64_t first_start = INT64_MAX;
        for (const Task& task : tasks) {
            accumulate(device, task.time.length());
            first_start = std::min(first_start, task.time.start);
        }
        delay = analysis::bounded(first_start - call.time.end);
    }
};

struct Totals {
    std::int64_t count = 0;
    std::int64_t host = 0;
    std::int64_t device = 0;

    void add(const Launch& launch) {
        ++count;
        accumulate(host, launch.host);
        accumulate(device, launch.device);
    }
};

struct CallTotals : Totals {
    std::int64_t tasks = 0;
    __int128 delay = 0; // queued launches wait side by side, so this far exceeds the capture
    std::int64_t min_delay = INT64_MAX;
    std::int64_t max_delay = 0;
    std::int64_t short_count = 0;
    std::int64_t slow_count = 0;
    std::int64_t delayed_count = 0;
};

class Launches {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Launch delays, and kernels that are shorter than their launch",
                .needs = {Need{"spans"}.streamed()},
                .provides = {launches, short_kernels},
                .options = {slow_call_ns, long_delay_ns}};
    }

    void consume(Capture& /*capture*/, const Batch& batch) {
        const auto correlations = batch.ints("correlation").values();
        if (correlations.empty()) {
            return;
        }
        const analysis::SpanTimes spans(batch);
        const auto names = batch.texts("name");
        const auto lanes = batch.texts("lane");
        for (std::size_t row = 0; row < spans.size(); ++row) {
            if (correlations[row] == MSPROF_NULL_INT) {
                continue;
            }
            if (kind::is_device_work(spans.kind(row))) {
                tasks_.push_back({correlations[row], spans.time(row), names[row], spans.kind(row)});
            } else if (spans.kind(row) == kind::host) {
                calls_.add(correlations[row], {spans.time(row), names[row], lanes[row]});
            }
        }
    }

    void run(Capture& capture) {
        if (calls_.empty()) {
            return;
        }
        slow_call_ = capture.option(slow_call_ns);
        long_delay_ = capture.option(long_delay_ns);
        calls_.index(capture);
        analysis::sort_by<&Task::correlation>(tasks_.begin(), tasks_.end());
        for (auto first = tasks_.begin(); first != tasks_.end();) {
            const auto last = std::find_if(first, tasks_.end(), [&](const Task& task) {
                return task.correlation != first->correlation;
            });
            if (const HostSpan* call = calls_.find(first->correlation)) {
                add_launch(*call, {first, last});
            }
            first = last;
        }

        for (const auto& [name, sum] : by_call_) {
            capture.rows(launches).add(name, sum.count, sum.tasks, sum.host, sum.device,
                                       static_cast<std::int64_t>(sum.delay / sum.count),
                                       sum.min_delay, sum.max_delay, sum.short_count,
                                       sum.slow_count, sum.delayed_count);
        }
        for (const auto& [name, sum] : by_short_kernel_) {
            capture.rows(short_kernels).add(name, sum.count, sum.host, sum.device);
        }
    }

private:
    void add_launch(const HostSpan& call, std::span<const Task> tasks) {
        const Launch launch(call, tasks);
        const bool is_slow = launch.host > slow_call_;
        const bool is_short = launch.device < launch.host;
        CallTotals& sum = by_call_[call.name];
        sum.add(launch);
        sum.tasks += std::ssize(tasks);
        sum.delay += launch.delay;
        sum.min_delay = std::min(sum.min_delay, launch.delay);
        sum.max_delay = std::max(sum.max_delay, launch.delay);
        sum.short_count += is_short ? 1 : 0;
        sum.slow_count += is_slow ? 1 : 0;
        sum.delayed_count += launch.delay > long_delay_ ? 1 : 0;
        if (is_short && !is_slow && tasks.size() == 1 && tasks.front().kind == kind::compute) {
            by_short_kernel_[tasks.front().name].add(launch);
        }
    }

    analysis::LaunchCalls calls_;
    analysis::GrowingArray<Task> tasks_;
    std::int64_t slow_call_ = 0;
    std::int64_t long_delay_ = 0;
    boost::unordered_flat_map<Text, CallTotals> by_call_;
    boost::unordered_flat_map<Text, Totals> by_short_kernel_;
};

} // namespace

MSPROF_PLUGIN(Launches)
