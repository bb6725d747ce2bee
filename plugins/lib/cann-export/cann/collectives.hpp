// What the names of HCCL's operations and groups say.
#pragma once

#include <cann/file_names.hpp>

namespace cann {

// hcom_allReduce__097_4_1 is the operation hcom_allReduce, number 4 in the group 097.
struct CollectiveName {
    std::string_view name;
    std::string_view group = {};
    Int sequence = std::nullopt;
};

CollectiveName parse_collective(std::string_view name);

// The operation's type as `spans` spells it.
std::string_view collective_type(std::string_view name);

// The number by which the vendor's summaries know a communicator: a hash of its name, which may
// hold an address. A name that is a number already is kept.
std::string group_id(std::string_view communicator);

// The size of `count` elements of a type such as FP32.
Int payload_bytes(Int count, std::string_view data_type);

// The size of an operation's whole buffer, from the payload that HCCL was called with.
Int buffer_bytes(std::string_view type, Int payload, Int group_size);

} // namespace cann
