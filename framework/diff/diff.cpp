#include "diff/diff.hpp"

#include "base/threads.hpp"
#include "diff/matching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace host {
namespace {

constexpr std::array subjects{
    Subject{"operator_types", "type", "side", "an operator type"},
    Subject{"operators", "name", "side", "an operator"},
    Subject{"kernels", "name", "operator", "a kernel under one operator"}};

// A change below this share of the base has the status "same".
constexpr double least_change = 0.01;

Int whole(Float value) { return value ? Int(rounded(*value)) : Int(); }

Float change_share(Int before, Int after) {
    return before > 0 && after
               ? Float(static_cast<double>(*after - *before) / static_cast<double>(*before))
               : Float();
}

const char* status_of(const Match& match, std::int64_t change, std::int64_t base) {
    if (!match.amounts[0].is_present || !match.amounts[1].is_present) {
        return match.amounts[0].is_present ? "removed" : "added";
    }
    if (change == 0 ||
        static_cast<double>(std::abs(change)) < least_change * static_cast<double>(base)) {
        return "same";
    }
    return change > 0 ? "slower" : "faster";
}

std::set<std::string> backends_of(const Side& side) {
    const View captures = side.view("captures");
    std::set<std::string> backends;
    for (const Text backend : captures.texts("backend").values()) {
        backends.emplace(side.report.text(backend));
    }
    backends.erase("");
    return backends;
}

class Comparison {
public:
    explicit Comparison(const std::array<Side, 2>& sides)
        : sides_(sides),
          per_step_(sides[0].step_time("total_ns") > 0 && sides[1].step_time("total_ns") > 0),
          result_{.strings = sides[1].report.strings} {}

    Report finish() {
        add_inputs();
        add_summary();
        const bool are_alike = have_a_back_end_in_common();
        std::vector<std::pair<const Subject*, Table*>> compared;
        for (const Subject& subject : subjects) {
            Table& table = declare_changes(subject);
            if (are_alike && both_have(subject.table)) {
                compared.emplace_back(&subject, &table);
            }
        }
        const std::vector<Text> base_names = translate(*sides_[0].report.strings, *result_.strings);
        for_each_part(compared.size(), base_names.size(), [&](std::size_t index) {
            const auto [subject, table] = compared[index];
            fill_changes(*table, *subject, match_rows(sides_, *subject, per_step_, base_names));
        });
        for (const Side& side : sides_) {
            add_troubles(side);
        }
        result_.specs.push_back(*Catalog().find("diagnostics"));
        for (const TableSpec& spec : result_.specs) {
            conform(result_.tables[spec.name], spec);
        }
        return std::move(result_);
    }

private:
    Text text(std::string_view value) const { return result_.strings->intern(value); }

    Table& declare(const std::string& name, std::string about, std::vector<ColumnSpec> columns) {
        columns.insert(columns.begin(), {{"capture", Type::integer}, {"rank", Type::integer}});
        result_.specs.push_back(
            {.name = name, .about = std::move(about), .columns = std::move(columns)});
        return result_.tables[name];
    }

    void remark(const char* severity, const std::string& message) {
        result_.tables["diagnostics"].add(
            {{"severity", text(severity)}, {"count", 1}, {"message", text(message)}});
    }

    void add_inputs() {
        Table& inputs = declare("diff_inputs", "one of the two things compared",
                                {{"role", Type::text},
                                 {"path", Type::text},
                                 {"captures", Type::integer},
                                 {"steps", Type::integer},
                                 {"complete", Type::integer},
                                 {"backend", Type::text}});
        for (const Side& side : sides_) {
            const std::set<std::string> backends = backends_of(side);
            inputs.add({{"role", text(side.role)},
                        {"path", text(side.name)},
                        {"captures", static_cast<std::int64_t>(side.view("captures").size)},
                        {"steps", side.steps()},
                        {"complete", side.report.complete ? 1 : 0},
                        {"backend", text(join({backends.begin(), backends.end()}, ","))}});
            if (const std::size_t runs = find_runs(side.report).size(); runs > 1) {
                remark("warning",
                       fmt::format("{} holds {} runs, and its figures are means over all "
                                   "of them; name one run to compare it alone",
                                   side.role, runs));
            }
            if (!per_step_ && side.step_time("total_ns") > 0) {
                remark("warning",
                       fmt::format("only {} has steps, so whole captures are compared, which is "
                                   "fair only if they are of one length",
                                   side.role));
            }
        }
    }

    template <class Measure> bool is_known(Measure measure) const {
        return measure(sides_[0]) > 0 && measure(sides_[1]) > 0;
    }

    // The first row is added even if it is unknown.
    template <class Measure> void add_metric(const char* metric, Measure measure) {
        const Int before = whole(measure(sides_[0]));
        const Int after = whole(measure(sides_[1]));
        Table& summary = result_.tables["diff_summary"];
        if (before || after || summary.size() == 0) {
            summary.add({{"metric", text(metric)},
                         {"base_ns", before},
                         {"new_ns", after},
                         {"change_ns", before && after ? Int(*after - *before) : Int()},
                         {"change_share", change_share(before, after)},
                         {"basis", text(per_step_ ? "per step" : "per capture")}});
        }
    }

    // The best measure that both sides have.
    void add_judged_metric() {
        if (per_step_) {
            add_metric("step", [](const Side& side) { return side.step_time("total_ns"); });
            return;
        }
        const auto busy = [](const Side& side) { return side.busy_time(); };
        for (const auto& [metric, table, where] :
             {std::array{"kernels", "kernels", ""},
              std::array{"device_operators", "operator_types", "device"},
              std::array{"host_operators", "operator_types", "host"}}) {
            const auto sum = [summed = table, at = where](const Side& side) {
                return side.summed_time(summed, at);
            };
            if (!is_known(busy) && is_known(sum)) {
                add_metric(metric, sum);
                return;
            }
        }
        add_metric("device_busy", busy);
    }

    void add_summary() {
        declare("diff_summary", "a measure of time on both sides; the first is the judged one",
                {{"metric", Type::text},
                 {"base_ns", Type::integer},
                 {"new_ns", Type::integer},
                 {"change_ns", Type::integer},
                 {"change_share", Type::real},
                 {"basis", Type::text}});
        add_judged_metric();
        for (const Part& part : breakdown_parts) {
            add_metric(part.name, [&](const Side& side) {
                return side.breakdown_time(part.column(), per_step_);
            });
        }
        for (const Part& part : step_parts) {
            add_metric(part.name, [&](const Side& side) {
                return per_step_ ? side.step_time(part.column()) : Float();
            });
        }
    }

    bool have_a_back_end_in_common() {
        const std::set<std::string> before = backends_of(sides_[0]);
        const std::set<std::string> after = backends_of(sides_[1]);
        if (before.empty() || after.empty() ||
            std::ranges::find_first_of(before, after) != before.end()) {
            return true;
        }
        remark("note", "the back ends differ, so operators and kernels are not compared");
        return false;
    }

    // What one side did not record was not added or removed.
    bool both_have(const char* table) {
        const bool before = !sides_[0].weights(table, per_step_).empty();
        const bool after = !sides_[1].weights(table, per_step_).empty();
        if (before != after) {
            remark("note", fmt::format("only {} has {}, so they are not compared",
                                       sides_[before ? 0 : 1].role, table));
        }
        return before && after;
    }

    Table& declare_changes(const Subject& subject) {
        return declare(std::string("diff_") + subject.table,
                       fmt::format("{} on both sides, per rank and {}", subject.about,
                                   per_step_ ? "step" : "capture"),
                       {{subject.first, Type::text},
                        {subject.second, Type::text},
                        {"status", Type::text},
                        {"base_ns", Type::integer},
                        {"new_ns", Type::integer},
                        {"change_ns", Type::integer},
                        {"change_share", Type::real},
                        {"base_count", Type::real},
                        {"new_count", Type::real}});
    }

    void fill_changes(Table& table, const Subject& subject,
                      const std::vector<Match>& matches) const {
        table.resize(matches.size());
        const auto fill = [&](const char* column, auto value_of) {
            using Stored = decltype(value_of(matches.front()));
            std::ranges::transform(matches, table.values<Stored>(column).begin(), value_of);
        };
        constexpr double unknown = Storage<double>::null;
        const auto before = [](const Match& match) { return rounded(match.amounts[0].ns); };
        const auto after = [](const Match& match) { return rounded(match.amounts[1].ns); };
        const auto change = [&](const Match& match) { return after(match) - before(match); };
        const auto count = [](const Amount& amount) {
            return amount.is_counted ? std::round(amount.count * 1e6) / 1e6 : unknown;
        };
        fill(subject.first, [](const Match& match) { return match.first; });
        fill(subject.second, [](const Match& match) { return match.second; });
        fill("status", [&](const Match& match) {
            return text(status_of(match, change(match), before(match)));
        });
        fill("base_ns", before);
        fill("new_ns", after);
        fill("change_ns", change);
        fill("change_share", [&](const Match& match) {
            return change_share(before(match), after(match)).value_or(double{unknown});
        });
        fill("base_count", [&](const Match& match) { return count(match.amounts[0]); });
        fill("new_count", [&](const Match& match) { return count(match.amounts[1]); });
        fill("effect", [&](const Match& match) { return std::abs(change(match)); });
        table.sort(fmt::format("-effect,-new_ns,{},{}", subject.first, subject.second),
                   *result_.strings);
    }

    void add_troubles(const Side& side) {
        result_.complete &= side.report.complete;
        for (const auto& [table, column, value] :
             {std::array{"plugin_runs", "status", "failed"},
              std::array{"diagnostics", "severity", "error"}}) {
            const View rows = side.view(table);
            for (std::size_t row = 0; row < rows.size; ++row) {
                const auto cell = [&](const char* name) {
                    return side.report.text(rows.texts(name)[row]);
                };
                if (cell(column) != value) {
                    continue;
                }
                result_.tables["diagnostics"].add(
                    {{"rank", rows.ints("rank")[row]},
                     {"plugin", text(cell("plugin"))},
                     {"severity", text("error")},
                     {"file", text(cell("file"))},
                     {"position", rows.ints("position")[row]},
                     {"count", rows.ints("count")[row].value_or(1)},
                     {"message", text(fmt::format("in {}: {}", side.role, cell("message")))},
                     {"unit", text(cell("unit"))}});
            }
        }
    }

    const std::array<Side, 2>& sides_;
    bool per_step_;
    Report result_;
};

} // namespace

Report compare(const std::array<Side, 2>& sides) { return Comparison(sides).finish(); }

} // namespace host
