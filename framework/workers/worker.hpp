// One child process that does some work and leaves a partial result.
#pragma once

#include "merge/partial.hpp"

#include <chrono>
#include <csignal>

namespace host {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Ending {
    std::string fault = {}; // empty if nothing went wrong
    bool is_lost = false;   // it crashed, hung or exited before its work was done

    static Ending lost(std::string fault) { return {std::move(fault), true}; }
    static Ending without_result() { return lost("ended its process without a result"); }
};

// A forked copy of this process. It never outlives its parent.
class Worker {
public:
    Worker(const std::function<void()>& work, Seconds timeout);
    Worker(const Worker&) = delete;
    ~Worker();

    Clock::time_point deadline() const { return deadline_; }

    // Empty while it runs. Ends it when it is overdue.
    std::optional<Ending> poll();

private:
    Ending explain(int status) const;

    pid_t process_ = 0;
    int printed_ = -1; // what it wrote to standard output
    Seconds timeout_;
    Clock::time_point deadline_;
};

// While one exists, no child's end can be missed.
class ChildSignals {
public:
    ChildSignals();
    ChildSignals(const ChildSignals&) = delete;
    ~ChildSignals();

    // Returns when a child may have ended, or at the given time.
    void wait(Clock::time_point until) const;

private:
    sigset_t child_{};
    sigset_t before_{};
};

} // namespace host
