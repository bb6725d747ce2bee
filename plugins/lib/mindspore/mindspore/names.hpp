// The parts of an operator's full name, "Default/scope/Type-op12".
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace mindspore {

// "Type-op12"
constexpr std::string_view short_name(std::string_view full_name) {
    return full_name.substr(full_name.rfind('/') + 1);
}

// "Type", from a full or a short name.
constexpr std::string_view type_of(std::string_view name) {
    name = short_name(name);
    return name.substr(0, name.rfind('-'));
}

// Whether operators of this type move data between ranks.
constexpr bool is_communication(std::string_view type) {
    constexpr auto types = std::to_array<std::string_view>(
        {"AllReduce", "AllGather", "ReduceScatter", "AllToAll", "AlltoAll", "AllToAllv",
         "Broadcast", "Send", "Receive", "NeighborExchange", "NeighborExchangeV2", "Barrier"});
    type.remove_prefix(type.starts_with("Hcom") ? 4 : 0);
    return std::ranges::find(types, type) != types.end();
}

} // namespace mindspore
