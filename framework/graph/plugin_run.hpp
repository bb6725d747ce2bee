// One plugin working on one capture, or on the job.
#pragma once

#include "graph/context.hpp"
#include "graph/graph.hpp"
#include "tables/fold.hpp"

namespace host {

// A run's connection to the other plugins.
class Exchange {
public:
    virtual ~Exchange() = default;

    virtual void publish(const Manifest& provider, const std::string& table, const View& rows) = 0;
    // Whether a plugin in this process will ask for the whole table, or a plugin in a later one for
    // any of it.
    virtual bool is_kept(std::string_view table) const = 0;
    virtual bool is_stored(std::string_view table) const = 0;
    // All rows for `consumer`. They may point into `storage`.
    virtual View gather(const Manifest& consumer, const std::string& table, Tables& storage) = 0;
};

class PluginRun : public msprof_context {
public:
    PluginRun(const Manifest& manifest, const Assignment& assignment,
              const Surroundings& surroundings, Exchange& exchange, PartialWriter& out);

    // Loads the plugin and calls `begin`, unless that was done.
    void begin();
    void consume(const char* provider, const std::string& table, const View& rows);

    // Each ends the run and writes its outcome. run() leaves the kept tables in `kept`.
    Status run(Tables& kept);
    Status skip(const std::string& reason);

    const msprof_capture* capture() const override;
    void identify(const Identity& identity) override;
    void append(std::string_view table, View rows) override;
    bool is_wanted(std::string_view table) const override;
    const msprof_batch* table(std::string_view name) override;
    void write(std::string_view name, std::string_view bytes) override;

private:
    enum class Phase : std::uint8_t { unloaded, waiting, running, exporting, ended };
    struct Lent {
        View rows;
        msprof_batch batch;
    };

    const TableSpec& provided(std::string_view table) const;
    void accept(const TableSpec& table, View rows);
    void add_ranks(View& rows, std::vector<std::int64_t>& ranks) const;
    void work();
    void store_tables(Tables& kept);
    void end();

    const Assignment& assignment_;
    Exchange& exchange_;
    PartialWriter& out_;
    msprof_plugin entry_{};
    void* state_ = nullptr;
    bool has_state_ = false;
    Phase phase_ = Phase::unloaded;
    std::vector<msprof_file> files_;
    msprof_capture capture_{};

    std::mutex consuming_;
    std::mutex mutex_; // guards all below
    Outcome outcome_;
    Fold fold_;
    Tables early_;   // appended before `run`, when dependants cannot take rows yet
    Tables kept_;    // whole, for other plugins in this process
    Tables spilled_; // rows on their way to the partial result
    Tables gathered_;
    std::map<std::string, Lent, std::less<>> lent_;
    std::string format_;
};

} // namespace host
