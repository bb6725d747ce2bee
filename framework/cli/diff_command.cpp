#include "base/log.hpp"
#include "base/threads.hpp"
#include "cli/analysis.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "diff/diff.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace host {
namespace {

namespace fs = std::filesystem;

bool is_within(const fs::path& inner, const fs::path& outer) {
    return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first ==
           outer.end();
}

// Writing into a folder replaces its report and removes the rest of the earlier output.
void protect_inputs(const Names& inputs, const std::string& folder) {
    if (!fs::is_directory(folder)) {
        return;
    }
    const fs::path output = fs::canonical(folder);
    Names replaced = earlier_outputs(folder);
    replaced.emplace_back("report.json");
    for (const std::string& input : inputs) {
        std::error_code absent;
        const fs::path source = fs::canonical(input, absent);
        const fs::path stored = fs::canonical(source / "report.json", absent);
        for (const std::string& name : replaced) {
            if (stored == output / name ||
                (is_within(source, output) && is_within(output / name, source))) {
                throw UsageError(fmt::format(
                    "-o {} would write over {}, which is being compared; choose another folder",
                    folder, input));
            }
        }
    }
}

// The end of a path, from where it differs from the other. The rest may name a user.
std::string short_name(const std::string& path, const std::string& other) {
    const fs::path own = fs::weakly_canonical(fs::absolute(path));
    const fs::path its = fs::weakly_canonical(fs::absolute(other));
    fs::path name = own.filename();
    for (fs::path up = own, beside = its; own != its && up.filename() == beside.filename();) {
        up = up.parent_path();
        beside = beside.parent_path();
        name = up.filename() / name;
    }
    return name;
}

// Raw input keeps all threads busy by itself, but a stored report is read on one.
std::array<Report, 2> open_sides(const Options& options) {
    const Names& inputs = options.inputs;
    std::array<Report, 2> reports;
    const auto open = [&](std::size_t side) {
        reports.at(side) = open_report(inputs.at(side), options);
    };
    if (stored_report(inputs.at(0)).empty() || stored_report(inputs.at(1)).empty()) {
        open(0);
        open(1);
    } else {
        for_each_index(2, [&](std::size_t side, std::uint32_t /*slot*/) { open(side); });
    }
    for (std::size_t side = 0; side < 2; ++side) {
        if (reports.at(side).complete && reports.at(side).table("captures").size() == 0) {
            throw UsageError(inputs[side] + " has no capture to compare");
        }
    }
    return reports;
}

} // namespace

ExitStatus diff_command(const Options& options) {
    const Names& inputs = options.inputs;
    protect_inputs(inputs, options.output.folder);
    const auto [before, after] = open_sides(options);
    const Report comparison = compare({Side("base", short_name(inputs[0], inputs[1]), before),
                                       Side("new", short_name(inputs[1], inputs[0]), after)});
    const auto folder = open_output(options.output);
    const ExitStatus status =
        deliver(comparison, options.output, folder.get(), summarise_comparison);
    if (!options.fail_above) {
        return status;
    }
    const DiffVerdict verdict = verdict_of(comparison);
    if (!verdict.is_known()) {
        log::error("--fail-above: " + verdict.sentence());
        return status == ExitStatus::complete ? ExitStatus::usage : status;
    }
    if (verdict.is_slower_by_more_than(*options.fail_above)) {
        log::error(
            fmt::format("{}, above the limit of {}%", verdict.sentence(), *options.fail_above));
        return ExitStatus::slower;
    }
    return status;
}

} // namespace host
