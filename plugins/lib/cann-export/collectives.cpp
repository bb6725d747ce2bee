#include <cann/collectives.hpp>

#include <cann/export.hpp>

#include <msprof/span.hpp>
#include <msprof/text.hpp>

namespace cann {

CollectiveName parse_collective(std::string_view name) {
    if (const std::size_t at = name.rfind("__"); at != std::string_view::npos && at > 0) {
        std::string_view numbers = name.substr(at + 2);
        const std::string_view group = take_first(numbers, '_');
        const Int sequence = plausible(parse_digits(take_first(numbers, '_')));
        if (parse_digits(group) && sequence) {
            return {name.substr(0, at), group, sequence};
        }
    }
    return {name};
}

std::string_view collective_type(std::string_view name) {
    return msprof::communication_type(last_component(name));
}

std::string group_id(std::string_view communicator) {
    if (communicator.find_first_not_of("0123456789") == std::string_view::npos) {
        return std::string(communicator);
    }
    std::uint32_t high = 0;
    std::uint32_t low = 0;
    for (const char c : communicator) {
        high = high * 29 + static_cast<unsigned char>(c);
        low = low * 131 + static_cast<unsigned char>(c);
    }
    return std::to_string(std::uint64_t{high} << 32 | low);
}

Int payload_bytes(Int count, std::string_view data_type) {
    // The first number in the name is the width in bits: INT8, BFP16, FP8E4M3.
    data_type.remove_prefix(std::min(data_type.find_first_of("0123456789"), data_type.size()));
    const Int bits = parse_digits(data_type.substr(0, data_type.find_first_not_of("0123456789")));
    return bits >= 8 ? size_product(count, *bits / 8) : std::nullopt;
}

Int buffer_bytes(std::string_view type, Int payload, Int group_size) {
    if (type == "all_gather" || type == "reduce_scatter") { // called with one rank's part
        return group_size > 0 ? size_product(payload, group_size) : std::nullopt;
    }
    const bool is_whole = type == "all_reduce" || type == "broadcast" || type == "reduce" ||
                          type == "send" || type == "receive";
    return is_whole ? payload : std::nullopt;
}

} // namespace cann
