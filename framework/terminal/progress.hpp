#pragma once

#include "terminal/terminal.hpp"

#include <chrono>

namespace host {

// A bar on standard error. It shows only on a terminal, after the first second, and not among the
// messages of --verbose. It leaves nothing behind.
class ProgressBar {
public:
    ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ~ProgressBar();

    void update(std::uint64_t done_bytes, std::uint64_t total_bytes);

private:
    using Clock = std::chrono::steady_clock;

    Terminal terminal_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point next_ = start_ + std::chrono::seconds(1);
    bool is_shown_ = false;
};

} // namespace host
