#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace host {

// An open file. Every failure is a std::system_error that names it.
class File {
public:
    // Refuses anything but a regular file, without blocking on a FIFO.
    static File open(const std::string& path);
    // Messages call it `name`.
    static File create(const std::string& path, const std::string& name);
    // A file with no name, so that not even a kill can leave it behind.
    static File scratch();

    File(File&& other) noexcept;
    File& operator=(File&& other) noexcept;
    ~File();

    int descriptor() const { return descriptor_; }
    struct stat status() const;
    std::uint64_t size() const { return static_cast<std::uint64_t>(status().st_size); }

    // Returns less than `size` only at the end of the file.
    std::size_t read_at(std::uint64_t offset, char* into, std::size_t size) const;
    std::string read_all() const;
    // Always at the end of the file.
    void append(std::string_view bytes) const;
    // Unlike the destructor, reports write errors that a network file system has held back.
    void close();

private:
    File(int descriptor, std::string name);

    int descriptor_;
    std::string name_;
};

void write_standard_output(std::string_view bytes);

// The path of the running program.
std::string own_path();

} // namespace host
