#include "workers/supervisor.hpp"

#include "base/log.hpp"
#include "base/threads.hpp"
#include "merge/outcome.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace host {
namespace {

// With no worker between them, what a plugin prints must still stay out of the results.
class DivertedOutput {
public:
    DivertedOutput() : saved_(::dup(STDOUT_FILENO)) { ::dup2(STDERR_FILENO, STDOUT_FILENO); }
    DivertedOutput(const DivertedOutput&) = delete;
    ~DivertedOutput() {
        (void)std::fflush(stdout);
        ::dup2(saved_, STDOUT_FILENO);
        ::close(saved_);
    }

private:
    int saved_;
};

} // namespace

Supervisor::Supervisor(RunSettings settings)
    : settings_(settings), scratch_(settings.threads),
      counters_(static_cast<std::atomic<std::uint64_t>*>(
          ::mmap(nullptr, settings.threads * sizeof *counters_, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0))) {
    if (counters_ == MAP_FAILED) {
        throw std::bad_alloc();
    }
}

Supervisor::~Supervisor() { ::munmap(counters_, settings_.threads * sizeof *counters_); }

void Supervisor::submit(Job job) {
    if (job.plugins.empty()) {
        job.done({});
        return;
    }
    queued_size_ += job.size;
    queue_.push_back(std::move(job));
}

const File& Supervisor::scratch(std::size_t lane) {
    if (!scratch_[lane]) {
        scratch_[lane] = std::make_shared<const File>(File::scratch());
    }
    return *scratch_[lane];
}

Partial Supervisor::scan_from(std::size_t lane, std::uint64_t start) const {
    return Partial::scan(
        std::make_shared<const Region>(scratch_[lane], start, scratch_[lane]->size()));
}

void Supervisor::run_here(Job& job) {
    const std::uint64_t start = scratch(0).size();
    {
        const DivertedOutput diverted;
        limit_threads(settings_.threads);
        PartialWriter out(scratch(0));
        job.work(job.plugins, {}, out);
        out.finish();
    }
    job.done(scan_from(0, start));
}

void Supervisor::admit() {
    unsigned free = settings_.threads;
    for (const Running& running : running_) {
        free -= running.threads;
    }
    for (; free > 0 && !queue_.empty(); queue_.pop_front()) {
        Job& job = queue_.front();
        const double share =
            queued_size_ == 0 ? 1.0 / static_cast<double>(queue_.size())
                              : static_cast<double>(job.size) / static_cast<double>(queued_size_);
        const unsigned threads =
            std::clamp(static_cast<unsigned>(std::lround(share * settings_.threads)), 1U, free);
        std::size_t lane = 0;
        while (std::ranges::find(running_, lane, &Running::lane) != running_.end()) {
            ++lane;
        }
        free -= threads;
        queued_size_ -= job.size;
        const bool is_isolated =
            settings_.containment == Containment::isolated || job.plugins.size() == 1;
        start(running_.emplace_back(Running{std::move(job), threads, lane, is_isolated}));
    }
}

void Supervisor::start(Running& running) {
    const File& file = scratch(running.lane);
    running.start = file.size();
    counters_[running.lane] = 0;
    running.worker = std::make_unique<Worker>(
        [&] {
            lane_ = running.lane;
            limit_threads(running.threads);
            const Job& job = running.job;
            PartialWriter out(file);
            job.work(running.is_isolated ? Names{job.plugins[running.next_plugin]} : job.plugins,
                     running.result, out);
            out.finish();
        },
        settings_.timeout);
}

bool Supervisor::advance(Running& running, Ending ending) {
    const std::string& fault = ending.fault;
    try {
        if (fault.empty()) {
            running.result.add(scan_from(running.lane, running.start));
        }
    } catch (const std::runtime_error&) {
        ending = Ending::without_result();
    }
    if (!running.is_isolated) {
        if (fault.empty()) {
            return true;
        }
        log::detail(fmt::format("the worker for {} {}; running its plugins one by one",
                                running.job.label, fault));
        running.first_fault = fault;
        running.is_isolated = true;
        return false;
    }
    if (!fault.empty()) {
        const std::uint64_t start = scratch(running.lane).size();
        PartialWriter out(scratch(running.lane));
        Outcome{Status::failed, fault}.write(out, running.job.plugins[running.next_plugin]);
        out.finish();
        running.result.add(scan_from(running.lane, start));
        running.first_fault.clear();
    }
    if (ending.is_lost) {
        lost_.push_back(running.job.plugins[running.next_plugin]);
    }
    if (++running.next_plugin < running.job.plugins.size()) {
        return false;
    }
    if (!running.first_fault.empty()) {
        log::warning(fmt::format("the worker for {} {}, but each plugin succeeded by itself",
                                 running.job.label, running.first_fault));
    }
    return true;
}

std::uint64_t Supervisor::bytes_in_flight() const {
    std::uint64_t bytes = 0;
    for (const Running& running : running_) {
        bytes += std::min(counters_[running.lane].load(), running.job.size);
    }
    return bytes;
}

void Supervisor::wait(const ProgressListener& progress) {
    std::ranges::stable_sort(queue_, std::greater(), &Job::size);
    for (; settings_.containment == Containment::in_process && !queue_.empty();
         queue_.pop_front()) {
        run_here(queue_.front());
    }
    const ChildSignals signals;
    const std::uint64_t total = queued_size_;
    std::uint64_t finished = 0;
    for (admit(); !running_.empty();) {
        Clock::time_point until = Clock::now() + std::chrono::milliseconds(200);
        for (const Running& running : running_) {
            until = std::min(until, running.worker->deadline());
        }
        signals.wait(until);
        std::list<Running> ended;
        for (auto next = running_.begin(); next != running_.end();) {
            const auto running = next++;
            if (const auto ending = running->worker->poll(); ending && advance(*running, *ending)) {
                ended.splice(ended.end(), running_, running);
            } else if (ending) {
                start(*running);
            }
        }
        admit(); // first, so that the next workers run while these results are merged
        for (Running& running : ended) {
            finished += running.job.size;
            running.job.done(std::move(running.result));
        }
        if (progress) {
            progress(finished + bytes_in_flight(), total);
        }
    }
}

} // namespace host
