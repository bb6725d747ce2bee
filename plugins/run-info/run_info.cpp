// A MindSpore run's settings, from profiler_info_N.json and the clock files.
#include <mindspore/clock.hpp>
#include <mindspore/layout.hpp>
#include <mindspore/output.hpp>
#include <mindspore/task_files.hpp>
#include <msprof/plugin.hpp>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <map>

namespace {

using namespace msprof;
using mindspore::Patterns;
namespace json = boost::json;

constexpr std::string_view profiler_info_file = "profiler_info_#.json";
const Patterns own_files{profiler_info_file, "start_info.#",    "end_info.#",      "info.json.#",
                         "host_start.log.#", "dev_start.log.#", "start_time_#.txt"};

// A capture with one of these has a clock to describe and a rank to export, whatever else it lacks.
const Patterns timed_files =
    mindspore::task_files +
    Patterns{"gpu_op_*_info_#.csv", "cpu_op_*_info_#.csv", "step_trace_raw_#_detail_time.csv"};

// Only keys known to be harmless are taken: the files also name hosts, addresses and folders.
constexpr auto profiler_keys = std::to_array<std::string_view>({"context_mode",
                                                                "rank_id",
                                                                "rank_size",
                                                                "stage_num",
                                                                "graph_ids",
                                                                "ms_version",
                                                                "parallel_mode",
                                                                "is_heterogeneous",
                                                                "profiling_start_time",
                                                                "profiling_stop_time",
                                                                "analyse_start_time",
                                                                "analyse_end_time",
                                                                "export_start_time",
                                                                "export_end_time",
                                                                "all_export",
                                                                "system_time",
                                                                "system_cnt",
                                                                "diff_time",
                                                                "jit_level",
                                                                "data_simplification"});

struct Renamed {
    std::string_view file;
    std::string_view recorded;
    const char* key;
};

constexpr auto device_keys = std::to_array<Renamed>({
    {"info.json.#", "ai_core_num", "ai_core_num"},
    {"info.json.#", "aiv_num", "aiv_num"},
    {"info.json.#", "ai_cpu_core_num", "ai_cpu_core_num"},
    {"info.json.#", "aic_frequency", "aic_frequency_mhz"},
    {"info.json.#", "aiv_frequency", "aiv_frequency_mhz"},
    {"info.json.#", "hwts_frequency", "hwts_frequency_mhz"},
    {"start_info.#", "collectionDateBegin", "collection_start_time"},
    {"start_info.#", "collectionTimeBegin", "collection_start_unix_us"},
    {"end_info.#", "collectionDateEnd", "collection_end_time"},
    {"end_info.#", "collectionTimeEnd", "collection_end_unix_us"},
});

using Settings = std::map<std::string, std::string, std::less<>>;

std::string to_text(const json::value& value) {
    return value.is_string() ? std::string(value.get_string()) : json::serialize(value);
}

Int number(const Settings& settings, std::string_view key) {
    const auto found = settings.find(key);
    return found == settings.end() ? Int() : parse_integer(found->second);
}

// An object, or one encoded in a string. Values that could be paths are left out.
void add_options(const json::value& recorded, Settings& settings) {
    json::error_code failure;
    const json::value options =
        recorded.is_string() ? json::parse(recorded.get_string(), failure) : recorded;
    if (const json::object* object = options.if_object()) {
        for (const auto& option : *object) {
            const std::string value = to_text(option.value());
            if (value.find_first_of("/\\") == std::string::npos) {
                settings["profiling_options." + std::string(option.key())] = value;
            }
        }
    }
}

void add_profiler_info(const Capture& capture, const File& file, Settings& settings) {
    const auto text = read_text(capture, file, std::size_t{1} << 24);
    if (!text) {
        return;
    }
    json::error_code failure;
    const json::value document = json::parse(*text, failure);
    const json::object* object = document.if_object();
    if (object == nullptr) {
        capture.error(file, "the file is not a whole JSON object");
        return;
    }
    for (const std::string_view key : profiler_keys) {
        const json::value* value = object->if_contains(key);
        if (value != nullptr && !value->is_null()) {
            settings[std::string(key)] = to_text(*value);
        }
    }
    if (const json::value* options = object->if_contains("profiling_options")) {
        add_options(*options, settings);
    }
}

// The keys that analyses read.
void add_parallelism(Int rank, Settings& settings) {
    const Int ranks = number(settings, "rank_size");
    const Int stages = number(settings, "stage_num");
    if (ranks > 0) {
        settings["world_size"] = std::to_string(*ranks);
    }
    if (stages > 0) {
        settings["pipeline_stages"] = std::to_string(*stages);
    }
    if (stages > 0 && ranks >= stages && rank >= 0 && rank < ranks && *ranks % *stages == 0) {
        settings["pipeline_stage"] = std::to_string(*rank / (*ranks / *stages));
    }
}

void add_device(const Capture& capture, const mindspore::Clock& clock, Settings& settings) {
    std::map<std::string_view, std::string> texts{
        {"info.json.#", std::string(clock.device_info())}};
    for (const std::string_view file : {"start_info.#", "end_info.#"}) {
        texts[file] = mindspore::read_settings(capture, {file}, "its times may be missing").text;
    }
    for (const Renamed& entry : device_keys) {
        settings[entry.key] = mindspore::json_scalar(texts[entry.file], entry.recorded);
    }
}

void add_clock(const Capture& capture, const mindspore::Clock& clock, Settings& settings) {
    if (clock.is_foreign()) {
        return;
    }
    if (capture.backend() == "gpu") {
        settings["clock"] = "gpu";
    } else if (capture.backend() == "cpu") {
        settings["clock"] = "host_monotonic";
    } else if (capture.backend() == "ascend") {
        settings["clock"] = clock.is_tied_to_host() ? "host_monotonic" : "device";
    }
    const std::string_view host = clock.host_start();
    const Int unix_ns = mindspore::labelled_number(host, "clock_realtime");
    const Int monotonic_ns = mindspore::labelled_number(host, "clock_monotonic_raw");
    if (unix_ns >= 0 && monotonic_ns >= 0) {
        settings["host_start_unix_ns"] = std::to_string(*unix_ns);
        settings["host_start_monotonic_ns"] = std::to_string(*monotonic_ns);
        if (clock.is_tied_to_host()) {
            settings["unix_offset_ns"] = std::to_string(*unix_ns - *monotonic_ns);
        }
    }
}

struct RunInfo {
    static About about() {
        return {.version = "0.1.0",
                .summary = "A MindSpore run's settings and clocks",
                .looks_for = "profiler_info_N.json, info.json.N, start_info.N, host_start.log.N",
                .provides = {tables::run_info},
                .exports = {mindspore::export_format}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, own_files + timed_files, {.clock = true});
    }

    void run(Capture& capture) {
        Settings settings;
        if (const auto file = mindspore::pick(capture, {profiler_info_file})) {
            add_profiler_info(capture, *file, settings);
        }
        const Int recorded = number(settings, "rank_id");
        const bool is_rank = recorded >= 0 && recorded <= INT32_MAX;
        if (is_rank) {
            capture.identify(recorded);
        }
        add_parallelism(is_rank ? recorded : capture.rank(), settings);
        const mindspore::Clock clock(capture);
        add_device(capture, clock, settings);
        add_clock(capture, clock, settings);
        for (const auto& [key, value] : settings) {
            if (!value.empty()) {
                capture.rows(tables::run_info).add(key, value);
            }
        }
    }

    // MindInsight finds no device in a folder without this file.
    void write_export(Capture& capture, std::string_view /*format*/) {
        if (!mindspore::export_copy(capture, profiler_info_file)) {
            capture.write(mindspore::export_name(capture, profiler_info_file),
                          mindspore::export_name(capture, "{\"rank_id\": #}"));
        }
    }
};

} // namespace

MSPROF_PLUGIN(RunInfo)
