// What libFuzzer calls and offers, and how a target reports a broken promise.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" {
int LLVMFuzzerInitialize(int* argc, char*** argv);
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                    unsigned seed);
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);
}
// NOLINTEND(readability-identifier-naming)

namespace fuzz {

// Every input begins with three bytes that say how the rest is used.
struct Input {
    static constexpr std::size_t control_bytes = 3;
    static constexpr std::size_t thorough_byte = 2;

    Input(const std::uint8_t* data, std::size_t size) {
        if (size >= control_bytes) {
            first = data[0];
            second = data[1];
            is_thorough = data[thorough_byte] != 0;
            bytes = {reinterpret_cast<const char*>(data) + control_bytes, size - control_bytes};
        }
    }

    unsigned first = 0;
    unsigned second = 0;
    bool is_thorough = false; // the target may do work that is too slow for most inputs
    std::string_view bytes = "";
};

inline void require(bool holds, std::string_view complaint) {
    if (!holds) {
        (void)std::fprintf(stderr, "FINDING: %.*s\n", static_cast<int>(complaint.size()),
                           complaint.data());
        std::abort();
    }
}

} // namespace fuzz
