// The checks that run a plugin on a sample.
#pragma once

#include "check/trial.hpp"

namespace host::check {

// It runs, fills only what it declares, and fills something.
Verdict check_tables(const Trial& trial);
// No value at the edge of an option's type crashes it. It may refuse them.
Verdict check_option_values(const Trial& trial);
// Tables and exports are the same on one thread, and on many with small batches.
Verdict check_threads(const Trial& trial);
// It neither fails nor crashes when files are empty, or end early. It may report errors.
Verdict check_empty_input(const Trial& trial);
Verdict check_cut_input(const Trial& trial);

} // namespace host::check
