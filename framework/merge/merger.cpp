#include "merge/merger.hpp"

#include "base/threads.hpp"
#include "tables/summaries.hpp"

#include <algorithm>

namespace host {
namespace {

bool has_value(const Table& table, const char* column, Text value) {
    const auto values = table.view().texts(column).values();
    return std::ranges::find(values, value) != values.end();
}

// Times this far apart come from a broken timestamp, or from clocks that nothing ties together.
std::int64_t count_far_times(const Tables& tables, std::int64_t origin_ns) {
    constexpr double far_ns = 0x1p53;
    std::int64_t count = 0;
    for (const auto& [name, table] : tables) {
        for (const Column& column : table.columns()) {
            const auto* times = std::get_if<std::vector<std::int64_t>>(&column.values);
            if (times != nullptr && column.name == "start_ns") {
                count += std::ranges::count_if(*times, [&](std::int64_t time) {
                    return static_cast<double>(time) - static_cast<double>(origin_ns) >= far_ns;
                });
            }
        }
    }
    return count;
}

// Several plugins may meet one trouble, in a file that they share. The first row stands for all.
void drop_repeats(Table& diagnostics) {
    const View rows = diagnostics.view();
    const std::array texts{rows.texts("severity"), rows.texts("file"), rows.texts("message")};
    const std::array numbers{rows.ints("position"), rows.ints("count")};
    std::set<std::tuple<Text, Text, Text, Int, Int>> seen;
    std::vector<std::uint32_t> kept;
    for (std::uint32_t row = 0; row < rows.size; ++row) {
        if (seen.emplace(texts[0][row], texts[1][row], texts[2][row], numbers[0][row],
                         numbers[1][row])
                .second) {
            kept.push_back(row);
        }
    }
    diagnostics.keep_rows(kept);
}

} // namespace

void add_run(Table& runs, StringPool& strings, std::string_view plugin, std::string_view version,
             const Outcome& outcome) {
    runs.add({{"plugin", strings.intern(plugin)},
              {"version", strings.intern(version)},
              {"status", strings.intern(name_of(outcome.status))},
              {"message", strings.intern(outcome.message)}});
}

Merger::Merger(const Plan& plan, RankFilter ranks, Report& report)
    : plan_(plan), ranks_(std::move(ranks)), report_(report) {}

void Merger::add_job_wide(const Tables& tables) {
    for (const auto& [name, rows] : tables) {
        report_.tables[name].append(rows.view());
    }
}

void Merger::take_frames(const Manifest& plugin, const Partial& result, Assembled& into) const {
    StringPool& strings = *report_.strings;
    TableNames taken;
    for (const Frame& frame : result.frames) {
        if (frame.plugin != plugin.name || frame.kind == FrameKind::document) {
            continue;
        }
        const TableSpec* table = plan_.catalog.find(frame.name);
        if (frame.kind == FrameKind::file) {
            into.stored.push_back(frame);
        } else if (table != nullptr && table->detail) {
            if (plan_.stored.contains(frame.name) && plugin.provided(frame.name) != nullptr) {
                into.stored.push_back(frame);
            }
        } else if (taken.insert(frame.name).second) {
            Table rows = result.rows(plugin.name, frame.name, strings);
            if (is_host_table(frame.name)) {
                std::ranges::fill(rows.values<Text>("plugin"), strings.intern(plugin.name));
            }
            into.tables[frame.name].append(std::move(rows));
        }
    }
}

Merger::Assembled Merger::assemble(const Partial& result) const {
    Assembled assembled;
    for (const Manifest& plugin : plan_.plugins) {
        const auto outcome = Outcome::read(result, plugin.name);
        if (outcome) {
            add_run(assembled.tables["plugin_runs"], *report_.strings, plugin.name, plugin.version,
                    *outcome);
        }
        if (outcome && outcome->status == Status::ok) {
            assembled.identity.complete_from(outcome->identity);
            assembled.origin_ns = earlier_of(assembled.origin_ns, outcome->earliest_ns);
            assembled.succeeded.push_back(&plugin);
            take_frames(plugin, result, assembled);
        }
    }
    return assembled;
}

void Merger::put_in_order(Tables& tables) const {
    std::vector<std::pair<Table*, const TableSpec*>> all;
    std::size_t size = 0;
    for (auto& [name, rows] : tables) {
        if (all.emplace_back(&rows, plan_.catalog.find(name)).second == nullptr) {
            throw std::runtime_error("a partial result holds the undeclared table '" + name + "'");
        }
        size += rows.size();
    }
    for_each_part(all.size(), size, [&](std::size_t index) {
        const auto [rows, table] = all[index];
        rows->sort(table->order, *report_.strings);
        conform(*rows,
                *table); // a column of the wrong type shows here, and costs only this capture
    });
}

void Merger::add_capture(const Capture& capture, std::size_t number, const Partial& result) {
    StringPool& strings = *report_.strings;
    Assembled assembled = assemble(result);
    Identity& identity = assembled.identity;
    identity.complete_from(capture.identity);
    identity.rank = identity.rank ? identity.rank : identity.device;
    // A capture too damaged to tell its rank may be one that was asked for.
    const bool is_damaged =
        has_value(assembled.tables["plugin_runs"], "status", strings.intern("failed")) ||
        has_value(assembled.tables["diagnostics"], "severity", strings.intern("error"));
    if (!ranks_.admits(identity.rank) && (identity.rank || !is_damaged)) {
        return;
    }
    Diagnostics diagnostics;
    if (const std::int64_t overflows = combine_summaries(assembled.tables, strings);
        overflows > 0) {
        diagnostics.error(Place(), overflow_message, overflows);
    }
    if (const std::int64_t far = count_far_times(assembled.tables, assembled.origin_ns.value_or(0));
        far > 0) {
        diagnostics.error(
            Place(),
            "times lie more than 104 days apart, so a timestamp is broken or two clocks are mixed",
            far);
    }
    drop_repeats(assembled.tables["diagnostics"]);
    assembled.tables["diagnostics"].append(diagnostics.to_table("", strings));
    assembled.tables["captures"].add(
        {{"device", identity.device},
         {"backend", strings.intern(identity.backend)},
         {"path", strings.intern(capture.path)},
         {"origin_ns",
          strings.intern(assembled.origin_ns ? std::to_string(*assembled.origin_ns) : "")},
         {"id", strings.intern(capture.id)}});
    put_in_order(assembled.tables);
    assembled.number = number;
    captures_.push_back(std::move(assembled));
}

void Merger::join_captures() {
    std::ranges::sort(captures_, {}, [](const Assembled& capture) {
        return std::pair(capture.identity.rank.value_or(INT64_MAX), capture.number);
    });
    TableNames unsorted;
    for (const auto& [name, rows] : report_.tables) {
        unsorted.insert(name);
    }
    std::int64_t number = 0;
    for (Assembled& capture : captures_) {
        for (auto& [name, rows] : capture.tables) {
            place_in_capture(rows, number, capture.identity.rank, capture.origin_ns);
            report_.tables[name].append(std::move(rows));
        }
        for (Frame& frame : capture.stored) {
            report_.stored.push_back(
                {std::move(frame), number, capture.identity.rank, capture.origin_ns});
        }
        succeeded_.insert(succeeded_.end(), capture.succeeded.begin(), capture.succeeded.end());
        ++number;
    }
    captures_.clear();
    settle(unsorted);
}

void Merger::add_job(const Partial& result) {
    Assembled job = assemble(result);
    TableNames unsorted;
    for (auto& [name, rows] : job.tables) {
        unsorted.insert(name);
        report_.tables[name].append(std::move(rows));
    }
    for (Frame& frame : job.stored) {
        report_.stored.push_back({std::move(frame), std::nullopt, std::nullopt, std::nullopt});
    }
    succeeded_.insert(succeeded_.end(), job.succeeded.begin(), job.succeeded.end());
    settle(unsorted);
}

// Only plugins that ran add tables and columns, so installing a plugin changes no other report.
void Merger::settle(const TableNames& unsorted) {
    std::ranges::sort(succeeded_); // into plugin order
    succeeded_.erase(std::unique(succeeded_.begin(), succeeded_.end()), succeeded_.end());
    Catalog catalog;
    for (const Manifest* plugin : succeeded_) {
        for (const TableSpec& table : plugin->provides) {
            catalog.declare(table);
        }
    }
    report_.specs.clear();
    for (TableSpec table : catalog.tables()) {
        table.detail = plan_.catalog.find(table.name)->detail;
        if (!table.detail) {
            Table& rows = report_.tables[table.name];
            conform(rows, table);
            if (table.ranked || unsorted.contains(table.name)) {
                rows.sort(table.ranked ? table.order + ",capture" : "capture," + table.order,
                          *report_.strings);
            }
        }
        if (!table.detail || plan_.stored.contains(table.name)) {
            report_.specs.push_back(std::move(table));
        }
    }
    report_.complete =
        !has_value(report_.table("plugin_runs"), "status", report_.strings->intern("failed")) &&
        !has_value(report_.table("diagnostics"), "severity", report_.strings->intern("error"));
}

} // namespace host
