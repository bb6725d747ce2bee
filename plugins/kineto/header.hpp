// The members of a trace beside its events.
#pragma once

#include "trace.hpp"

#include <chrome_trace/parser.hpp>
#include <msprof/phases.hpp>

#include <forward_list>

namespace kineto {

// The first part of a trace, or all of it but its events. It borrows the text.
class Header {
public:
    explicit Header(std::string_view text);

    // A top-level member. One that damage hides is found by its key.
    chrome_trace::Value operator[](std::string_view key) const;
    // Only what can be reached from its start.
    const chrome_trace::Value& document() const { return document_; }
    // Whether every member is there and can be read.
    bool is_whole() const { return is_whole_; }

    Int rank() const { return figure((*this)["distributedInfo"]["rank"].integer()); }
    // What to add to a timestamp to get the time since the epoch.
    std::int64_t base_ns() const;
    // False if the process saw one GPU, or belongs to a job with a process for each that it saw.
    bool may_use_several_devices() const;

    // Only settings that are known to be harmless: others hold host names, user names and paths.
    void write_run_info(msprof::Capture& capture, Int device) const;
    // The configured groups, and any more that the collectives name.
    void write_groups(msprof::Capture& capture, const Trace& trace) const;

private:
    std::string_view text_;
    mutable std::forward_list<chrome_trace::Parser> parsers_; // own the values handed out
    chrome_trace::Value document_;
    bool is_whole_;
    bool may_hide_members_; // a string that lacks its closing quote swallows those that follow
};

} // namespace kineto
