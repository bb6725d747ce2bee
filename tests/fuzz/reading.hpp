// The shared readers must deliver the same whatever the block size.
#pragma once

#include "base/names.hpp"
#include "fuzzer.hpp"
#include "input/readers.hpp"

#include <unistd.h>

#include <functional>

namespace fuzz {

// One read of a file, and a record of all that it delivered.
class Reading {
public:
    Reading(const char* path, std::size_t block_size)
        : environment{diagnostics_, strings, nullptr, block_size}, path_(path) {}

    msprof_source source() const { return {&path_, 1}; }

    template <class Batch, class Take> msprof_sink sink(Take take) {
        take_ = [take](const void* batch) { take(*static_cast<const Batch*>(batch)); };
        return {this, nullptr, [](void* user, std::uint32_t, const void* batch) -> msprof_status {
                    static_cast<Reading*>(user)->take_(batch);
                    return MSPROF_OK;
                }};
    }

    void keep(std::string_view text) { delivered.append(text).push_back('|'); }
    void keep(std::int64_t number) { keep(std::to_string(number)); }
    void keep(msprof_string text) {
        keep(std::string_view(text.data, text.size));
        if (text.size > 0) { // the promised padding
            [[maybe_unused]] const volatile char last = text.data[text.size + 63];
        }
    }

    host::StringPool strings;
    host::ReadEnvironment environment;
    std::string delivered;

private:
    host::Diagnostics diagnostics_;
    const char* path_;
    std::function<void(const void*)> take_;
};

// Reads the input in one block, and in blocks whose size the input's second byte gives.
inline void read_both_ways(const Input& input, const std::function<msprof_status(Reading&)>& read) {
    static const host::File file = host::File::scratch();
    static const std::string path = "/proc/self/fd/" + std::to_string(file.descriptor());
    require(::ftruncate(file.descriptor(), 0) == 0, "the scratch file cannot be emptied");
    file.append(input.bytes);

    Reading whole(path.c_str(), 1 << 16);
    Reading in_blocks(path.c_str(), 1 + input.second);
    for (Reading* reading : {&whole, &in_blocks}) {
        reading->keep(std::int64_t{read(*reading)});
    }
    if (whole.delivered != in_blocks.delivered) {
        require(false, "the block size changes what is read:\n" + host::printable(whole.delivered) +
                           '\n' + host::printable(in_blocks.delivered));
    }
}

} // namespace fuzz
