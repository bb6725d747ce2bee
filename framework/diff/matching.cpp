#include "diff/matching.hpp"

#include "base/threads.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <utility>

namespace host {
namespace {

using Key = std::uint64_t;

Key key_of(Text first, Text second) { return Key{index_of(first)} << 32U | index_of(second); }

// A serial number ends the name, after a dash and any small letters. The digits of "gemm_128x64"
// or "MatMulV2" are none.
Text without_number(Text name, StringPool& strings) {
    const std::string_view text = strings[name];
    const std::string_view stem = text.substr(0, text.find_last_not_of("0123456789") + 1);
    const std::size_t dash = stem.find_last_not_of("abcdefghijklmnopqrstuvwxyz");
    return stem.size() < text.size() && dash != std::string_view::npos && stem[dash] == '-'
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

std::vector<Text> translate(const StringPool& from, StringPool& to) {
    constexpr std::size_t chunk = 4096;
    std::vector<Text> ids(from.size());
    for_each_part((ids.size() + chunk - 1) / chunk, ids.size(), [&](std::size_t index) {
        const std::size_t first = index * chunk;
        std::vector<msprof_string> texts(std::min(chunk, ids.size() - first));
        for (std::size_t i = 0; i < texts.size(); ++i) {
            const std::string_view text = from[static_cast<Text>(first + i)];
            texts[i] = {text.data(), text.size()};
        }
        to.intern(texts, std::span(ids).subspan(first, texts.size()));
    });
    return ids;
}

std::vector<Match> match_rows(const std::array<Side, 2>& sides, const Subject& subject,
                              bool per_step, std::span<const Text> base_names) {
    // Most names are in one match only, so a hash table holds just the others.
    constexpr std::uint32_t none = UINT32_MAX;
    StringPool& strings = *sides[1].report.strings;
    std::vector<std::uint32_t> by_first(strings.size(), none);
    boost::unordered_flat_map<Key, std::uint32_t> others;
    std::vector<Match> matches;
    const auto match_of = [&](Text first, Text second) -> Match& {
        const auto next = static_cast<std::uint32_t>(matches.size());
        std::uint32_t place = by_first[index_of(first)];
        if (place == none) {
            place = by_first[index_of(first)] = next;
        } else if (matches[place].second != second) {
            place = others.try_emplace(key_of(first, second), next).first->second;
        }
        return place < next ? matches[place] : matches.emplace_back(Match{first, second});
    };
    for (std::size_t index = 0; index < sides.size(); ++index) {
        const Side& side = sides.at(index);
        const View rows = side.view(subject.table);
        const auto weights = side.weights(subject.table, per_step);
        const auto captures = rows.ints("capture");
        const auto firsts = rows.texts(subject.first);
        const auto seconds = rows.texts(subject.second);
        const auto totals = rows.ints("total_ns");
        const auto counts = rows.ints("count");
        const auto shared = [&](Text name) {
            return index == 0 ? base_names[index_of(name)] : name;
        };
        for (std::size_t row = 0; row < rows.size; ++row) {
            const auto weight = weights.find(captures[row].value_or(null_int));
            if (weight == weights.end() || !totals[row]) {
                continue;
            }
            match_of(shared(firsts[row]), shared(seconds[row]))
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
