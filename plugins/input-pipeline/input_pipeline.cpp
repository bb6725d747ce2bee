// MindData, MindSpore's data loader: its stages, its queues, its CPU use, and a verdict.
#include "resources.hpp"
#include "verdict.hpp"

#include <mindspore/layout.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;
using namespace input_pipeline;

constexpr std::string_view pipeline_json = "pipeline_profiling_#.json";
constexpr std::string_view pipeline_csv = "minddata_pipeline_raw_#.csv";
constexpr std::string_view sink_file = "device_queue_profiling_#.txt";
constexpr std::string_view feed_file = "dataset_iterator_profiling_#.txt";
constexpr std::string_view fetch_file = "minddata_getnext_profiling_#.txt";
constexpr std::string_view resource_file = "minddata_cpu_utilization_#.json";

constexpr Option<double> host_empty_share{
    "host_empty_share", "0.3", "The host queue starves if more batches than this find it empty"};
constexpr Option<double> device_empty_share{
    "device_empty_share", "0.1",
    "The device queue starves if more fetches than this find it empty"};
constexpr Option<double> low_fill_share{"low_fill_share", "0.6",
                                        "A stage's queue runs low if it is less full than this"};
constexpr Option<double> busy_share{"busy_share", "0.8",
                                    "The host has no CPU time to spare if it is busier than this"};
constexpr Option<std::int64_t> min_samples{"min_samples", "2",
                                           "The fewest samples by which a stage is judged"};

constexpr Table input_queues{
    {.name = "input_queues"},    column::Text{"queue"},       column::Int{"batches"},
    column::Int{"empty"},        column::Int{"full"},         column::Int{"capacity"},
    column::Float{"mean_fill"},  column::Int{"mean_wait_ns"}, column::Text{"mode"},
    column::Int{"mean_push_ns"}, column::Int{"mean_total_ns"}};

constexpr Table input_resources{{.name = "input_resources",
                                 .about = "a measure of CPU or memory use while data was loaded",
                                 .order = "scope,stage,metric"},
                                column::Text{"scope"},
                                column::Int{"stage"},
                                column::Text{"metric"},
                                column::Int{"samples"},
                                column::Float{"mean"},
                                column::Float{"max"}};

constexpr Table input_samples{{.name = "input_samples",
                               .about = "one sample of a stage's queue, or of CPU or memory use",
                               .detail = true},
                              column::Text{"scope"},
                              column::Int{"stage"},
                              column::Text{"metric"},
                              column::Int{"sample"},
                              column::Int{"batch"},
                              column::Float{"value"}};

class InputPipeline {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads MindData's queues and CPU use, and names the stage that is slow",
                .looks_for = "pipeline_profiling_N.json, device_queue_profiling_N.txt, "
                             "dataset_iterator_profiling_N.txt, minddata_*",
                .needs = {Need{"input_waits"}.streamed().optional()},
                .provides = {tables::input_stages, input_queues, input_batches, input_resources,
                             input_samples, tables::run_info, tables::findings},
                .options = {host_empty_share, device_empty_share, low_fill_share, busy_share,
                            min_samples}};
    }

    // Other plugins read the device's fetches, but a GPU's are enough for a verdict.
    static void discover(Discovery& found) {
        mindspore::claim(
            found, {pipeline_json, pipeline_csv, sink_file, feed_file, fetch_file, resource_file});
    }

    void consume(Capture& /*capture*/, const Batch& waits) {
        const auto sizes = waits.ints("queue_size");
        const auto times = waits.ints("wait_ns");
        for (std::size_t row = 0; row < waits.size(); ++row) {
            device_.take(sizes[row], times[row]);
        }
    }

    void run(Capture& capture) {
        read_queues(capture);
        read_samples(capture);
        add_stages(capture);
        add_resources(capture);
        const Verdict verdict =
            judge({pipeline_.stages, host_, device_, resources_.host_busy_share()},
                  {capture.option(host_empty_share), capture.option(device_empty_share),
                   capture.option(low_fill_share), capture.option(busy_share),
                   capture.option(min_samples)});
        capture.rows(tables::findings)
            .add("input-pipeline", verdict.severity, verdict.summary, verdict.evidence,
                 verdict.advice, verdict.recoverable_ns, verdict.evidence_table);
    }

private:
    // A run that trains in sink mode and evaluates in feed mode is judged by the former.
    void read_queues(Capture& capture) {
        const bool has_samples = mindspore::pick(capture, {resource_file}).has_value();
        for (const auto& [pattern, mode] : {std::pair{sink_file, "sink"}, {feed_file, "feed"}}) {
            if (const auto file = mindspore::pick(capture, {pattern})) {
                Queue queue = read_host_queue(capture, *file, mode, has_samples);
                add_queue(capture, "host", queue);
                if (host_.batches == 0) {
                    host_ = std::move(queue);
                }
            }
        }
        add_queue(capture, "device", device_);
    }

    static void add_queue(Capture& capture, const char* name, const Queue& queue) {
        if (queue.batches > 0 || queue.waits.mean()) {
            capture.rows(input_queues)
                .add(name, queue.batches, queue.empty, queue.full, queue.capacity,
                     queue.fills.exact_mean(), queue.waits.mean(), queue.mode, queue.pushes.mean(),
                     queue.totals.mean());
        }
    }

    void read_samples(Capture& capture) {
        if (const auto file = mindspore::pick(capture, {pipeline_json})) {
            pipeline_ = read_pipeline_json(capture, *file);
        }
        const auto derived = mindspore::pick(capture, {pipeline_csv});
        if (derived && pipeline_.stages.empty()) {
            pipeline_ = read_pipeline_csv(capture, *derived);
        }
        if (const auto file = mindspore::pick(capture, {resource_file})) {
            resources_ = read_resources(capture, *file);
            resources_.match_batches(std::move(host_.stamps_ms));
        }
        const auto record = [&](const char* key, Int value) {
            if (value) {
                capture.rows(tables::run_info).add(key, std::to_string(*value));
            }
        };
        record("input_sampling_interval_ns", pipeline_.sampling_interval_ns
                                                 ? pipeline_.sampling_interval_ns
                                                 : resources_.sampling_interval_ns);
        record("host_cpu_count", resources_.cores);
    }

    void add_stages(Capture& capture) const {
        for (const Stage& stage : pipeline_.stages) {
            capture.rows(tables::input_stages)
                .add(stage.id, stage.type, stage.parent, stage.workers, stage.capacity,
                     stage.has_queue ? Int(stage.fills.values.size()) : std::nullopt,
                     stage.mean_fill(), stage.share());
            add_samples(capture, "stage", stage.id, "queue_size", stage.fills, {});
        }
    }

    void add_resources(Capture& capture) const {
        for (const auto& [scope, stage, metric, series] : resources_.measured) {
            const auto values = resources_.while_working(series);
            capture.rows(input_resources)
                .add(scope, stage, metric, values.size(), mean_of(values),
                     std::ranges::max(values));
            add_samples(capture, scope, stage, metric, series, resources_.batches);
        }
    }

    static void add_samples(Capture& capture, std::string_view scope, Int stage,
                            std::string_view metric, const Series& series,
                            std::span<const std::int64_t> batches) {
        auto& rows = capture.rows(input_samples);
        const Text scope_id = capture.intern(scope);
        const Text metric_id = capture.intern(metric);
        std::size_t sample = series.first_sample;
        for (const double value : series.values) {
            rows.add(scope_id, stage, metric_id, sample,
                     sample < batches.size() ? Int(batches[sample]) : std::nullopt, value);
            ++sample;
        }
    }

    Pipeline pipeline_;
    Resources resources_;
    Queue host_;
    Queue device_;
};

} // namespace

MSPROF_PLUGIN(InputPipeline)
