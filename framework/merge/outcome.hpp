// How one plugin's work ended. Its other frames count only if it is `ok`.
#pragma once

#include "merge/partial.hpp"

namespace host {

enum class Status : std::uint8_t { ok, skipped, failed };
const char* name_of(Status status);

struct Identity {
    Int rank = std::nullopt;
    Int device = std::nullopt;
    std::string backend = {};

    // Takes from `other` what is unknown here.
    void complete_from(const Identity& other);
};

struct Outcome {
    Status status = Status::ok;
    std::string message = {};
    Identity identity = {};
    Int earliest_ns = std::nullopt;

    void write(PartialWriter& out, std::string_view plugin) const;
    static std::optional<Outcome> read(const Partial& partial, std::string_view plugin);
};

inline Int earlier_of(Int left, Int right) {
    return left && right ? std::min(left, right) : std::max(left, right);
}

} // namespace host
