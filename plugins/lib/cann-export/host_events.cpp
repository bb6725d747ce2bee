#include <cann/host_events.hpp>

namespace cann {
namespace {

// `describe` completes an event from the row's type and connection, or declines it.
void read_events(Database& database, const char* table, auto describe, const HostVisitor& visit) {
    const Csv format{csv::integer("startNs"),         csv::integer("endNs"),
                     csv::text("name").nullable(),    csv::integer("globalTid").optional(),
                     csv::integer("type").optional(), csv::integer("connectionId").optional()};
    database.read(table, format, [&](const auto& rows) {
        for (const auto [start, end, name, process_and_thread, type, connection] : rows) {
            const Int duration = elapsed(start, end);
            HostEvent event{.name = name,
                            .thread = process_and_thread.value_or(0) & 0xFFFFFFFF,
                            .start_ns = start,
                            .duration_ns = duration.value_or(0)};
            if (!describe(event, type, connection)) {
                continue;
            }
            if (duration) {
                visit(event);
            } else {
                database.context().error(database.file(), unsound_times);
            }
        }
    });
}

} // namespace

void read_database_calls(Database& database, const HostVisitor& visit) {
    const Database::Names levels = database.names("ENUM_API_TYPE");
    const auto describe = [&](HostEvent& event, Int type, Int connection) {
        event.level = name_of(levels, type);
        event.connection = known_id(connection);
        return true;
    };
    read_events(database, "CANN_API", describe, visit);
}

void read_database_operators(Database& database, const HostVisitor& visit) {
    constexpr std::int64_t queue_entry =
        50002; // its connections are to other entries, not to tasks
    constexpr std::int64_t python_frame = 50003;
    ById<std::int64_t> connections;
    database.read("CONNECTION_IDS", Csv{csv::integer("id"), csv::integer("connectionId")},
                  [&](const auto& rows) {
                      for (const auto [id, connection] : rows) {
                          connections.emplace(id, connection);
                      }
                  });
    const auto describe = [&](HostEvent& event, Int type, Int key) {
        const std::int64_t* found = key && type != queue_entry ? connections.find(*key) : nullptr;
        event.connection = found == nullptr ? std::nullopt : known_id(*found);
        return type != python_frame;
    };
    read_events(database, "PYTORCH_API", describe, visit);
}

} // namespace cann
