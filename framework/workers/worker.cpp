#include "workers/worker.hpp"

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/threads.hpp"

#include <msprof/text.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <system_error>
#include <utility>

namespace host {
namespace {

[[noreturn]] void become_worker(const std::function<void()>& work, pid_t parent, int output) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) {
        ::_exit(1);
    }
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::dup2(output, STDOUT_FILENO);
    int status = 0;
    try {
        work();
    } catch (const std::exception& failure) {
        log::error(failure.what());
        status = 1;
    } catch (...) {
        status = 1;
    }
    (void)std::fflush(stdout);
    ::_exit(status); // the parent's objects are not ours to destroy
}

} // namespace

Worker::Worker(const std::function<void()>& work, Seconds timeout)
    : timeout_(timeout),
      deadline_(Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout)) {
    end_threads();
    std::array<int, 2> ends{};
    const pid_t parent = ::getpid();
    // A full pipe must not block a plugin that prints without end.
    if (::pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) == 0) {
        process_ = ::fork();
    } else {
        process_ = -1;
    }
    if (process_ < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start a worker");
    }
    if (process_ == 0) {
        become_worker(work, parent, ends[1]);
    }
    ::close(ends[1]);
    printed_ = ends[0];
}

Worker::~Worker() {
    if (process_ != 0) {
        ::kill(process_, SIGKILL);
        wait_for(process_);
    }
    ::close(printed_);
}

std::optional<Ending> Worker::poll() {
    int status = 0;
    if (::waitpid(process_, &status, WNOHANG) == process_) {
        process_ = 0;
        return explain(status);
    }
    if (Clock::now() < deadline_) {
        return std::nullopt;
    }
    ::kill(process_, SIGKILL);
    wait_for(std::exchange(process_, 0));
    return Ending::lost(fmt::format("timed out after {} s (see --timeout)", timeout_.count()));
}

Ending Worker::explain(int status) const {
    if (WIFSIGNALED(status)) {
        return Ending::lost(fmt::format(
            "crashed with signal {} ({}){}", WTERMSIG(status), ::strsignal(WTERMSIG(status)),
            WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : ""));
    }
    if (WEXITSTATUS(status) != 0) {
        return Ending::lost(fmt::format("ended its process with status {}", WEXITSTATUS(status)));
    }
    std::array<char, 80> buffer{};
    const ssize_t size = ::read(printed_, buffer.data(), buffer.size());
    if (size <= 0) {
        return {};
    }
    std::string_view printed(buffer.data(), static_cast<std::size_t>(size));
    return {
        fmt::format("printed \"{}\" to standard output, which is for results; use standard error",
                    printable(msprof::take_first(printed, '\n')))};
}

ChildSignals::ChildSignals() {
    (void)std::signal(SIGCHLD, SIG_DFL); // if it is ignored, no exit status can be had
    ::sigemptyset(&child_);
    ::sigaddset(&child_, SIGCHLD);
    ::sigprocmask(SIG_BLOCK, &child_, &before_);
}

ChildSignals::~ChildSignals() { ::sigprocmask(SIG_SETMASK, &before_, nullptr); }

void ChildSignals::wait(Clock::time_point until) const {
    const std::chrono::nanoseconds left = std::max(until - Clock::now(), Clock::duration::zero());
    const timespec limit{left.count() / 1'000'000'000, left.count() % 1'000'000'000};
    ::sigtimedwait(&child_, nullptr, &limit);
}

} // namespace host
