// Pairs the operators, types or kernels of two reports by name.
#pragma once

#include "diff/side.hpp"

namespace host {

// A table whose rows two text columns identify.
struct Subject {
    const char* table;
    const char* first;
    const char* second;
    const char* about;
};

struct Amount {
    double ns = 0;
    double count = 0;
    bool is_present = false;
    bool is_counted = true;

    void add(const Amount& more);
};

struct Match {
    Text first;
    Text second;
    std::array<Amount, 2> amounts = {}; // base, new
};

// By id, what each text of `from` is in `to`, where it is added if need be.
std::vector<Text> translate(const StringPool& from, StringPool& to);

// Names are those of the new side's pool, which `base_names` translates into. Where a trailing
// serial number changed, names are matched without it; several that then fall together become one
// match, with a star for the number, since nothing tells which became which.
std::vector<Match> match_rows(const std::array<Side, 2>& sides, const Subject& subject,
                              bool per_step, std::span<const Text> base_names);

} // namespace host
