// Runs plugins in workers and pins any fault on the right one.
//
// A job's plugins first share one worker. If that ends in any way but with a complete partial
// result, each is run again in a process of its own: a crash cannot be blamed from the inside,
// since one plugin's stray write may surface in another.
#pragma once

#include "base/names.hpp"
#include "workers/worker.hpp"

#include <deque>
#include <list>

namespace host {

enum class Containment : std::uint8_t { shared_worker, isolated, in_process };

struct RunSettings {
    unsigned threads = 1;
    Seconds timeout{1800};
    Containment containment = Containment::shared_worker;
};

// Told how many bytes have been read out of how many, a few times a second while workers run.
using ProgressListener = std::function<void(std::uint64_t done, std::uint64_t total)>;

struct Job {
    std::string label;
    Names plugins;          // in plugin order
    std::uint64_t size = 0; // decides its share of the threads
    // In a worker: runs the plugins named `here`, writing an outcome for each.
    std::function<void(const Names& here, const Partial& earlier, PartialWriter& out)> work;
    // In this process: takes the result, which has an outcome for every plugin.
    std::function<void(Partial result)> done;
};

class Supervisor {
public:
    explicit Supervisor(RunSettings settings);
    Supervisor(const Supervisor&) = delete;
    ~Supervisor();

    void submit(Job job);
    // Runs all that was submitted, the largest first.
    void wait(const ProgressListener& progress = {});

    // Whether a process that ran only this plugin was lost.
    bool has_lost(const std::string& plugin) const { return contains(lost_, plugin); }

    // In `work`: where to count the bytes it reads.
    std::atomic<std::uint64_t>* bytes_read() const { return &counters_[lane_]; }

private:
    struct Running {
        Job job;
        unsigned threads;
        std::size_t lane; // its scratch file and its counter
        bool is_isolated;
        std::size_t next_plugin = 0; // when isolated
        std::string first_fault = {};
        Partial result = {};
        std::uint64_t start = 0; // in the scratch file
        std::unique_ptr<Worker> worker = nullptr;
    };

    void admit();
    void start(Running& running);
    void run_here(Job& job);
    // Takes in a worker's ending. Returns whether the job is finished.
    bool advance(Running& running, Ending ending);
    Partial scan_from(std::size_t lane, std::uint64_t start) const;
    const File& scratch(std::size_t lane);
    std::uint64_t bytes_in_flight() const;

    RunSettings settings_;
    std::deque<Job> queue_;
    std::list<Running> running_;
    Names lost_;
    std::uint64_t queued_size_ = 0;
    std::vector<std::shared_ptr<const File>> scratch_;
    std::atomic<std::uint64_t>* counters_; // one per lane, shared with the workers
    std::size_t lane_ = 0;
};

} // namespace host
