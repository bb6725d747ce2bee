#pragma once

#include <cstdint>
#include <stdexcept>

namespace host {

enum class ExitStatus : std::uint8_t {
    complete = 0,
    fatal = 1,
    usage = 2,
    incomplete = 3,
    slower = 4
};

// The user asked for something that cannot be done. Any other exception that reaches main is fatal.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

} // namespace host
