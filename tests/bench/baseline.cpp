// The floor that the benchmark compares with: one thread that only reads, or only writes.
//
//   baseline read FOLDER        every file below it, as stored
//   baseline write FILE BYTES
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape): any failure ends the run
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    alignas(4096) static std::array<char, 256 << 10> buffer; // unaligned copies are slower
    if (arguments.at(0) == "write") {
        const int file = ::open(arguments.at(1).c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
        for (std::size_t left = std::stoull(arguments.at(2)); left > 0;) {
            const ssize_t written = ::write(file, buffer.data(), std::min(left, buffer.size()));
            if (written <= 0) {
                return 1;
            }
            left -= static_cast<std::size_t>(written);
        }
        return ::close(file);
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(arguments.at(1))) {
        const int file = ::open(entry.path().c_str(), O_RDONLY);
        while (::read(file, buffer.data(), buffer.size()) > 0) {
        }
        ::close(file);
    }
    return 0;
}
