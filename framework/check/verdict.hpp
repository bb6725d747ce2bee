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

// The verdict on a plugin that failed with this message: a crash if its process was lost.
Verdict blame(const std::string& message);

// Runs `body` in a child process. An exception is a failure.
Verdict in_child(const std::function<Verdict()>& body, Seconds timeout);

} // namespace host::check
