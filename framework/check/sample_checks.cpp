#include "check/sample_checks.hpp"

#include "discovery/survey.hpp"
#include "report/output_folder.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace host::check {
namespace {

namespace fs = std::filesystem;

// The sample's files, and which of them are read.
struct Sample {
    explicit Sample(const Trial& trial) {
        Diagnostics ignored;
        listing = list_inputs(trial.options.inputs, ignored);
        Supervisor supervisor(trial.options.running);
        StringPool strings;
        const auto plugins = only_enabled(find_plugins(resolve_selection(trial.options.selection)));
        captures = survey(plugins, &listing, supervisor, strings).captures;
    }

    // A reader's own files, or for any other plugin those of its providers. Of files whose names
    // differ only in their digits, the first stands for all.
    std::vector<const InputFile*> kinds_of_file(const Manifest& plugin) const {
        std::vector<const InputFile*> chosen;
        std::set<std::string> kinds;
        for (const Capture& capture : captures) {
            for (const auto& [reader, files] : capture.files) {
                for (const InputFile* file : files) {
                    std::string kind = file->name;
                    std::erase_if(kind, [](char c) { return c >= '0' && c <= '9'; });
                    if ((!plugin.is_reader || reader == plugin.name) && file->size > 0 &&
                        kinds.insert(kind).second) {
                        chosen.push_back(file);
                    }
                }
            }
        }
        constexpr std::size_t most = 16;
        chosen.resize(std::min(chosen.size(), most));
        return chosen;
    }

    Listing listing;
    std::vector<Capture> captures;
};

// A copy of the sample that can be damaged. It goes away however this process ends.
class Copy {
public:
    explicit Copy(const Listing& listing)
        : original_(listing.root), scratch_(fs::temp_directory_path()),
          // Readers may go by the name of the folder that they were given.
          root_(scratch_.stage("sample") / original_.filename()) {
        for (const InputFile& file : listing.files) {
            restore(file);
        }
    }

    std::string root() const { return root_; }
    std::string name_of(const InputFile& file) const {
        return fs::path(file.path).lexically_relative(original_);
    }

    void cut(const InputFile& file, std::uint64_t size) const {
        if (const fs::path copy = root_ / name_of(file); fs::exists(copy)) {
            fs::resize_file(copy, size);
        }
    }

    void restore(const InputFile& file) const {
        const fs::path copy = root_ / name_of(file);
        fs::create_directories(copy.parent_path());
        if (fs::is_regular_file(file.path)) {
            fs::copy_file(file.path, copy, fs::copy_options::overwrite_existing);
            fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
        }
    }

private:
    fs::path original_;
    OutputFolder scratch_;
    fs::path root_;
};

// The size to leave of a file of this size.
using Cut = std::uint64_t (*)(std::uint64_t);

// Each cut is made in one file of each kind, and the first also in all files at once.
Verdict check_cuts(Trial trial, const std::vector<Cut>& cuts) {
    const Sample sample(trial);
    const Copy copy(sample.listing);
    trial.options.inputs = {copy.root()};
    std::size_t runs = 1;
    for (const InputFile* file : sample.kinds_of_file(trial.plugin)) {
        for (const Cut cut : cuts) {
            copy.cut(*file, cut(file->size));
            if (const Verdict verdict = trial.run(); verdict.is_bad()) {
                return {verdict.result,
                        fmt::format("with {} cut to {} bytes: {}", copy.name_of(*file),
                                    cut(file->size), verdict.detail)};
            }
            copy.restore(*file);
            ++runs;
        }
    }
    for (const InputFile& file : sample.listing.files) {
        copy.cut(file, cuts[0](file.size));
    }
    if (const Verdict verdict = trial.run(); verdict.is_bad()) {
        return {verdict.result, "with every file cut: " + verdict.detail};
    }
    return {Result::pass, fmt::format("{} damaged copies", runs)};
}

Names edge_values(const OptionSpec& option) {
    switch (option.type) {
    case MSPROF_BOOL:
        return {option.value == "true" ? "false" : "true"};
    case MSPROF_TEXT:
        return {""};
    default:
        return {"0", "-1"};
    }
}

// The names of the lines that are in only one of two fingerprints.
Names differences(const std::string& one, const std::string& other) {
    std::map<std::string_view, int> seen;
    for (std::string_view rest : {std::string_view(one), std::string_view(other)}) {
        while (!rest.empty()) {
            ++seen[msprof::take_first(rest, '\n')];
        }
    }
    Names names;
    for (const auto& [line, count] : seen) {
        if (const auto name = line.substr(0, line.find('\t'));
            count == 1 && !contains(names, name)) {
            names.emplace_back(name);
        }
    }
    return names;
}

} // namespace

Verdict check_tables(const Trial& trial) {
    const Manifest& plugin = trial.plugin;
    const Verdict verdict = trial.run([&](const Report& report) -> Verdict {
        Names filled;
        Names empty;
        for (const TableSpec& table : plugin.provides) {
            const std::string name = table.name == "operator_runs" ? "operators" : table.name;
            std::size_t rows = 0;
            report.for_each_batch(name, [&](const View& batch) { rows += batch.size; });
            (rows > 0 ? filled : empty).push_back(table.name);
        }
        // An analysis may well have nothing to say, but a reader's sample should hold something.
        if (plugin.is_reader && filled.empty() && !empty.empty()) {
            return {Result::fail, "it claims files but fills none of its tables: " + join(empty)};
        }
        return {Result::pass, (filled.empty() ? "it ran" : "it filled " + join(filled)) +
                                  (empty.empty() ? "" : "; this sample left empty " + join(empty))};
    });
    return verdict.result == Result::skip
               ? Verdict{Result::fail, "it did not run: " + verdict.detail}
               : verdict;
}

Verdict check_option_values(const Trial& trial) {
    for (const OptionSpec& option : trial.plugin.options) {
        for (const std::string& value : edge_values(option)) {
            Trial changed = trial;
            const std::string setting = option.name + '=' + value;
            changed.options.selection.settings.push_back(trial.plugin.name + '.' + setting);
            if (const Verdict verdict = changed.run(); verdict.result == Result::crash) {
                return {Result::crash, fmt::format("with {}: {}", setting, verdict.detail)};
            }
        }
    }
    return {Result::pass, "each has help, and survives the edges of its type"};
}

Verdict check_threads(const Trial& trial) {
    const auto take_fingerprint = [](const Report& report) {
        return Verdict{Result::pass, fingerprint(report)};
    };
    Trial variant = trial;
    variant.options.running.threads = 1;
    Verdict alone = variant.run(take_fingerprint);
    if (alone.result != Result::pass) {
        return alone;
    }
    const Sample sample(trial);
    std::uint64_t largest = 0;
    for (const Capture& capture : sample.captures) {
        largest = std::max(largest, capture.size);
    }
    // Captures share the threads, and each is to get several.
    const unsigned threads = 4 * std::clamp<std::size_t>(sample.captures.size(), 1, 16);
    variant.options.running.threads = threads;
    for (const std::uint64_t batches : {20, 500}) {
        variant.block_bytes = std::clamp<std::uint64_t>(largest / batches, 1, 1 << 20);
        const Verdict many = variant.run(take_fingerprint);
        const std::string how =
            fmt::format("with -j {} and MSPROF_BLOCK_BYTES={}", threads, variant.block_bytes);
        if (many.result != Result::pass) {
            return {std::max(many.result, Result::fail), how + ": " + many.detail};
        }
        if (Names names = differences(alone.detail, many.detail); !names.empty()) {
            names.resize(std::min<std::size_t>(names.size(), 5));
            return {Result::fail, how + ", these differ from -j 1: " + join(names)};
        }
    }
    return {Result::pass, fmt::format("the same output on 1 and {} threads", threads)};
}

Verdict check_empty_input(const Trial& trial) {
    return check_cuts(trial, {[](std::uint64_t) -> std::uint64_t { return 0; }});
}

Verdict check_cut_input(const Trial& trial) {
    return check_cuts(trial,
                      {[](std::uint64_t size) { return size / 2; },
                       [](std::uint64_t size) { return std::min<std::uint64_t>(size, 7); },
                       [](std::uint64_t size) { return size - std::min<std::uint64_t>(size, 3); }});
}

} // namespace host::check
