// The host's side of a msprof_context. host_api.cpp turns exceptions from here into plugin
// failures.
#pragma once

#include "input/blocks.hpp"
#include "merge/outcome.hpp"
#include "registry/manifest.hpp"

namespace host {

// What all contexts in one process share.
struct Surroundings {
    StringPool& strings;
    std::string root; // the folder that holds all input
    std::atomic<std::uint64_t>* bytes_read = nullptr;
};

const msprof_host* host_api();

} // namespace host

struct msprof_context { // NOLINT(readability-identifier-naming): named by the ABI
    msprof_context(const host::Manifest& manifest, const host::Surroundings& surroundings);
    virtual ~msprof_context() = default;

    const host::Manifest& plugin;
    host::StringPool& strings;
    host::Diagnostics diagnostics;
    const host::ReadEnvironment reading;

    // The first reason stands.
    void fail(std::string_view reason);
    bool has_failed() const { return has_failed_; }
    // Fails the plugin if a callback returned MSPROF_FAILED or threw. Returns whether all is well.
    bool call(const char* callback, const std::function<msprof_status()>& body);

    void count(std::string_view name, std::int64_t amount);
    const msprof_value* option(std::string_view name) const;

    // What only some phases allow.
    virtual void claim(const msprof_claim& claim);
    virtual const msprof_capture* capture() const { return nullptr; }
    virtual void identify(const host::Identity& identity);
    virtual void append(std::string_view table, host::View rows);
    virtual bool is_wanted(std::string_view table) const;
    virtual const msprof_batch* table(std::string_view name);
    virtual void write(std::string_view name, std::string_view bytes);

    // Writes the outcome, and unless the plugin failed its diagnostics and counters.
    host::Status conclude(host::Outcome outcome, host::PartialWriter& out);

private:
    const std::string& root_;
    std::vector<msprof_value> options_;
    std::mutex mutex_;
    std::atomic<bool> has_failed_ = false;
    std::string failure_;
    std::map<std::string, std::int64_t, std::less<>> counters_;
};
