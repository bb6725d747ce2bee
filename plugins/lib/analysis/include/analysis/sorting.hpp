// Sorting what readers deliver: mostly in order, or in a few ordered runs, and at times in none.
#pragma once

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>

namespace analysis {

// By one member. Equal items end up in no particular order.
template <auto Key, class Item> void sort_by(Item* first, Item* last) {
    const auto before = [](const Item& a, const Item& b) { return a.*Key < b.*Key; };
    Item* const rest = std::is_sorted_until(first, last, before);
    if (rest - first < last - rest) {
        boost::sort::pdqsort_branchless(first, last, before);
    } else if (rest != last) {
        sort_by<Key>(rest, last);
        std::inplace_merge(first, rest, last, before);
    }
}

} // namespace analysis
