// Reads the files of MindData's sampling thread: queue levels, and CPU and memory use.
#include "resources.hpp"
#include "stages.hpp"

#include <mindspore/json_document.hpp>
#include <msprof/csv.hpp>

namespace input_pipeline {
namespace {

namespace json = mindspore::json;
using msprof::Context;
using msprof::File;

// A list ends at a value that no measurement gives, so that the rest keep their sample numbers.
std::vector<double> numbers(const Context& context, const File& file, const json::Value& list) {
    std::vector<double> values;
    std::int64_t lost = 0;
    json::for_each_element(list, [&](const json::Value& value) {
        if (lost == 0 && json::integer(value)) {
            values.push_back(*json::real(value));
        } else {
            ++lost;
        }
    });
    if (lost > 0) {
        context.error(file, "a list of samples holds something that is no measurement", lost);
    }
    return values;
}

void order_by_id(const Context& context, const File& file, std::vector<Stage>& stages) {
    std::ranges::stable_sort(stages, {}, &Stage::id);
    const auto repeats = std::ranges::unique(stages, {}, &Stage::id);
    if (!repeats.empty()) {
        context.error(file, "a stage's id is listed again", std::ssize(repeats));
        stages.erase(repeats.begin(), repeats.end());
    }
}

struct Metric {
    std::string_view section;
    std::string_view key;
    std::string_view scope;
    std::string_view name;
    double unit;        // what 1 is in the file
    bool is_difference; // of two readings, so the first sample has none
};

constexpr double percent = 100;
constexpr double mebibytes = 0x1p-20;

// The "device" of these files is the host.
constexpr auto metrics = std::to_array<Metric>({
    {"device_info", "user_utilization", "host", "user_share", percent, true},
    {"device_info", "sys_utilization", "host", "system_share", percent, true},
    {"device_info", "io_utilization", "host", "io_share", percent, true},
    {"device_info", "idle_utilization", "host", "idle_share", percent, true},
    {"device_info", "context_switch_count", "host", "context_switches", 1, true},
    {"device_info", "runable_processes", "host", "runnable_processes", 1, true},
    {"device_info", "runnable_process", "host", "runnable_processes", 1, false},
    {"system_memory_info", "total_sys_memory_mbytes", "host", "total_bytes", mebibytes, false},
    {"system_memory_info", "used_sys_memory_mbytes", "host", "used_bytes", mebibytes, false},
    {"system_memory_info", "available_sys_memory_mbytes", "host", "available_bytes", mebibytes,
     false},
    {"process_info", "user_utilization", "process", "user_cores", percent, true},
    {"process_info", "sys_utilization", "process", "system_cores", percent, true},
    {"process_memory_info", "pss_mbytes", "process", "pss_bytes", mebibytes, false},
    {"process_memory_info", "rss_mbytes", "process", "rss_bytes", mebibytes, false},
    {"process_memory_info", "vss_mbytes", "process", "vss_bytes", mebibytes, false},
    {"metrics", "user_utilization", "stage", "user_cores", percent, true},
    {"metrics", "sys_utilization", "stage", "system_cores", percent, true},
});

// Old writers leave out the first sample's difference, and newer ones put a 0 there. Lists may be
// shorter or longer than that of the stamps.
Series align(std::vector<double> values, const Metric& metric, std::size_t stamps, bool is_newer) {
    Series series{.first_sample = metric.is_difference ? 1U : 0U, .values = std::move(values)};
    const bool has_placeholder =
        (is_newer && metric.scope != "process") || (stamps > 0 && series.values.size() >= stamps);
    if (metric.is_difference && has_placeholder && !series.values.empty() &&
        series.values[0] == 0) {
        series.values.erase(series.values.begin());
    }
    if (stamps > 0) {
        series.values.resize(std::min(series.values.size(), stamps - series.first_sample));
    }
    for (double& value : series.values) {
        value /= metric.unit;
    }
    return series;
}

} // namespace

Pipeline read_pipeline_json(const Context& context, const File& file) {
    const json::Document document(context, file);
    Pipeline pipeline{.sampling_interval_ns = json::scaled(document["sampling_interval"], 1e6)};
    std::vector<std::pair<std::int64_t, std::int64_t>> feeds;
    json::for_each_element(document["op_info"], [&](const json::Value& entry) {
        const Int id = json::integer(entry["op_id"]);
        if (!id) {
            context.error(file, "a stage has no id");
            return;
        }
        const json::Value queue = entry["metrics"]["output_queue"];
        pipeline.stages.push_back({.id = *id,
                                   .type = std::string(json::text(entry["op_type"])),
                                   .workers = json::integer(entry["num_workers"]),
                                   .has_queue = json::exists(queue),
                                   .capacity = json::integer(queue["length"]),
                                   .fills = {.values = numbers(context, file, queue["size"])}});
        json::for_each_element(entry["children"], [&](const json::Value& child) {
            feeds.emplace_back(json::integer(child).value_or(-1), *id);
        });
    });
    order_by_id(context, file, pipeline.stages);
    for (const auto& [child, parent] : feeds) {
        const auto stage = std::ranges::lower_bound(pipeline.stages, child, {}, &Stage::id);
        if (stage != pipeline.stages.end() && stage->id == child) {
            stage->parent = parent;
        }
    }
    return pipeline;
}

Pipeline read_pipeline_csv(const Context& context, const File& file) {
    namespace csv = msprof::csv;
    const msprof::Csv format{csv::integer("op_id"),
                             csv::string("op_type"),
                             csv::integer("parent_id").nullable(),
                             csv::integer("num_workers").optional(),
                             csv::integer("output_queue_length").nullable(),
                             csv::string("output_queue_size").optional(),
                             csv::real("output_queue_average_size").optional(),
                             csv::millis("sample_interval").optional()};
    Pipeline pipeline;
    simdjson::dom::parser parser;
    context.read(file, format, [&](const auto& rows) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const auto [id, type, parent, workers, capacity, fills, mean, interval] = rows[row];
            const json::Value list = parser.parse(fills.data(), fills.size());
            const std::int64_t bits = id | parent.value_or(0) | workers.value_or(0) |
                                      capacity.value_or(0) | interval.value_or(0);
            if (bits >> 53 != 0 || (!fills.empty() && !list.is_array())) {
                context.error(rows.place(row), "a stage's figures or list of samples are damaged");
                continue;
            }
            pipeline.stages.push_back({id,
                                       std::string(type),
                                       parent,
                                       workers,
                                       capacity.has_value(),
                                       capacity,
                                       {.values = numbers(context, file, list)},
                                       mean});
            pipeline.sampling_interval_ns = interval;
        }
    });
    order_by_id(context, file, pipeline.stages);
    return pipeline;
}

Resources read_resources(const Context& context, const File& file) {
    const json::Document document(context, file);
    Resources resources{.cores = json::integer(document["cpu_processor_num"]),
                        .sampling_interval_ns = json::scaled(document["sampling_interval"], 1e6)};
    for (const double stamp : numbers(context, file, document["time_stamp"])) {
        resources.stamps_ms.push_back(static_cast<std::int64_t>(stamp));
    }
    const bool is_newer = json::exists(document["device_info"]["runnable_process"]);
    const auto measure = [&](const auto& owner, Int stage) {
        for (const Metric& metric : metrics) {
            Series series = align(numbers(context, file, owner[metric.section][metric.key]), metric,
                                  resources.stamps_ms.size(), is_newer);
            if (!series.values.empty()) {
                resources.measured.push_back({metric.scope, stage, metric.name, std::move(series)});
            }
        }
    };
    measure(document, std::nullopt);
    json::for_each_element(document["op_info"], [&](const json::Value& entry) {
        if (const Int stage = json::integer(entry["op_id"])) { // -1 is no stage
            measure(entry, stage);
        }
    });
    return resources;
}

void Resources::match_batches(std::vector<std::int64_t> batch_stamps_ms) {
    if (batch_stamps_ms.empty() || stamps_ms.empty()) {
        return;
    }
    std::ranges::sort(batch_stamps_ms);
    for (const std::int64_t stamp : stamps_ms) {
        batches.push_back(std::ranges::upper_bound(batch_stamps_ms, stamp) -
                          batch_stamps_ms.begin());
    }
    first_working_sample =
        std::ranges::find_if(batches, [](std::int64_t batch) { return batch > 0; }) -
        batches.begin();
}

Float Resources::host_busy_share() const {
    const auto idle = std::ranges::find(measured, "idle_share", &Resource::metric);
    return idle == measured.end() ? Float() : 1 - *mean_of(while_working(idle->series));
}

} // namespace input_pipeline
