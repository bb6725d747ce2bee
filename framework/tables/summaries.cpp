#include "tables/summaries.hpp"

#include "tables/fold.hpp"

#include <algorithm>

namespace host {
namespace {

// The two text columns that identify a row.
struct Identity {
    const char* first;
    const char* second;
};

class Combiner {
public:
    explicit Combiner(StringPool& strings) : device_(strings.intern("device")) {}

    std::int64_t overflows() const { return overflows_; }

    // Adds up rows of equal identity. Other columns keep the first row's values.
    Table regroup(Table rows, Identity identity) {
        const std::vector<std::uint64_t> keys = keys_of(rows, identity);
        const auto counts = rows.values<std::int64_t>("count");
        const auto totals = rows.values<std::int64_t>("total_ns");
        const bool has_range = rows.view().ints("min_ns").present();
        const auto lows =
            has_range ? rows.values<std::int64_t>("min_ns") : std::span<std::int64_t>();
        const auto highs = has_range ? rows.values<std::int64_t>("max_ns") : lows;
        // As in a Fold, an array settles the many names that have one identity; the rest are
        // hashed.
        std::vector<std::uint32_t> by_text(keys.empty() ? 0 : (std::ranges::max(keys) >> 32) + 1,
                                           UINT32_MAX);
        boost::unordered_flat_map<std::uint64_t, std::uint32_t> others;
        std::vector<std::uint32_t> kept;
        for (std::uint32_t row = 0; row < rows.size(); ++row) {
            std::uint32_t& earliest = by_text[keys[row] >> 32];
            earliest = std::min(earliest, row);
            const std::uint32_t first = keys[earliest] == keys[row]
                                            ? earliest
                                            : others.try_emplace(keys[row], row).first->second;
            if (first == row) {
                kept.push_back(row);
                continue;
            }
            add(counts[first], counts[row]);
            add(totals[first], totals[row]);
            if (has_range) {
                lows[first] = std::min(lows[first], lows[row]);
                highs[first] = std::max(highs[first], highs[row]);
            }
        }
        if (kept.size() < rows.size()) {
            rows.keep_rows(kept);
        }
        return rows;
    }

    Table types_of(const Table& operators) {
        View rows = operators.view();
        std::erase_if(rows.columns, [](const msprof_column& column) {
            const std::string_view name = column.name;
            return name != "type" && name != "side" && name != "count" && name != "total_ns";
        });
        Table types;
        types.append(rows);
        return regroup(std::move(types), {"type", "side"});
    }

    // `preferred`, then the rows of `fallback` on sides that it lacks. Columns that only `fallback`
    // fills are joined by `key`.
    static Table prefer(Table preferred, Table fallback, Identity key) {
        if (preferred.size() == 0 || fallback.size() == 0) {
            return preferred.size() == 0 ? std::move(fallback) : std::move(preferred);
        }
        join(preferred, fallback, key);
        const auto taken = preferred.view().texts("side");
        std::vector<Text> sides;
        for (std::size_t row = 0; row < preferred.size(); ++row) {
            if (std::ranges::find(sides, taken[row]) == sides.end()) {
                sides.push_back(taken[row]);
            }
        }
        const auto offered = fallback.view().texts("side");
        std::vector<std::uint32_t> kept;
        for (std::uint32_t row = 0; row < fallback.size(); ++row) {
            if (std::ranges::find(sides, offered[row]) == sides.end()) {
                kept.push_back(row);
            }
        }
        fallback.keep_rows(kept);
        preferred.append(std::move(fallback));
        return preferred;
    }

    Table with_sides(Table stored) const {
        std::ranges::replace(stored.values<Text>("side"), Text::null, device_);
        return stored;
    }

    static void add_means(Table& table) {
        const auto means = table.values<std::int64_t>("mean_ns");
        const auto counts = table.values<std::int64_t>("count");
        const auto totals = table.values<std::int64_t>("total_ns");
        for (std::size_t row = 0; row < table.size(); ++row) {
            if (means[row] == null_int && counts[row] > 0 && totals[row] >= 0) {
                const std::int64_t rest = totals[row] % counts[row];
                means[row] = totals[row] / counts[row] + (rest >= counts[row] - rest ? 1 : 0);
            }
        }
    }

    static void add_shares(Table& table) {
        const auto shares = table.values<double>("share");
        const auto sides = table.values<Text>("side");
        const auto totals = table.values<std::int64_t>("total_ns");
        boost::unordered_flat_map<Text, double> sums;
        for (std::size_t row = 0; row < table.size(); ++row) {
            sums[sides[row]] += totals[row] == null_int ? 0 : static_cast<double>(totals[row]);
        }
        for (std::size_t row = 0; row < table.size(); ++row) {
            if (totals[row] != null_int) {
                shares[row] = static_cast<double>(totals[row]) / sums[sides[row]];
            }
        }
    }

private:
    void add(std::int64_t& sum, std::int64_t more) {
        const bool known = sum != null_int && more != null_int;
        sum = checked_sum(sum, more);
        overflows_ += known && sum == null_int ? 1 : 0;
    }

    static std::vector<std::uint64_t> keys_of(const Table& table, Identity identity) {
        const auto high = table.view().texts(identity.first);
        const auto low = table.view().texts(identity.second);
        std::vector<std::uint64_t> keys(table.size());
        for (std::size_t row = 0; row < keys.size(); ++row) {
            keys[row] = std::uint64_t{index_of(high[row])} << 32 | index_of(low[row]);
        }
        return keys;
    }

    static void join(Table& into, const Table& from, Identity key) {
        boost::unordered_flat_map<std::uint64_t, std::size_t> rows;
        const std::vector<std::uint64_t> offered = keys_of(from, key);
        for (std::size_t row = 0; row < offered.size(); ++row) {
            rows.try_emplace(offered[row], row);
        }
        const std::vector<std::uint64_t> wanted = keys_of(into, key);
        for (const Column& source : from.columns()) {
            Column& target = into.column(source.name, source.type());
            if (source.name == "mean_ns" || source.name == "share" || !target.is_all_null()) {
                continue;
            }
            std::visit(
                [&]<class T>(const std::vector<T>& values) {
                    for (std::size_t row = 0; row < wanted.size(); ++row) {
                        if (const auto found = rows.find(wanted[row]); found != rows.end()) {
                            target.as<T>()[row] = values[found->second];
                        }
                    }
                },
                source.values);
        }
    }

    Text device_;
    std::int64_t overflows_ = 0;
};

Table take(Tables& tables, const std::string& name) {
    auto node = tables.extract(name);
    return node ? std::move(node.mapped()) : Table();
}

} // namespace

std::vector<std::string> ingredients_of(std::string_view table) {
    if (table == "kernels") {
        return {"kernels", derived_kernels};
    }
    if (table == "operators" || table == "operator_types") {
        return {"operators", "operator_types", derived_operators};
    }
    return {};
}

std::int64_t combine_summaries(Tables& tables, StringPool& strings) {
    constexpr Identity by_name{"name", "side"};
    constexpr Identity by_type{"type", "side"};
    Combiner combiner(strings);
    Table derived = take(tables, derived_operators);
    Table stored = combiner.with_sides(take(tables, "operators"));

    // Types are grouped before names: one operator may launch work of several types.
    Table stored_types = Combiner::prefer(combiner.with_sides(take(tables, "operator_types")),
                                          combiner.types_of(stored), by_type);
    Table types = Combiner::prefer(combiner.types_of(derived), std::move(stored_types), by_type);
    Table operators =
        Combiner::prefer(combiner.regroup(std::move(derived), by_name), std::move(stored), by_name);
    Table kernels =
        Combiner::prefer(combiner.regroup(take(tables, derived_kernels), {"name", "operator"}),
                         take(tables, "kernels"), by_name);
    for (Table* table : {&operators, &types, &kernels}) {
        Combiner::add_means(*table);
    }
    Combiner::add_shares(operators);
    Combiner::add_shares(types);
    tables["operators"] = std::move(operators);
    tables["operator_types"] = std::move(types);
    tables["kernels"] = std::move(kernels);
    return combiner.overflows();
}

} // namespace host
