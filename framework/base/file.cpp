#include "base/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

namespace host {
namespace {

[[noreturn]] void fail(const char* action, const std::string& name, int code = errno) {
    throw std::system_error(code, std::generic_category(), std::string(action) + ' ' + name);
}

void write_all(int descriptor, std::string_view bytes, const std::string& name) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) {
            fail("cannot write", name);
        }
        bytes.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
    }
}

} // namespace

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(name_, other.name_);
    return *this;
}

File::~File() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

File File::open(const std::string& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        fail("cannot open", path);
    }
    File file(descriptor, path);
    if (!S_ISREG(file.status().st_mode)) {
        fail("not a regular file:", path, ESPIPE);
    }
    return file;
}

File File::create(const std::string& path, const std::string& name) {
    const int descriptor =
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        fail("cannot create", name);
    }
    return {descriptor, name};
}

File File::scratch() {
    const std::string folder = std::filesystem::temp_directory_path();
    std::string path = folder + "/msprof-host-XXXXXX";
    const int descriptor = ::mkostemp(path.data(), O_APPEND | O_CLOEXEC);
    if (descriptor < 0) {
        fail("cannot create a scratch file (set TMPDIR) in", folder);
    }
    ::unlink(path.c_str());
    return {descriptor, "a scratch file in TMPDIR"};
}

struct stat File::status() const {
    struct stat result{};
    if (::fstat(descriptor_, &result) != 0) {
        fail("cannot examine", name_);
    }
    return result;
}

std::size_t File::read_at(std::uint64_t offset, char* into, std::size_t size) const {
    std::size_t done = 0;
    while (done < size) {
        const ssize_t got =
            ::pread(descriptor_, into + done, size - done, static_cast<off_t>(offset + done));
        if (got == 0) {
            break;
        }
        if (got < 0 && errno != EINTR) {
            fail("cannot read", name_);
        }
        done += got < 0 ? 0 : static_cast<std::size_t>(got);
    }
    return done;
}

std::string File::read_all() const {
    std::string bytes(size(), '\0');
    bytes.resize(read_at(0, bytes.data(), bytes.size()));
    return bytes;
}

void File::append(std::string_view bytes) const { write_all(descriptor_, bytes, name_); }

void File::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0) {
        fail("cannot write", name_);
    }
}

void write_standard_output(std::string_view bytes) {
    write_all(STDOUT_FILENO, bytes, "standard output");
}

std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

} // namespace host
