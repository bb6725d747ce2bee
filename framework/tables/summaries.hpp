// Combining what several plugins stored or derived into `operators`, `operator_types` and
// `kernels`, so that work recorded both as events and as totals counts once.
#pragma once

#include "tables/table.hpp"

namespace host {

// Where a Fold leaves its rows. No plugin can declare these names.
inline constexpr const char* derived_operators = "operators.derived";
inline constexpr const char* derived_kernels = "kernels.derived";

inline constexpr const char* overflow_message = "totals do not fit 64 bits and are left unknown";

// The tables that go into a summary; empty for any other table.
std::vector<std::string> ingredients_of(std::string_view table);

// Replaces the ingredients in `tables` by the finished summaries, not yet sorted. Returns how many
// sums overflowed here and are therefore unknown.
std::int64_t combine_summaries(Tables& tables, StringPool& strings);

} // namespace host
