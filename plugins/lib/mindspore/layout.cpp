#include <mindspore/layout.hpp>

#include <mindspore/clock.hpp>
#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

#include <deque>
#include <map>
#include <set>

namespace mindspore {
namespace {

using msprof::File;
using msprof::Int;

// Raw files are named STEM.DEVICE.slice_K. All but the last stem are read by some plugin.
constexpr auto raw_stems = std::to_array<std::string_view>(
    {"hwts.data", "hwts.log.data.*", "Framework.*", "DATA_PREPROCESS.*AICPU*", "aicpu.data",
     "training_trace.*", "ts_track.data", "stars_soc.data"});

constexpr auto clock_names = std::to_array<std::string_view>(
    {"host_start.log.#", "dev_start.log.#", "start_info.#", "end_info.#", "info.json.#"});

// Processed files of one family carry the same id, be it a rank or a device. Families are given to
// captures in this order.
enum class Family : std::uint8_t { ascend, gpu, info, steps, cluster, cpu, data };

struct ProcessedName {
    std::string_view pattern; // its last '#' is the id
    Family family;
    const char* backend = nullptr;
};

constexpr auto processed_names = std::to_array<ProcessedName>({
    {"output_format_data_hwts_#.txt", Family::ascend, "ascend"},
    {"output_op_compute_time_#.txt", Family::ascend, "ascend"},
    {"output_timeline_data_#.txt", Family::ascend, "ascend"},
    {"output_data_preprocess_aicpu_#.txt", Family::ascend, "ascend"},
    {"framework_raw_#.csv", Family::ascend, "ascend"},
    {"aicore_intermediate_#_*.csv", Family::ascend, "ascend"},
    {"aicpu_intermediate_#.csv", Family::ascend, "ascend"},
    {"pynative_op_intermediate_#_*.csv", Family::ascend, "ascend"},
    {"minddata_aicpu_#.txt", Family::ascend, "ascend"},
    {"min_cycle_counter_#.txt", Family::ascend, "ascend"},
    {"ascend_timeline_*_#.json", Family::ascend, "ascend"},
    {"timeline_display_#.json", Family::ascend, "ascend"},
    {"gpu_op_*_info_#.csv", Family::gpu, "gpu"},
    {"gpu_activity_data_#.csv", Family::gpu, "gpu"},
    {"gpu_op_execute_timestamp_#.txt", Family::gpu, "gpu"},
    {"op_execute_timestamp_#.txt", Family::gpu, "gpu"},
    {"activity_execute_timestamp_#.txt", Family::gpu, "gpu"},
    {"step_trace_profiling_#.txt", Family::gpu, "gpu"},
    {"gpu_framework_#.txt", Family::gpu, "gpu"},
    {"gpu_timeline_*_#.json", Family::gpu, "gpu"},
    {"dynamic_shape_info_#.json", Family::gpu, "gpu"},
    {"profiler_info_#.json", Family::info},
    {"step_trace_raw_#_detail_time.csv", Family::steps},
    {"step_trace_point_info_#.json", Family::steps},
    {"start_time_#.txt", Family::steps},
    {"memory_usage_#.pb", Family::steps, "ascend"},
    {"memory_usage_*_#.json", Family::steps, "ascend"},
    {"ascend_cluster_analyse_*_#.csv", Family::cluster, "ascend"},
    {"gpu_cluster_analyse_*_#.csv", Family::cluster, "gpu"},
    {"hccl_raw_#.csv", Family::cluster, "ascend"},
    {"flops_summary_#.json", Family::cluster},
    {"cpu_op_*_info_#.csv", Family::cpu, "cpu"},
    {"cpu_op_execute_timestamp_#.txt", Family::cpu, "cpu"},
    {"cpu_framework_#.txt", Family::cpu, "cpu"},
    {"cpu_timeline_*_#.json", Family::cpu, "cpu"},
    {"host_info_#.csv", Family::cpu},
    {"host_memory_#.csv", Family::cpu},
    {"dataset_#.csv", Family::cpu},
    {"pipeline_profiling_#.json", Family::data},
    {"device_queue_profiling_#.txt", Family::data},
    {"dataset_iterator_profiling_#.txt", Family::data},
    {"minddata_getnext_profiling_#.txt", Family::data, "gpu"},
    {"minddata_cpu_utilization_#.json", Family::data},
    {"minddata_pipeline_*_#.*", Family::data},
});

std::string_view parent(std::string_view path) {
    msprof::take_last(path, '/');
    return path;
}

std::string_view leaf(std::string_view path) { return msprof::take_last(path, '/'); }

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
    return text.substr(0, text.size() - (text.ends_with(suffix) ? suffix.size() : 0));
}

bool matches_any(std::span<const std::string_view> patterns, std::string_view name) {
    return std::ranges::any_of(patterns, [&](auto pattern) { return matches(pattern, name); });
}

bool is_device_folder(std::string_view folder) { return matches("device_#", leaf(folder)); }

// Where a job folder's processed files lie.
std::string_view home_of(std::string_view job) {
    if (is_device_folder(job) && leaf(parent(job)).starts_with("PROF_")) {
        return parent(parent(job));
    }
    return leaf(job).starts_with("JOB") ? parent(job) : job;
}

struct RawName {
    std::int64_t device;
    std::string_view job; // only in the container layout
};

std::optional<RawName> parse_raw_name(std::string_view name) {
    name = without_suffix(name, ".done");
    if (!matches("slice_#", msprof::take_last(name, '.'))) {
        return std::nullopt;
    }
    const std::string_view last = msprof::take_last(name, '.');
    const std::string_view job = matches("#", last) ? "" : last;
    const Int device = number_in("#", job.empty() ? last : msprof::take_last(name, '.'));
    if (!device || !matches_any(raw_stems, name)) {
        return std::nullopt;
    }
    return RawName{*device, job};
}

struct Group : CaptureFiles {
    bool is_job = false;
    bool may_have_other_rank = false; // its files' ids can be a rank that differs from the device
    bool has_processed = false;
};

// The captures that one folder's processed files can belong to, and those files.
struct Home {
    std::vector<Group*> groups;      // in order of name
    std::vector<const File*> shared; // files without an id
    std::map<Family, std::map<std::int64_t, std::vector<std::pair<const File*, const char*>>>>
        files;
};

class Grouping {
public:
    explicit Grouping(const msprof::Discovery& found) : found_(found) {
        for (const File& file : found.files()) {
            note_vendor_file(file);
        }
        for (const File& file : found.files()) {
            if (file.path.find("_ascend_pt/") == std::string_view::npos &&
                file.path.find("_ascend_ms/") == std::string_view::npos) {
                add(file);
            }
        }
        for (const auto& [file, name] : strays_) {
            add_stray(*file, name);
        }
        describe_jobs();
        for (auto& [folder, home] : homes_) {
            for (const auto& entry : home.files) {
                assign(folder, home, entry.first);
            }
            for (Group* group : home.groups) {
                group->files.insert(group->files.end(), home.shared.begin(), home.shared.end());
            }
        }
    }

    std::vector<CaptureFiles> take() {
        std::vector<CaptureFiles> captures;
        for (Group& group : groups_) {
            // Only the vendor's exporter can decode this chip's task log.
            const bool awaits_export = group.is_job && !group.has_processed &&
                                       group.vendor_export == nullptr &&
                                       group.has({"stars_soc.data.*"}) && !group.has({"hwts.*"});
            if (!awaits_export) {
                captures.push_back(std::move(static_cast<CaptureFiles&>(group)));
            }
        }
        return captures;
    }

private:
    void note_vendor_file(const File& file) {
        const std::string_view folder = leaf(file.folder);
        if (folder == "ASCEND_PROFILER_OUTPUT") {
            vendor_homes_.insert(parent(file.folder));
        } else if (matches("msprof_*.db", file.name)) {
            exports_.try_emplace(file.folder, &file);
        } else if ((folder == "timeline" || folder == "summary" ||
                    folder == "mindstudio_profiler_output") &&
                   (matches("msprof_#*.json", file.name) ||
                    matches("msprof_slice*.json", file.name) ||
                    matches("op_summary*.csv", file.name))) {
            exports_.try_emplace(parent(file.folder), &file);
        }
    }

    void add(const File& file) {
        const std::string_view folder = without_suffix(file.folder, "/data");
        if (const auto raw = parse_raw_name(file.name)) {
            if (!raw->job.empty() || matches("*/PROF_*/host", folder)) {
                strays_.emplace_back(&file, *raw);
            } else {
                add_to_job(folder, raw->device, file);
            }
            return;
        }
        for (const std::string_view pattern : clock_names) {
            if (const Int device = number_in(pattern, file.name)) {
                add_to_job(folder, *device, file);
                return;
            }
        }
        if (file.name == "step_trace_point_info.json") {
            homes_[file.folder].shared.push_back(&file);
        }
        for (const ProcessedName& name : processed_names) {
            if (const Int id = number_in(name.pattern, file.name)) {
                const std::string_view home = without_suffix(file.folder, "/host_info");
                const bool is_misplaced = name.pattern == "dataset_#.csv" && home == file.folder;
                if (!vendor_homes_.contains(home) && !is_misplaced) {
                    homes_[home].files[name.family][*id].emplace_back(&file, name.backend);
                }
                return;
            }
        }
    }

    void add_to_job(std::string_view folder, std::int64_t device, const File& file) {
        if (vendor_homes_.contains(home_of(folder))) {
            return;
        }
        Group*& job = jobs_[std::string(folder)][device];
        if (job == nullptr) {
            job = &create({std::string(folder), "", "ascend", std::nullopt, device});
            job->is_job = true;
            homes_[home_of(folder)].groups.push_back(job);
            if (home_of(folder) != folder) {
                homes_[folder].groups.push_back(job);
            }
        }
        job->files.push_back(&file);
    }

    // A raw file in container/D/data or PROF_*/host/data, outside the job folder it belongs to.
    void add_stray(const File& file, const RawName& name) {
        const std::string_view folder = without_suffix(file.folder, "/data");
        const std::string job =
            name.job.empty()
                ? std::string(parent(folder)) + "/device_" + std::to_string(name.device)
                : std::string(parent(parent(folder))) + '/' + std::string(name.job);
        const auto devices = jobs_.find(job);
        if (devices != jobs_.end() && devices->second.contains(name.device)) {
            devices->second[name.device]->files.push_back(&file);
        } else if (!name.job.empty()) {
            Group*& alone = jobless_[{folder, name.job}];
            if (alone == nullptr) {
                alone = &create({std::string(folder), std::string(name.job), "ascend", std::nullopt,
                                 name.device});
            }
            alone->files.push_back(&file);
        }
    }

    void describe_jobs() {
        for (const auto& [folder, devices] : jobs_) {
            for (const auto& [device, job] : devices) {
                job->claim.id = devices.size() > 1 ? "device_" + std::to_string(device) : "";
                job->may_have_other_rank = is_device_folder(folder) || job->has({"ts_track.*"});
                job->claim.rank = recorded_rank(*job);
                auto exported = exports_.find(folder);
                if (exported == exports_.end() && is_device_folder(folder)) {
                    exported = exports_.find(parent(folder));
                }
                job->vendor_export = exported == exports_.end() ? nullptr : exported->second;
            }
        }
    }

    Int recorded_rank(const Group& job) const {
        for (const File* file : job.files) {
            if (file->size > 0 && matches("info.json.#", file->name)) {
                const std::string text = found_.peek(*file, info_limit);
                return number_in("#", json_scalar(text, "rank_id"));
            }
        }
        return std::nullopt;
    }

    // Gives each id of a family its capture: the last one with that rank; else, where as many ids
    // as devices are left, the device in the same place; else the last one with that device.
    void assign(std::string_view folder, Home& home, Family family) {
        const auto& ids = home.files[family];
        std::map<std::int64_t, Group*> by_rank;
        std::map<std::int64_t, Group*> by_device;
        std::map<std::int64_t, Group*> unranked;
        for (Group* group : family == Family::gpu ? std::vector<Group*>() : home.groups) {
            by_device[*group->claim.device] = group;
            if (group->claim.rank) {
                by_rank[*group->claim.rank] = group;
                unranked.erase(*group->claim.device);
            } else if (group->may_have_other_rank) {
                unranked[*group->claim.device] = group;
            }
        }
        const auto left = std::ranges::count_if(
            ids, [&](const auto& entry) { return !by_rank.contains(entry.first); });
        const bool pairs_up = left == std::ssize(unranked);
        const bool is_one_run = family >= Family::cpu && ids.size() == 1 && by_device.size() == 1;
        auto next = unranked.begin();
        std::map<std::int64_t, std::int64_t> learnt_ranks;
        for (const auto& [id, files] : ids) {
            Group* group = nullptr;
            if (by_rank.contains(id)) {
                group = by_rank[id];
            } else if (pairs_up) {
                group = (next++)->second;
            } else if (by_device.contains(id) || is_one_run) {
                group = is_one_run ? by_device.begin()->second : by_device[id];
            } else {
                group = &create_processed(folder, home, family, id);
            }
            if (group->may_have_other_rank &&
                (id != group->claim.device || family == Family::info)) {
                learnt_ranks[*group->claim.device] = id;
            }
            add_processed(*group, files);
        }
        for (Group* group : home.groups) {
            if (!group->claim.rank && learnt_ranks.contains(*group->claim.device)) {
                group->claim.rank = learnt_ranks[*group->claim.device];
            }
        }
    }

    static void add_processed(Group& group,
                              std::span<const std::pair<const File*, const char*>> files) {
        group.has_processed = true;
        for (const auto& [file, backend] : files) {
            group.files.push_back(file);
            const char*& known = group.claim.backend;
            if (backend != nullptr && (known == nullptr || known == std::string_view("cpu"))) {
                known = backend;
            }
        }
    }

    Group& create_processed(std::string_view folder, Home& home, Family family, std::int64_t id) {
        const bool is_gpu = family == Family::gpu;
        const auto ascend = home.files.find(Family::ascend);
        const bool is_taken = is_gpu && ascend != home.files.end() && ascend->second.contains(id);
        Group& group = create({std::string(folder), (is_taken ? "gpu_" : "") + std::to_string(id),
                               nullptr, is_gpu ? Int() : id, id});
        group.may_have_other_rank = is_gpu;
        home.groups.push_back(&group);
        return group;
    }

    Group& create(msprof::Claim claim) {
        Group& group = groups_.emplace_back();
        group.claim = std::move(claim);
        return group;
    }

    const msprof::Discovery& found_;
    std::deque<Group> groups_;
    std::map<std::string, std::map<std::int64_t, Group*>> jobs_; // by folder and device
    std::map<std::pair<std::string_view, std::string_view>, Group*> jobless_;
    std::map<std::string_view, Home> homes_;
    std::vector<std::pair<const File*, RawName>> strays_;
    std::set<std::string_view> vendor_homes_;
    std::map<std::string_view, const File*> exports_; // by the folder that was exported
};

} // namespace

bool CaptureFiles::has(const Patterns& patterns) const {
    return std::ranges::any_of(files,
                               [&](const File* file) { return matches_any(patterns, file->name); });
}

std::vector<CaptureFiles> find_captures(const msprof::Discovery& found) {
    return Grouping(found).take();
}

void claim(const msprof::Discovery& found, const Patterns& patterns, const ClaimOptions& options) {
    // A ".done" file may be all that is left of a slice.
    const auto is_among = [](const Patterns& names, const File& file) {
        return matches_any(names, without_suffix(file.name, ".done"));
    };
    if (std::ranges::none_of(found.files(),
                             [&](const File& file) { return is_among(patterns, file); })) {
        return;
    }
    Patterns wanted = patterns + options.with;
    if (options.clock) {
        wanted.insert(wanted.end(), clock_files.begin(), clock_files.end());
    }
    for (const CaptureFiles& capture : find_captures(found)) {
        const bool is_exported = capture.vendor_export != nullptr;
        const bool has_any = std::ranges::any_of(
            capture.files, [&](const File* file) { return is_among(patterns, *file); });
        if (!has_any || (is_exported && options.unless_exported)) {
            continue;
        }
        for (const File* file : capture.files) {
            if (is_among(wanted, *file)) {
                found.claim(*file, capture.claim);
            }
        }
        if (is_exported && options.clock) {
            found.claim(*capture.vendor_export, capture.claim);
        }
    }
}

} // namespace mindspore
