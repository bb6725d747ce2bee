#include "diff/matching.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <utility>

namespace host {
namespace {

using Key = std::uint64_t;

Key key_of(Text first, Text second) { return Key{index_of(first)} << 32U | index_of(second); }

Text without_number(Text name, StringPool& strings) {
    const std::string_view text = strings[name];
    const std::string_view stem = text.substr(0, text.find_last_not_of("0123456789") + 1);
    return stem.size() < text.size() && stem.ends_with("-op")
               ? strings.intern(std::string(stem) + '*')
               : name;
}

// The matches whose names are equal but for their numbers.
struct Family {
    Match merged;
    std::array<std::size_t, 2> members = {};
    std::array<std::size_t, 2> unpaired = {};
    Match newest = {};
    bool is_listed = false;
};

std::vector<Match> join_renumbered(std::vector<Match> matches, StringPool& strings) {
    boost::unordered_flat_map<Key, std::size_t> places;
    std::vector<Family> families;
    constexpr std::size_t none = SIZE_MAX;
    std::vector<std::size_t> family_of(matches.size(), none);
    for (std::size_t i = 0; i < matches.size(); ++i) {
        const Match& match = matches[i];
        const Match stem{without_number(match.first, strings),
                         without_number(match.second, strings)};
        if (stem.first == match.first && stem.second == match.second) {
            continue;
        }
        family_of[i] =
            places.try_emplace(key_of(stem.first, stem.second), families.size()).first->second;
        Family& family = family_of[i] < families.size() ? families[family_of[i]]
                                                        : families.emplace_back(Family{stem});
        for (std::size_t side = 0; side < 2; ++side) {
            if (match.amounts.at(side).is_present) {
                family.merged.amounts.at(side).add(match.amounts.at(side));
                family.members.at(side) += 1;
                family.unpaired.at(side) += match.amounts.at(1 - side).is_present ? 0 : 1;
            }
        }
        family.newest = match.amounts[1].is_present ? match : family.newest;
    }
    // If no name gave way to another number, the numbers are stable and tell operators apart.
    if (std::ranges::none_of(families, [](const Family& family) {
            return family.unpaired[0] > 0 && family.unpaired[1] > 0;
        })) {
        return matches;
    }
    std::vector<Match> joined;
    for (std::size_t i = 0; i < matches.size(); ++i) {
        Family* family = family_of[i] == none ? nullptr : &families[family_of[i]];
        if (family == nullptr || std::ranges::min(family->members) == 0 ||
            std::ranges::max(family->unpaired) == 0) {
            joined.push_back(matches[i]);
        } else if (!std::exchange(family->is_listed, true)) {
            const Match& named =
                std::ranges::max(family->members) == 1 ? family->newest : family->merged;
            joined.push_back({named.first, named.second, family->merged.amounts});
        }
    }
    return joined;
}

} // namespace

void Amount::add(const Amount& more) {
    ns += more.ns;
    count += more.count;
    is_present = true;
    is_counted &= more.is_counted;
}

std::vector<Match> match_rows(const std::array<Side, 2>& sides, const Subject& subject,
                              bool per_step, StringPool& strings) {
    boost::unordered_flat_map<Key, std::size_t> places;
    std::vector<Match> matches;
    for (std::size_t index = 0; index < sides.size(); ++index) {
        const Side& side = sides.at(index);
        const View rows = side.view(subject.table);
        const auto weights = side.weights(subject.table, per_step);
        const auto captures = rows.ints("capture");
        const auto firsts = rows.texts(subject.first);
        const auto seconds = rows.texts(subject.second);
        const auto totals = rows.ints("total_ns");
        const auto counts = rows.ints("count");
        for (std::size_t row = 0; row < rows.size; ++row) {
            const auto weight = weights.find(captures[row].value_or(null_int));
            if (weight == weights.end() || !totals[row]) {
                continue;
            }
            const Match named{strings.intern(side.report.text(firsts[row])),
                              strings.intern(side.report.text(seconds[row]))};
            const std::size_t place =
                places.try_emplace(key_of(named.first, named.second), matches.size()).first->second;
            (place < matches.size() ? matches[place] : matches.emplace_back(named))
                .amounts.at(index)
                .add({.ns = static_cast<double>(*totals[row]) * weight->second,
                      .count = static_cast<double>(counts[row].value_or(0)) * weight->second,
                      .is_counted = counts[row].has_value()});
        }
    }
    const bool are_all_paired = std::ranges::all_of(matches, [](const Match& match) {
        return match.amounts[0].is_present && match.amounts[1].is_present;
    });
    return are_all_paired ? std::move(matches) : join_renumbered(std::move(matches), strings);
}

} // namespace host
