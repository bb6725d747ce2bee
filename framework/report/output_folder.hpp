// Writing into the -o folder so that no file is ever half-written and none of the user's is lost.
#pragma once

#include "base/file.hpp"
#include "base/names.hpp"

#include <set>

namespace host {

// Lists the files that the last run wrote, which are the only ones that the next may replace.
inline constexpr const char* output_index_name = ".msprof-host-files";
inline constexpr std::string_view part_suffix = ".msprof-part";

// Relative paths.
Names earlier_outputs(const std::string& folder);

// Whether a name is that of the index, a staging folder or a stored partial result.
bool is_private_output(std::string_view name);

// Files are written in a hidden folder inside the output folder, and appear by rename. That folder
// goes away however this process ends, since a small process waits to remove it.
class OutputFolder {
public:
    // Creates the folder if need be.
    explicit OutputFolder(const std::string& path);
    OutputFolder(const OutputFolder&) = delete;
    ~OutputFolder();

    const std::string& path() const { return path_; }

    // `name` is relative and may have folders. Call close() on the file when it is written.
    File create(const std::string& name);
    // For a library that opens files itself: where to write `name`.
    std::string stage(const std::string& name);

    // Moves all staged files into place, and removes those of the earlier run that were not made
    // again. Throws, changing nothing, if a file that is not ours is in the way.
    void publish();

    // Moves one staged file into place at once and leaves the rest alone: shards share a folder.
    void publish_alone(const std::string& name);

private:
    void write_index(const std::set<std::string>& names);
    void remove_abandoned_staging() const;

    std::string path_;
    std::string staging_;
    std::set<std::string> staged_;
    int lock_ = -1;
    int lifeline_ = -1;
    pid_t janitor_ = 0;
};

} // namespace host
