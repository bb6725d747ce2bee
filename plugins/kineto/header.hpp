// The members of a trace beside its events.
#pragma once

#include "trace.hpp"

#include <chrome_trace/value.hpp>
#include <msprof/phases.hpp>

namespace kineto {

// A view of a parsed document, which may be only the first part of one.
class Header {
public:
    explicit Header(const chrome_trace::Value& document) : document_(document) {}

    Int rank() const { return figure(document_["distributedInfo"]["rank"].integer()); }
    // What to add to a timestamp to get the time since the epoch.
    std::int64_t base_ns() const;

    // Only settings that are known to be harmless: others hold host names, user names and paths.
    void write_run_info(msprof::Capture& capture, Int device) const;
    // The configured groups, and any more that the collectives name.
    void write_groups(msprof::Capture& capture, const Trace& trace) const;

private:
    chrome_trace::Value document_;
};

} // namespace kineto
