#include "base/log.hpp"
#include "build_config.hpp"
#include "cli/analysis.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "merge/shards.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace host {
namespace {

namespace fs = std::filesystem;

void parse_shard(const std::string& text, ShardHeader& header) {
    std::string_view rest = text;
    const Int index = msprof::parse_integer(msprof::take_first(rest, '/'));
    const Int count = msprof::parse_integer(rest);
    if (!index || !count || *index < 0 || *index >= *count ||
        static_cast<std::size_t>(*count) > max_shards) {
        throw UsageError("--shard takes I/N with I from 0 to N-1, not '" + text + "'");
    }
    header.index = static_cast<std::size_t>(*index);
    header.count = static_cast<std::size_t>(*count);
}

// Headers from a split into another number of shards would make `merge` refuse the folder.
void remove_other_splits(const ShardHeader& header, const std::string& folder) {
    const std::string ending = fmt::format("-of-{}{}", header.count, part_suffix);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const std::string name = entry.path().filename();
        if (ShardHeader::is_file_name(name) && !name.ends_with(ending)) {
            std::error_code already_gone;
            fs::remove(entry.path(), already_gone);
        }
    }
}

// A capture on which a plugin failed is not finished: the cause may have been the node.
std::optional<Partial> finished_result(const std::string& path, const std::string& fingerprint,
                                       const Plan& plan) {
    try {
        StoredCapture part = read_part(path);
        const bool has_failure = std::ranges::any_of(plan.plugins, [&](const Manifest& plugin) {
            return Outcome::read(part.result, plugin.name).value_or(Outcome()).status ==
                   Status::failed;
        });
        if (part.fingerprint == fingerprint && !has_failure) {
            return std::move(part.result);
        }
    } catch (const NewerFormat& newer) {
        throw UsageError(path + ": " + newer.what());
    } catch (const std::runtime_error& failure) {
        log::detail(failure.what());
    }
    return std::nullopt;
}

// Only the frames that say what went wrong.
Partial troubles_in(Partial result) {
    std::erase_if(result.frames, [](const Frame& frame) {
        return frame.kind != FrameKind::document && frame.name != "diagnostics";
    });
    return result;
}

} // namespace

ExitStatus shard_command(const Options& options) {
    ShardHeader header;
    parse_shard(options.shard, header);
    if (options.output.folder.empty() || options.output.json) {
        throw UsageError(
            "--shard needs -o DIR for its partial results; `merge` then makes the report");
    }
    Analysis analysis(options, options.inputs, demand_of(options.output));
    OutputFolder folder(options.output.folder);
    header.settings = {build::version, analysis.plan().plugins, options.output.exports,
                       options.ranks};
    header.captures = analysis.captures();
    header.job_wide = analysis.job_wide();
    const std::vector<std::size_t> shards = assign_shards(header.captures, header.count);
    for (std::size_t number = 0; number < shards.size(); ++number) {
        if (shards[number] == header.index) {
            header.fingerprints[number] = fingerprint_of(header.captures[number], header.settings);
        }
    }
    remove_other_splits(header, folder.path());
    header.write(folder, *analysis.strings());

    Report troubles{.strings = analysis.strings()};
    Merger merger(analysis.plan(), RankFilter(options.ranks), troubles);
    merger.add_job_wide(header.job_wide);
    std::vector<std::size_t> to_do;
    for (const auto& [number, fingerprint] : header.fingerprints) {
        const Capture& capture = header.captures[number];
        if (const auto result = finished_result(folder.path() + '/' + part_name(capture),
                                                fingerprint, analysis.plan())) {
            merger.add_capture(capture, number, troubles_in(*result));
        } else {
            to_do.push_back(number);
        }
    }
    analysis.run_captures(to_do, [&](std::size_t number, const Partial& result) {
        write_part(folder, header.captures[number], header.fingerprints.at(number), result);
        merger.add_capture(header.captures[number], number, troubles_in(result));
    });
    merger.join_captures();
    write_standard_output(
        fmt::format("shard {}: {} captures analysed, {} skipped as already finished\n",
                    options.shard, to_do.size(), header.fingerprints.size() - to_do.size()));
    return status_of(troubles);
}

} // namespace host
