#include "report/output_folder.hpp"

#include "base/process.hpp"

#include <msprof/text.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

namespace host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".msprof-host-staging-";

bool is_relative_name(std::string_view name) {
    bool is_plain = !name.empty();
    while (is_plain && !name.empty()) {
        is_plain = is_plain_file_name(msprof::take_first(name, '/'));
    }
    return is_plain;
}

// Whether a link among its folders would lead a name out of the output folder.
bool stays_inside(const fs::path& folder, const std::string& name) {
    const fs::path parent = (folder / name).parent_path();
    return fs::weakly_canonical(parent) == parent;
}

bool is_always_ours(const std::string& name) {
    return name == "report.json" || name == "report.html";
}

int lock_folder(const std::string& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor >= 0 && ::flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        ::close(descriptor);
        return -1;
    }
    return descriptor;
}

} // namespace

Names earlier_outputs(const std::string& folder) {
    const fs::path index = fs::path(folder) / output_index_name;
    Names names;
    const std::string lines = ::access(index.c_str(), R_OK) == 0 && fs::is_regular_file(index)
                                  ? File::open(index).read_all()
                                  : "";
    for (std::string_view rest = lines; !rest.empty();) {
        if (const std::string_view name = msprof::take_first(rest, '\n'); is_relative_name(name)) {
            names.emplace_back(name);
        }
    }
    return names;
}

bool is_private_output(std::string_view name) {
    return name == output_index_name || name.starts_with(staging_prefix) ||
           name.ends_with(part_suffix);
}

OutputFolder::OutputFolder(const std::string& path) {
    std::error_code failure;
    fs::create_directories(path, failure);
    if (failure) {
        throw std::system_error(failure, "cannot create the output folder " + path);
    }
    path_ = fs::canonical(path);
    staging_ = path_ + '/' + std::string(staging_prefix) + "XXXXXX";
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0 || ::mkdtemp(staging_.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(), "cannot write in " + path);
    }
    lock_ = lock_folder(staging_);
    lifeline_ = ends[1];
    janitor_ = spawn({"/bin/sh", "-c", "read -r _; exec /bin/rm -rf -- \"$0\"", staging_}, ends[0],
                     -1, true);
    ::close(ends[0]);
}

OutputFolder::~OutputFolder() {
    std::error_code ignored;
    fs::remove_all(staging_, ignored);
    ::kill(janitor_, SIGKILL);
    wait_for(janitor_);
    ::close(lifeline_);
    ::close(lock_);
}

std::string OutputFolder::stage(const std::string& name) {
    if (!is_relative_name(name) || !staged_.insert(name).second) {
        throw std::runtime_error("the output file name '" + name +
                                 "' is not plain, or is used twice");
    }
    const fs::path staged = fs::path(staging_) / name;
    fs::create_directories(staged.parent_path());
    return staged;
}

File OutputFolder::create(const std::string& name) {
    return File::create(stage(name), path_ + '/' + name);
}

void OutputFolder::publish_alone(const std::string& name) {
    const fs::path target = fs::path(path_) / name;
    fs::create_directories(target.parent_path());
    fs::rename(fs::path(staging_) / name, target);
    staged_.erase(name);
}

void OutputFolder::write_index(const std::set<std::string>& names) {
    File index = File::create(staging_ + '/' + output_index_name, path_ + '/' + output_index_name);
    index.append(join({names.begin(), names.end()}, "\n") + '\n');
    index.close();
    publish_alone(output_index_name);
}

void OutputFolder::publish() {
    const Names listed = earlier_outputs(path_);
    std::set<std::string> ours(listed.begin(), listed.end());
    const std::set<std::string> fresh = staged_;
    for (const std::string& name : fresh) {
        const fs::file_status found = fs::symlink_status(fs::path(path_) / name);
        if (!stays_inside(path_, name) || fs::is_directory(found) ||
            (fs::exists(found) && !ours.contains(name) && !is_always_ours(name))) {
            throw std::runtime_error(path_ + '/' + name +
                                     " is in the way and was not written by "
                                     "msprof-host; move it, or choose another -o folder");
        }
    }
    ours.insert(fresh.begin(), fresh.end());
    write_index(ours); // so that a kill from here on leaves no file of ours unlisted
    for (const std::string& name : ours) {
        if (fresh.contains(name)) {
            publish_alone(name);
        } else if (stays_inside(path_, name)) {
            // With its folders, as far as they are then empty.
            for (fs::path gone = name; !gone.empty() && std::remove((path_ / gone).c_str()) == 0;) {
                gone = gone.parent_path();
            }
        }
    }
    if (ours != fresh) {
        write_index(fresh);
    }
    remove_abandoned_staging();
}

// What is left when a whole job is killed, janitor and all.
void OutputFolder::remove_abandoned_staging() const {
    for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
        if (!entry.path().filename().native().starts_with(staging_prefix) ||
            entry.path() == staging_) {
            continue;
        }
        if (const int lock = lock_folder(entry.path()); lock >= 0) {
            std::error_code ignored;
            fs::remove_all(entry.path(), ignored);
            ::close(lock);
        }
    }
}

} // namespace host
