#include "cli/analysis.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "merge/shards.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace host {
namespace {

namespace fs = std::filesystem;

// The parts on offer, in an order that does not depend on how they were named.
class Parts {
public:
    Parts(const Names& inputs, StringPool& strings) {
        for (const std::string& input : inputs) {
            if (!fs::exists(input)) {
                trouble_.error(Place(), "a part that was named does not exist: " +
                                            fs::path(input).filename().string());
            } else if (fs::is_directory(input)) {
                std::ranges::for_each(fs::recursive_directory_iterator(input),
                                      [&](const fs::path& path) { add(path); });
            } else {
                add(input);
            }
        }
        for (const auto& [name, path] : paths_) {
            if (ShardHeader::is_file_name(name)) {
                attempt(path,
                        [&, &file = path] { add_header(ShardHeader::read(file, strings), file); });
            }
        }
        if (shards_.empty()) {
            throw UsageError("found no whole shard-I-of-N" + std::string(part_suffix) +
                             " file; give the -o folders of the --shard runs");
        }
    }

    const ShardHeader& header() const { return first_; }

    void merge_into(Merger& merger, StringPool& strings) {
        const std::vector<std::size_t> owners = assign_shards(first_.captures, first_.count);
        for (std::size_t shard = 0; shard < first_.count; ++shard) {
            if (!shards_.contains(shard)) {
                trouble_.error(Place(), fmt::format("shard {}/{} is missing", shard, first_.count));
            }
        }
        for (std::size_t number = 0; number < owners.size(); ++number) {
            if (!merge_capture(number, merger)) {
                const Capture& capture = first_.captures[number];
                trouble_.error(Place(),
                               fmt::format("the capture {}{} is missing: run shard {}/{} again",
                                           capture.label(),
                                           capture.identity.rank
                                               ? fmt::format(" (rank {})", *capture.identity.rank)
                                               : "",
                                           owners[number], first_.count));
            }
        }
        merger.add_job_wide(first_.job_wide);
        merger.add_job_wide({{"diagnostics", trouble_.to_table("", strings)}});
    }

private:
    void add(const fs::path& path) {
        if (path.native().ends_with(part_suffix) &&
            !is_private_output(path.parent_path().filename().native())) {
            paths_.emplace(path.filename(), fs::weakly_canonical(path));
        }
    }

    // A damaged part costs only itself.
    bool attempt(const std::string& path, const std::function<void()>& use) {
        try {
            use();
            return true;
        } catch (const UsageError&) {
            throw;
        } catch (const NewerFormat& newer) {
            throw UsageError(path + ": " + newer.what());
        } catch (const std::system_error& failure) {
            trouble_.error(Place(path.c_str(), null_int, MSPROF_AT_BYTE),
                           "cannot be read: " + failure.code().message());
        } catch (const std::exception& failure) {
            trouble_.error(Place(path.c_str(), null_int, MSPROF_AT_BYTE), failure.what());
        }
        return false;
    }

    std::string difference_from_first(const ShardHeader& other) const {
        if (other.count != first_.count) {
            return "they split the job into different numbers of shards";
        }
        const auto key = [](const Capture& capture) {
            return std::tie(capture.path, capture.id, capture.size);
        };
        const std::string difference = other.settings.difference_from(first_.settings);
        return !difference.empty() ||
                       std::ranges::equal(other.captures, first_.captures, {}, key, key)
                   ? difference
                   : "they were made from different input";
    }

    void add_header(ShardHeader header, const std::string& path) {
        const std::string difference = shards_.empty() ? "" : difference_from_first(header);
        if (!difference.empty()) {
            throw UsageError(
                fmt::format("{} and {} cannot be merged: {}", first_path_, path, difference));
        }
        fingerprints_.insert(header.fingerprints.begin(), header.fingerprints.end());
        shards_.insert(header.index);
        if (first_path_.empty()) {
            first_ = std::move(header);
            first_path_ = path;
        }
    }

    bool merge_capture(std::size_t number, Merger& merger) {
        const Capture& capture = first_.captures[number];
        const std::string name = part_name(capture);
        bool is_merged = false;
        for (auto at = paths_.lower_bound({name, ""});
             !is_merged && at != paths_.end() && at->first == name; ++at) {
            attempt(at->second, [&] {
                const StoredCapture part = read_part(at->second);
                if (fingerprints_.contains({number, part.fingerprint})) {
                    merger.add_capture(capture, number, part.result);
                    is_merged = true;
                }
            });
        }
        return is_merged;
    }

    std::set<std::pair<std::string, std::string>> paths_; // by file name
    ShardHeader first_;
    std::string first_path_;
    std::set<std::size_t> shards_;
    std::set<std::pair<std::size_t, std::string>> fingerprints_;
    Diagnostics trouble_;
};

// The job plugins run here, so the ones that the shards had must be installed here too.
void locate_job_plugins(std::vector<Manifest>& plugins, const Options& options,
                        Supervisor& supervisor) {
    const std::vector<PluginFile> installed = find_plugins(resolve_selection(options.selection));
    std::vector<PluginFile> needed;
    for (Manifest& plugin : plugins) {
        const auto file = std::ranges::find(installed, plugin.name, &PluginFile::name);
        if (plugin.is_job() && file == installed.end()) {
            throw UsageError("the parts were made for the plugin " + plugin.name +
                             ", which is not installed; see --plugin-path");
        }
        if (plugin.is_job()) {
            plugin.path = file->path;
            needed.push_back({file->name, file->path});
        }
    }
    StringPool strings;
    for (Manifest& now : survey(needed, nullptr, supervisor, strings).plugins) {
        // A later version may declare other things; the options it still has keep their values.
        Manifest& then = *std::ranges::find(plugins, now.name, &Manifest::name);
        for (const OptionSpec& option : then.options) {
            if (contains(names_of(now.options), option.name)) {
                now.set_options({{option.name, option.value}});
            }
        }
        then = std::move(now);
    }
}

} // namespace

ExitStatus merge_command(const Options& options) {
    const Demand demand = demand_of(options.output);
    Report report;
    Parts parts(options.inputs, *report.strings);
    JobSettings settings = parts.header().settings;
    for (const std::string& format : options.output.exports) {
        if (!needs_only_summaries(format) && !contains(settings.exports, format)) {
            throw UsageError(fmt::format(
                "the parts lack what --export {0} needs; run the shards with --export {0} too",
                format));
        }
    }
    Supervisor supervisor(options.running);
    locate_job_plugins(settings.plugins, options, supervisor);
    const Plan plan = make_plan(settings.plugins, demand);
    const auto folder = open_output(options.output);
    Merger merger(plan, RankFilter(settings.ranks), report);
    Table refused;
    for (const Refusal& refusal : plan.refusals) {
        add_run(refused, *report.strings, refusal.plugin, "", refusal.outcome);
    }
    merger.add_job_wide({{"plugin_runs", refused}});
    parts.merge_into(merger, *report.strings);
    merger.join_captures();
    run_job_plugins(plan, merger, report, supervisor);
    return deliver(report, options.output, folder.get());
}

} // namespace host
