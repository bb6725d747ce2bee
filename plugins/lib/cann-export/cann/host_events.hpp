// The host's calls into CANN and the framework's operators.
#pragma once

#include <cann/export.hpp>

namespace cann {

struct HostEvent {
    Text name = Text::null;
    Text level = Text::null; // CANN's layer, such as "acl"; unknown for the framework
    std::int64_t thread = 0;
    std::int64_t start_ns = 0;
    std::int64_t duration_ns = 0;
    Int connection = std::nullopt; // equal on the tasks that it launched
};

using HostVisitor = std::function<void(const HostEvent&)>;

void read_database_calls(Database& database, const HostVisitor& visit);

// Leaves out Python's frames, whose names are paths.
void read_database_operators(Database& database, const HostVisitor& visit);

} // namespace cann
