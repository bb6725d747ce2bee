// One scale of severity for the findings of every plugin.
#pragma once

#include <analysis/figures.hpp>

#include <string_view>

namespace analysis {

// By the share of the capture's time that acting on the finding could recover.
constexpr std::string_view severity(std::int64_t recoverable_ns, std::int64_t total_ns) {
    const double share = ratio(recoverable_ns, total_ns);
    if (share >= 0.15) {
        return "high";
    }
    return share >= 0.05 ? "medium" : "low";
}

} // namespace analysis
