#include "groups.hpp"

#include "nearest.hpp"

#include <cann/collectives.hpp>
#include <cann/tasks.hpp>
#include <msprof/standard_tables.hpp>

namespace cann {

Groups::Groups(Export& files, const Metadata& metadata) : metadata_(metadata), names_(metadata) {
    const Capture& capture = files.capture();
    const auto add = [&](std::string_view digits, std::string_view id, Int start_ns) {
        if (id.ends_with(digits) && start_ns && is_sound_interval(*start_ns, 0)) {
            names_.use(id);
            contested_.push_back({*start_ns, id});
        }
    };
    const Batch recorded = capture.table(tables::recorded_collectives.name());
    const auto names = recorded.texts("group");
    const auto ids = recorded.texts("group_id");
    const auto starts = recorded.ints("start_ns");
    for (std::size_t row = 0; row < recorded.size(); ++row) {
        add(capture.text(names[row]), capture.text(ids[row]), starts[row]);
    }
    if (recorded.empty()) {
        PerText<Text> id_of;
        const auto hash = [&](std::string_view name) { return capture.intern(group_id(name)); };
        const Csv format{csv::text("opName").optional(), csv::text("groupName").optional(),
                         csv::integer("startNs").nullable(), csv::integer("deviceId").optional()};
        files.read(Kind::database, "COMMUNICATION_OP", format, [&](const auto& rows) {
            for (const auto [name, communicator, start, device] : rows) {
                if (files.owns(device)) {
                    add(parse_collective(capture.text(name)).group,
                        capture.text(id_of.get(capture, communicator, hash)), start);
                }
            }
        });
    }
    std::erase_if(contested_, [&](const Operation& operation) {
        return names_(operation.group_id) != operation.group_id;
    });
    std::ranges::stable_sort(contested_, {}, &Operation::start_ns);
}

std::string_view Groups::name_of(std::string_view digits, std::int64_t start_ns) const {
    const Operation* found = nearest(contested_, start_ns, [&](const Operation& operation) {
        return !digits.empty() && operation.group_id.ends_with(digits);
    });
    return found == nullptr ? digits : found->group_id;
}

Int Groups::size_of(std::string_view name) const {
    for (const auto& [id, group] : metadata_.groups) {
        if (names_(id) == name && !group.ranks.empty()) {
            return std::ssize(group.ranks);
        }
    }
    return std::nullopt;
}

void Groups::add_rows(Capture& capture) const {
    for (const auto& [id, group] : metadata_.groups) {
        std::string ranks;
        for (const std::int64_t rank : group.ranks) {
            ranks += (ranks.empty() ? "" : ",") + std::to_string(rank);
        }
        capture.rows(group_table)
            .add(names_(id), group.role, ranks.empty() ? Int() : std::ssize(group.ranks), ranks,
                 id);
    }
}

} // namespace cann
