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

// Names are interned in `strings`. Where a trailing "-opN" was renumbered, names are matched
// without it; several that then fall together become one match, named "...-op*", since nothing
// tells which became which.
std::vector<Match> match_rows(const std::array<Side, 2>& sides, const Subject& subject,
                              bool per_step, StringPool& strings);

} // namespace host
