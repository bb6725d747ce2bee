#include <cann/discovery.hpp>

#include <cann/devices.hpp>
#include <cann/export.hpp>

#include <map>
#include <set>

namespace cann {
namespace {

// Reading the start of every CSV file would slow down large jobs, whose files keep their names.
constexpr std::size_t most_files_to_sniff = 64;

constexpr std::string_view parent_of(std::string_view path) {
    return path.substr(0, path.rfind('/'));
}

bool has_framework_suffix(std::string_view folder) {
    return folder.ends_with("_ascend_pt") || folder.ends_with("_ascend_ms");
}

bool is_prof(std::string_view folder) { return last_component(folder).starts_with("PROF_"); }

enum class Producer : std::uint8_t { unknown, msprof, framework };

// Where a folder lies in a vendor's layout.
struct Site {
    std::string_view home;
    Producer producer = Producer::unknown;
    std::string_view device_folder = {};
    bool is_raw = false;
    bool is_repeated = false; // its exports repeat those of the device folders
};

Site locate(std::string_view folder) {
    const std::string_view name = last_component(folder);
    const std::string_view parent = parent_of(folder);
    if (name == "ASCEND_PROFILER_OUTPUT" || (name == "FRAMEWORK" && has_framework_suffix(parent))) {
        return {.home = parent, .producer = Producer::framework, .is_raw = name == "FRAMEWORK"};
    }
    if (name == "mindstudio_profiler_output" || (name == "analyze" && is_prof(parent))) {
        return {parent, Producer::msprof};
    }
    const bool is_raw = name == "data";
    const bool is_inner = is_raw || name == "summary" || name == "timeline";
    const std::string_view owner = is_inner ? parent : folder;
    if (device_of_folder(owner) && (is_inner || is_prof(parent))) {
        return {parent_of(owner), Producer::msprof, owner, is_raw};
    }
    if (last_component(owner) == "host" && is_prof(parent_of(owner))) {
        return {parent_of(owner), Producer::msprof, {}, is_raw, true};
    }
    if (is_prof(owner)) {
        return {owner, Producer::msprof, {}, is_raw, is_inner};
    }
    return {folder, has_framework_suffix(folder) ? Producer::framework : Producer::unknown};
}

// One run's folder.
struct Home {
    Producer producer = Producer::unknown;
    std::vector<ExportFile> files;
    std::map<std::string_view, std::vector<ExportFile>> device_folders;
    const File* raw_file = nullptr;
    bool has_hwts_log = false;
};

bool any_kind(const std::vector<ExportFile>& files, auto test) {
    return std::ranges::any_of(files, [&](const ExportFile& file) { return test(file.name.kind); });
}

bool has_data(const std::vector<ExportFile>& files) {
    return any_kind(files, [](Kind kind) { return !is_description(kind); });
}

// The first lines hold the header of a per-task table, however it is spelt.
bool looks_like_tasks(const Context& context, const File& file) {
    const Head head(context, file);
    return head.has("starttime") && head.has("duration(us)") &&
           (head.has("acceleratorcore") || head.has("tasktype"));
}

class Finder {
public:
    Finder(const Discovery& discovery, const Interest& interest)
        : discovery_(discovery), interest_(interest) {}

    void run() {
        std::string_view folder = "?";
        Site site;
        for (const File& file : discovery_.files()) {
            if (file.folder != folder) {
                folder = file.folder;
                site = locate(folder);
            }
            add(file, site);
        }
        adopt_nested();
        for (const auto& [folder_of_home, home] : homes_) {
            claim_home(folder_of_home, home);
        }
    }

private:
    void add(const File& file, const Site& site) {
        const auto name =
            site.is_raw || site.is_repeated ? std::nullopt : parse_file_name(file.name);
        if (site.producer == Producer::unknown && (!name || name->kind == Kind::timeline_part)) {
            add_renamed(file);
            return;
        }
        Home& home = homes_[site.home];
        home.producer = std::max(home.producer, site.producer);
        auto& files =
            site.device_folder.empty() ? home.files : home.device_folders[site.device_folder];
        if (name) {
            files.push_back({file, *name});
        }
        if (home.raw_file == nullptr && (site.is_raw || has_framework_suffix(site.home))) {
            home.raw_file = &file;
        }
        home.has_hwts_log |= file.name.starts_with("hwts.");
    }

    // A per-task table under a name of the user's is a capture by itself.
    void add_renamed(const File& file) const {
        const bool may_be = discovery_.files().size() <= most_files_to_sniff ||
                            file.name.starts_with("kernel_details") ||
                            file.name.starts_with("op_summary");
        if (may_be && file.name.ends_with(".csv") && file.size > 0 && is_wanted(Kind::tasks) &&
            looks_like_tasks(discovery_, file)) {
            claim({{file, {}}}, {.location = std::string(file.path)}, {});
        }
    }

    // A framework's folder holds the PROF_* folder that it was exported from.
    void adopt_nested() {
        for (auto at = homes_.begin(); at != homes_.end();) {
            const std::string_view parent = parent_of(at->first);
            const auto found = homes_.find(parent);
            const bool in_framework =
                has_framework_suffix(parent) ||
                (found != homes_.end() && found->second.producer == Producer::framework);
            if (at->second.producer != Producer::msprof || !in_framework) {
                ++at;
                continue;
            }
            adopt(homes_[parent], at->second);
            at = homes_.erase(at);
        }
    }

    static void adopt(Home& outer, const Home& nested) {
        outer.producer = Producer::framework;
        outer.raw_file = outer.raw_file == nullptr ? nested.raw_file : outer.raw_file;
        const auto take = [&](const std::vector<ExportFile>& files) {
            const std::vector<ExportFile> own = outer.files;
            const bool is_exported = any_kind(own, holds_tasks);
            for (const ExportFile& file : files) {
                const bool is_new =
                    !any_kind(own, [&](Kind kind) { return kind == file.name.kind; });
                if (is_new && (!is_exported || is_description(file.name.kind))) {
                    outer.files.push_back(file);
                }
            }
        };
        take(nested.files);
        for (const auto& [folder, files] : nested.device_folders) {
            take(files);
            outer.device_folders[folder];
        }
    }

    void claim_home(std::string_view folder, const Home& home) const {
        bool is_exported = has_data(home.files);
        const bool is_per_device = !any_kind(home.files, holds_tasks);
        for (const auto& [device_folder, files] : home.device_folders) {
            if (is_per_device && has_data(files)) {
                is_exported = true;
                claim(files,
                      {.location = std::string(device_folder),
                       .device = device_of_folder(device_folder)},
                      {});
            }
        }
        if (!is_exported) {
            explain_raw(folder, home);
            return;
        }
        // Files gathered in one folder may differ in the device or rank that their names give.
        std::map<Int, std::vector<ExportFile>> by_number;
        for (const ExportFile& file : home.files) {
            by_number[file.name.first_number()].push_back(file);
        }
        const std::size_t numbers = by_number.size() - by_number.count(std::nullopt);
        if (home.producer == Producer::framework || numbers < 2) {
            claim(home.files, {.location = std::string(folder)}, home);
            return;
        }
        for (const auto& [number, files] : by_number) {
            claim(files,
                  {.location = std::string(folder), .id = number ? std::to_string(*number) : ""},
                  {});
        }
    }

    void explain_raw(std::string_view folder, const Home& home) const {
        const bool is_framework = home.producer == Producer::framework;
        if (!interest_.explains_raw_folders || home.raw_file == nullptr ||
            (home.has_hwts_log && !is_framework)) {
            return;
        }
        const char* command = "msprof --export=on --output=FOLDER";
        if (is_framework) {
            command = folder.ends_with("_ascend_ms")
                          ? "python -c \"from mindspore.profiler.profiler import analyse; "
                            "analyse('FOLDER')\""
                          : "python -c \"from torch_npu.profiler.profiler import analyse; "
                            "analyse('FOLDER')\"";
        }
        discovery_.warn(
            *home.raw_file,
            "the folder " + std::string(last_component(folder)) +
                " holds raw data that was never exported; where CANN is installed, run: " +
                command);
    }

    // Claims the files for one capture, or for one per device if they cover several.
    void claim(const std::vector<ExportFile>& all, Claim capture, const Home& home) const {
        if (!any_kind(all, [&](Kind kind) { return is_wanted(kind); })) {
            return;
        }
        const std::vector<ExportFile> files = without_repeats(all);
        capture.backend = "ascend";
        std::set<std::int64_t> in_folders;
        for (const auto& entry : home.device_folders) {
            in_folders.insert(*device_of_folder(entry.first));
        }
        if (capture.device) {
            in_folders.insert(*capture.device);
        }
        std::set<std::int64_t> devices;
        discovery_.quietly([&] { devices = find_devices(discovery_, files, in_folders); });
        if (devices.empty()) {
            claim_files(files, capture);
        }
        for (const std::int64_t device : devices) {
            Claim part = capture;
            part.device = device;
            part.id += devices.size() > 1 ? "device " + std::to_string(device) : "";
            std::vector<ExportFile> own = files;
            for (const auto& [folder, inside] : home.device_folders) {
                if (home.producer == Producer::msprof && device_of_folder(folder) == device) {
                    // The key under which readers of the raw files know this capture.
                    part.location = folder;
                    part.id.clear();
                    std::ranges::copy_if(
                        inside, std::back_inserter(own),
                        [](const ExportFile& file) { return is_description(file.name.kind); });
                }
            }
            claim_files(own, part);
            if (interest_.takes_first_device_only) {
                return;
            }
        }
    }

    void claim_files(const std::vector<ExportFile>& files, Claim capture) const {
        discovery_.quietly([&] { capture.rank = find_rank(discovery_, files); });
        for (const ExportFile& file : files) {
            const Kind kind = file.name.kind;
            if (is_wanted(kind) || std::ranges::count(interest_.companions, kind) > 0) {
                discovery_.claim(file.file, capture);
            }
        }
    }

    bool is_wanted(Kind kind) const { return std::ranges::count(interest_.kinds, kind) > 0; }

    const Discovery& discovery_;
    const Interest& interest_;
    std::map<std::string_view, Home> homes_;
};

} // namespace

void claim_exports(const Discovery& discovery, const Interest& interest) {
    Finder(discovery, interest).run();
}

} // namespace cann
