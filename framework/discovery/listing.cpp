#include "discovery/listing.hpp"

#include "base/errors.hpp"
#include "report/output_folder.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

namespace host {
namespace {

namespace fs = std::filesystem;

fs::path common_ancestor(const fs::path& left, const fs::path& right) {
    fs::path shared;
    const auto end = std::ranges::mismatch(left, right).in1;
    for (auto part = left.begin(); part != end; ++part) {
        shared /= *part;
    }
    return shared;
}

// Absolute and free of links, except that a file keeps the name it was given under.
fs::path resolve_input(const std::string& input) {
    std::error_code failure;
    fs::path resolved = fs::canonical(input, failure);
    if (failure) {
        throw UsageError("cannot read the input '" + input + "': " + failure.message());
    }
    return fs::is_directory(resolved)
               ? resolved
               : fs::canonical(fs::absolute(input).parent_path()) / fs::path(input).filename();
}

class Walk {
public:
    explicit Walk(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

    void visit(const std::string& path, bool is_link) {
        struct stat status{};
        const bool exists = ::stat(path.c_str(), &status) == 0;
        if (exists && S_ISDIR(status.st_mode)) {
            // Real folders go first, so a link such as `latest` never takes their place.
            if (is_link) {
                links_.push_back(path);
            } else if (seen_.emplace(status.st_dev, status.st_ino).second) {
                enter(path);
            }
            return;
        }
        const std::size_t slash = path.rfind('/');
        std::string name = path.substr(slash + 1);
        name.resize(name.size() - (name.ends_with(".gz") ? 3 : 0));
        files_.push_back({path, path.substr(0, slash), std::move(name),
                          static_cast<std::uint64_t>(status.st_size),
                          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
    }

    std::vector<InputFile> finish() {
        for (; !links_.empty(); links_.pop_front()) {
            visit(links_.front(), false);
        }
        std::ranges::sort(files_, natural_less, &InputFile::path);
        files_.erase(std::ranges::unique(files_, {}, &InputFile::path).begin(), files_.end());
        std::set<std::string> twins;
        for (const InputFile& file : files_) {
            if (file.path.ends_with(".gz") &&
                std::ranges::binary_search(files_, file.folder + '/' + file.name, natural_less,
                                           &InputFile::path)) {
                diagnostics_.report(MSPROF_NOTE, Place(file.path.c_str(), null_int, MSPROF_AT_BYTE),
                                    "passed over in favour of the same file without .gz");
                twins.insert(file.path);
            }
        }
        std::erase_if(files_, [&](const InputFile& file) { return twins.contains(file.path); });
        return std::move(files_);
    }

private:
    void enter(const std::string& folder) {
        std::vector<std::pair<std::string, bool>> entries;
        std::error_code failure;
        for (fs::directory_iterator entry(folder, failure); entry != fs::directory_iterator();
             entry.increment(failure)) {
            std::error_code unreadable;
            entries.emplace_back(entry->path(), entry->is_symlink(unreadable));
            if (entry->path().filename() == output_index_name) {
                for (const std::string& name : earlier_outputs(folder)) {
                    outputs_.insert(fs::path(folder) / name);
                }
            }
        }
        if (failure) {
            diagnostics_.error(Place(folder.c_str(), null_int, MSPROF_AT_BYTE),
                               "the folder cannot be read: " + failure.message());
        }
        std::ranges::sort(entries);
        for (const auto& [path, is_link] : entries) {
            if (!outputs_.contains(path) && !is_private_output(path.substr(path.rfind('/') + 1))) {
                visit(path, is_link);
            }
        }
    }

    Diagnostics& diagnostics_;
    std::vector<InputFile> files_;
    std::deque<std::string> links_;
    std::set<std::pair<dev_t, ino_t>> seen_;
    std::set<std::string> outputs_;
};

} // namespace

Listing list_inputs(const Names& inputs, Diagnostics& diagnostics) {
    std::set<fs::path> resolved;
    std::ranges::transform(inputs, std::inserter(resolved, resolved.end()), resolve_input);
    Walk walk(diagnostics);
    fs::path root;
    for (const fs::path& input : resolved) {
        const fs::path folder = fs::is_directory(input) ? input : input.parent_path();
        root = root.empty() ? folder : common_ancestor(root, folder);
        walk.visit(input, false);
    }
    return {root, walk.finish()};
}

} // namespace host
