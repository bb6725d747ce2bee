// How a check of a plugin ended, and how it is kept from ending the host.
#pragma once

#include "workers/worker.hpp"

namespace host::check {

enum class Result : std::uint8_t { pass, skip, fail, crash };

struct Verdict {
    Result result = Result::pass;
    std::string detail = {};

    bool is_bad() const { return result >= Result::fail; }
};

inline Verdict blame(const std::string& message, bool is_lost) {
    return {is_lost ? Result::crash : Result::fail, message};
}

// Runs `body` in a child process. An exception is a failure.
Verdict in_child(const std::function<Verdict()>& body, Seconds timeout);

} // namespace host::check
