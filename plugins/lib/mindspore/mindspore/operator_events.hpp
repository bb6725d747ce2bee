// The operator event files of the GPU and CPU back ends. A line holds every execution of one
// operator: "full_name;Tag;start,duration start,duration,thread ...".
#pragma once

#include <mindspore/lines.hpp>
#include <mindspore/names.hpp>
#include <msprof/text.hpp>

#include <cstring>

namespace mindspore {

struct Execution {
    msprof::Text name;
    msprof::Text type;
    std::int64_t start_ns;
    std::int64_t duration_ns;
    std::int64_t thread; // negative if not recorded
};

// The text after a damaged item. Blanks beside a comma are within an item.
[[gnu::cold]] inline std::string_view after_item(std::string_view items) {
    Scanner scanner(items);
    while (scanner.word().ends_with(',') || scanner.blanks().at(",")) {
    }
    return scanner.rest();
}

struct OperatorLine {
    std::string_view name; // empty if the line is damaged
    std::string_view items;

    explicit OperatorLine(std::string_view line) {
        // Names may hold anything, so split from the right; memrchr is quick on long lines.
        const auto* const cut = static_cast<const char*>(memrchr(line.data(), ';', line.size()));
        std::string_view head = line.substr(0, cut == nullptr ? 0 : cut - line.data());
        items = line.substr(head.size() + 1);
        if (msprof::trim(msprof::take_last(head, ';')).ends_with("Ops")) {
            name = msprof::trim(head);
        }
    }
};

// Calls visit(execution) for each whole one and reports the others. `Scale` is the unit of
// durations, as in msprof/decimal.hpp. Returns whether all were whole.
template <int Scale, class Visit>
bool parse_executions(const msprof::Context& context, const msprof::LineBatch& lines, Visit visit) {
    std::vector<OperatorLine> split;
    std::vector<std::string_view> texts; // each line's name and type
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string_view name = split.emplace_back(lines[i]).name;
        texts.insert(texts.end(), {name, type_of(name)});
    }
    const std::vector<msprof::Text> ids = context.intern(texts);
    bool whole = true;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const auto lose = [&] {
            whole = false;
            report_line(context, lines, i, "name;tag;start,duration start,duration ...");
        };
        const bool is_open = lines.is_open(i);
        Scanner items(split[i].items);
        if (split[i].name.empty() || (items.at_end() && is_open)) {
            lose();
            continue;
        }
        Execution execution{.name = ids[2 * i], .type = ids[2 * i + 1]};
        while (!items.at_end()) {
            const Scanner item = items;
            execution.start_ns = items.number(latest_start_ns);
            items.expect(",");
            execution.duration_ns = items.decimal(Scale, longest_duration_ns);
            execution.thread = items.take_separator(",") ? items.number() : -1;
            if (items.ok() &&
                (items.at_end() ? !is_open : items.blanks().follows_blank() && !items.at(",")))
                [[likely]] {
                visit(execution);
            } else {
                lose();
                items = Scanner(after_item(item.rest()));
            }
        }
    }
    return whole;
}

} // namespace mindspore
