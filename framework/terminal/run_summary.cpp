#include "terminal/run_summary.hpp"

#include "terminal/leaders.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace host {
namespace {

using msprof::format_bytes;
using msprof::format_count;
using msprof::format_share;

std::string duration(double ns) { return msprof::format_duration(rounded(ns)); }
std::string share(double part, double whole) {
    return whole > 0 ? format_share(part / whole) : "-";
}

class RunSummary {
public:
    RunSummary(const Report& report, const Run& run, std::size_t most, Screen& screen)
        : report_(report), run_(run), most_(most), screen_(screen) {}

    void print() {
        breakdown();
        screen_.gap();
        steps();
        ranks();
        input_waits();
        input_queues();
        memory();
        rankings();
    }

private:
    View view(std::string_view table) const { return report_.table(table).view(); }

    std::string on_rank(const View& table, std::uint32_t row) const {
        const Int rank = table.ints("rank")[row];
        return rank && run_.captures.size() > 1 ? fmt::format(" on rank {}", *rank) : "";
    }

    // Says so where only some of the ranks have the figure.
    std::string per_rank(std::int64_t captures) const {
        if (captures < std::ssize(run_.captures)) {
            return fmt::format(" per rank, on {} of {}", captures, run_.captures.size());
        }
        return captures > 1 ? " per rank" : "";
    }

    void breakdown() {
        const View table = view("breakdown");
        const RowNumbers whole = whole_breakdowns(table, run_);
        const Mean total = mean_of(table, "total_ns", whole);
        if (total.sum <= 0) {
            return;
        }
        const auto steps = static_cast<std::int64_t>(run_.rows_in(table).size() - whole.size());
        screen_.heading(
            "Device time",
            duration(*total.value()) + per_rank(total.count) +
                (steps > 0 ? ", in " + counted((steps - 1) / total.count + 1, "step") : ""));
        constexpr std::array styles{Style::blue, Style::yellow, Style::magenta, Style::faint};
        TextTable rows("rrln");
        for (std::size_t i = 0; i < breakdown_parts.size(); ++i) {
            const Mean part = mean_of(table, breakdown_parts.at(i).column(), whole);
            if (part.sum > 0) {
                add_share(rows, part.sum, total.sum, total.count, styles.at(i),
                          {breakdown_parts.at(i).label});
            }
        }
        screen_.table(rows);
    }

    // The first three columns have the same widths in every section.
    void add_share(TextTable& rows, double part, double whole, std::int64_t captures, Style style,
                   const Names& rest) const {
        Names cells{fmt::format("{:>8}", duration(part / static_cast<double>(captures))),
                    fmt::format("{:>6}", share(part, whole)),
                    fmt::format("{:{}}", bar(whole > 0 ? part / whole : 0, screen_.bar_width()),
                                screen_.bar_width())};
        cells.insert(cells.end(), rest.begin(), rest.end());
        rows.add(cells, {Style::plain, Style::plain, style});
    }

    void steps() {
        const View table = view("steps");
        const RowNumbers steady = steady_steps(table, run_);
        const Float mean = mean_step(table, steady).value();
        if (!mean) {
            return;
        }
        std::size_t count = 0;
        const RowNumbers all = run_.rows_in(table);
        for (const auto& [capture, rows] : by_capture(table, all)) {
            count = std::max(count, rows.size());
        }
        screen_.fact(
            "Step",
            fmt::format("{} {} {}{}",
                        *mean >= 1e6 ? fmt::format("{:.4f} ms", *mean / 1e6) : duration(*mean),
                        count > 1 ? "on average over" : "in",
                        counted(static_cast<std::int64_t>(count), "step"),
                        steady.size() < all.size() ? ", leaving out the first" : ""));
        Names parts;
        for (const Part& part : step_parts) {
            RowNumbers known = steady;
            std::erase_if(known, [values = table.ints(part.column())](std::uint32_t row) {
                return !values[row];
            });
            if (const Mean time = mean_of(table, part.column(), known); time.count > 0) {
                parts.push_back(fmt::format("{} {} ({})", part.label, duration(*time.value()),
                                            share(time.sum, mean_step(table, known).sum)));
            }
        }
        screen_.fact("", join(parts));
    }

    void ranks() {
        Names facts;
        const View breakdown = view("breakdown");
        RowNumbers whole = whole_breakdowns(breakdown, run_);
        const auto compute = breakdown.ints("compute_ns");
        std::erase_if(whole, [&](std::uint32_t row) { return compute[row] <= 0; });
        if (whole.size() > 1) {
            const auto [least, most] =
                std::ranges::minmax(whole, {}, [&](std::uint32_t row) { return compute[row]; });
            facts.push_back(
                fmt::format("compute from {}{} to {}{}", msprof::format_duration(*compute[least]),
                            on_rank(breakdown, least), msprof::format_duration(*compute[most]),
                            on_rank(breakdown, most)));
        }
        const View stragglers = view("stragglers");
        const auto caused = stragglers.ints("caused_wait_ns");
        Names waits;
        for (const std::uint32_t row : run_.rows_in(stragglers)) {
            if (const Int rank = stragglers.ints("rank")[row];
                rank && caused[row] > 0 && waits.size() < 3) {
                waits.push_back(
                    fmt::format("rank {} ({})", *rank, msprof::format_duration(*caused[row])));
            }
        }
        if (!waits.empty()) {
            facts.push_back("in sum, the others waited longest for " + join(waits));
        }
        for (const std::string& fact : facts) {
            screen_.fact(&fact == facts.data() ? "Ranks" : "", fact);
        }
    }

    void input_waits() {
        const View table = view("input_waits");
        const RowNumbers rows = run_.rows_in(table);
        const Mean wait = mean_of(table, "wait_ns", rows);
        if (wait.count == 0) {
            return;
        }
        const auto waits = table.ints("wait_ns");
        const auto sizes = table.ints("queue_size");
        const std::uint32_t longest =
            std::ranges::max(rows, {}, [&](std::uint32_t row) { return waits[row]; });
        const auto empty =
            std::ranges::count_if(rows, [&](std::uint32_t row) { return sizes[row] == 0; });
        screen_.fact("Input",
                     fmt::format("{} for a batch: {} on average, at most {}{}{}",
                                 counted(wait.count, "wait"), duration(*wait.value()),
                                 msprof::format_duration(*waits[longest]), on_rank(table, longest),
                                 mean_of(table, "queue_size", rows).count > 0
                                     ? "; the queue was empty for " + format_count(empty)
                                     : ""));
    }

    void input_queues() {
        const View table = view("input_queues");
        std::map<std::string_view, RowNumbers> queues;
        for (const std::uint32_t row : run_.rows_in(table)) {
            queues[report_.text(table.texts("queue")[row])].push_back(row);
        }
        Names facts;
        for (const auto& [queue, rows] : queues) {
            if (const Mean empty = mean_of(table, "empty", rows); empty.count > 0) {
                facts.push_back(fmt::format(
                    "{} queue empty for {} of {} batches", queue, format_count(rounded(empty.sum)),
                    format_count(rounded(mean_of(table, "batches", rows).sum))));
            }
        }
        screen_.fact("Queues", join(facts));
    }

    void memory() {
        const View table = view("memory_peaks");
        const auto peaks = table.ints("peak_bytes");
        std::map<std::string_view, std::uint32_t> highest;
        for (const std::uint32_t row : run_.rows_in(table)) {
            if (peaks[row]) {
                std::uint32_t& best =
                    highest.try_emplace(report_.text(table.texts("source")[row]), row)
                        .first->second;
                best = peaks[row] > peaks[best] ? row : best;
            }
        }
        Names facts;
        for (const auto& [source, row] : highest) {
            const Int capacity = table.ints("capacity_bytes")[row];
            facts.push_back(fmt::format("{} peak {}{}{}", source, format_bytes(*peaks[row]),
                                        capacity > 0
                                            ? fmt::format(" of {} ({})", format_bytes(*capacity),
                                                          share(static_cast<double>(*peaks[row]),
                                                                static_cast<double>(*capacity)))
                                            : "",
                                        on_rank(table, row)));
        }
        screen_.fact("Memory", join(facts, "; "));
    }

    // A ranking that only repeats an earlier one is left out.
    void rankings() {
        std::vector<Leaders> shown;
        const auto show = [&](const char* title, std::string_view table, std::string_view column,
                              std::string_view side, std::size_t most) {
            Leaders leaders = find_leaders(report_, run_, table, column, side, most);
            const auto repeats = [&](const Leaders& earlier) {
                return std::ranges::mismatch(leaders.top, earlier.top, {}, &Leader::name,
                                             &Leader::name)
                           .in1 == leaders.top.end();
            };
            const bool is_nameless = leaders.names == 1 && leaders.top[0].name == Text::null;
            if (leaders.names > 0 && !is_nameless && std::ranges::none_of(shown, repeats)) {
                ranking(title, leaders);
                shown.push_back(std::move(leaders));
            }
        };
        show("Operator types", "operator_types", "type", "device", most_);
        show("Operators", "operators", "name", "device", shown.empty() ? most_ : most_ * 2 / 3);
        show("Kernels", "kernels", "name", "", shown.empty() ? most_ : most_ * 2 / 3);
        const bool is_host_only = shown.empty();
        show("Operator types on the host", "operator_types", "type", "host",
             is_host_only ? most_ : most_ / 2);
        if (is_host_only) {
            show("Operators on the host", "operators", "name", "host", most_);
        }
    }

    void ranking(const char* title, const Leaders& leaders) {
        const auto captures = static_cast<double>(leaders.captures);
        screen_.heading(title, fmt::format("top {} of {}, which take {}{}", leaders.top.size(),
                                           format_count(leaders.names),
                                           duration(leaders.total_ns / captures),
                                           per_rank(leaders.captures)));
        TextTable rows("rrlrn");
        for (const Leader& leader : leaders.top) {
            const std::int64_t count = std::max<std::int64_t>(rounded(leader.count / captures), 1);
            add_share(
                rows, leader.total_ns, leaders.total_ns, leaders.captures, Style::cyan,
                {fmt::format("{:>6}", leader.count > 0 ? format_count(count) + "×" : ""),
                 leader.name == Text::null ? "(unknown)" : std::string(report_.text(leader.name))});
        }
        screen_.table(rows);
    }

    const Report& report_;
    const Run& run_;
    std::size_t most_;
    Screen& screen_;
};

} // namespace

void summarise_run(const Report& report, const Run& run, std::size_t most, Screen& screen) {
    RunSummary(report, run, most, screen).print();
}

} // namespace host
