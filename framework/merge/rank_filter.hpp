#pragma once

#include "base/errors.hpp"
#include "tables/table.hpp"

#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

#include <algorithm>

namespace host {

// The value of --ranks or --steps, such as "0,2-5". Empty admits all.
class RankFilter {
public:
    explicit RankFilter(std::string_view list, const std::string& option = "--ranks") {
        for (std::string_view rest = list; !rest.empty();) {
            const std::string_view range = msprof::take_first(rest, ',');
            const std::size_t dash = range.find('-');
            const Int first = msprof::parse_integer(msprof::trim(range.substr(0, dash)));
            const Int last = msprof::parse_integer(msprof::trim(range.substr(dash + 1)));
            if (!first || !last || *first > *last) {
                throw UsageError(option + " takes a list such as 0,2-5, not '" + std::string(list) +
                                 "'");
            }
            ranges_.emplace_back(*first, *last);
        }
    }

    bool admits(Int rank) const {
        return ranges_.empty() || std::ranges::any_of(ranges_, [&](const auto& range) {
                   return rank >= range.first && rank <= range.second;
               });
    }

private:
    std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;
};

} // namespace host
