// The operator event files of the GPU and CPU back ends. A line holds every execution of one
// operator: "full_name;Tag;start,duration start,duration,thread ...".
#pragma once

#include <mindspore/fields.hpp>
#include <mindspore/names.hpp>

#include <cstring>

namespace mindspore {

struct Execution {
    msprof::Text name;
    msprof::Text type;
    std::int64_t start_ns;
    std::int64_t duration_ns;
    std::string_view thread; // empty if not recorded; lasts as long as the batch
};

// Calls visit(execution) for each whole one and reports the others. `scale` is the unit of
// durations, as in msprof/decimal.hpp. Returns whether all were whole.
template <class Visit>
bool parse_executions(const msprof::Context& context, const msprof::LineBatch& lines, int scale,
                      Visit visit) {
    bool whole = true;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const auto lose = [&] {
            whole = false;
            report_line(context, lines, i, "name;tag;start,duration start,duration ...");
        };
        const std::string_view line = lines[i];
        // Names may hold anything, so split from the right; memrchr is quick on long lines.
        const auto* const cut = static_cast<const char*>(memrchr(line.data(), ';', line.size()));
        std::string_view name = line.substr(0, cut == nullptr ? 0 : cut - line.data());
        Fields items(msprof::trim(line.substr(name.size() + 1)), ',');
        const bool is_tagged = msprof::trim(msprof::take_last(name, ';')).ends_with("Ops");
        name = msprof::trim(name);
        if (!is_tagged || name.empty() || (items.at_end() && lines.is_open(i))) {
            lose();
            continue;
        }
        Execution execution{.name = context.intern(name), .type = context.intern(type_of(name))};
        while (!items.at_end()) {
            const msprof::Int start = items.next_integer();
            const msprof::Int duration =
                items.is_joined() ? items.next_decimal(scale) : std::nullopt;
            execution.thread = items.is_joined() ? items.next_word() : "";
            if (items.is_joined() || !is_plausible(start, duration) ||
                (items.at_end() && lines.is_open(i))) [[unlikely]] {
                while (items.is_joined()) {
                    items.next_word();
                }
                lose();
                continue;
            }
            execution.start_ns = *start;
            execution.duration_ns = *duration;
            visit(execution);
        }
    }
    return whole;
}

} // namespace mindspore
