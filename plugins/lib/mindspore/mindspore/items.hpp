// Reading a file into values of a plugin's own type.
#pragma once

#include <mindspore/records.hpp>

namespace mindspore {

// Calls parse(batch, index, items) for each line, row or record, in parallel. It adds what it finds
// to the vector `items`, and take(items) receives those in file order.
template <class Item, class Format, class Parse, class Take>
void read_items(const msprof::Context& context, const msprof::Source& source, const Format& format,
                Parse parse, Take take) {
    context.read(
        source, format, std::vector<Item>(),
        [&](std::vector<Item>& items, const auto& batch) {
            items.clear();
            for (std::size_t index = 0; index < batch.size(); ++index) {
                parse(batch, index, items);
            }
        },
        [&](std::vector<Item>& items, const auto& /*batch*/) { take(items); });
}

// A `take` that keeps everything.
template <class Item> auto append_to(std::vector<Item>& all) {
    return [&all](std::vector<Item>& items) {
        all.insert(all.end(), std::make_move_iterator(items.begin()),
                   std::make_move_iterator(items.end()));
    };
}

} // namespace mindspore
