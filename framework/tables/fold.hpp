// Folding one plugin's spans and operator runs into summaries, batch by batch.
#pragma once

#include "tables/table.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <functional>

namespace host {

// A sum of durations that becomes unknown rather than wrong when it overflows.
constexpr std::int64_t checked_sum(std::int64_t left, std::int64_t right) {
    std::int64_t sum = 0;
    return left == null_int || right == null_int || __builtin_add_overflow(left, right, &sum)
               ? null_int
               : sum;
}

class Fold {
public:
    // `derive` holds MSPROF_DERIVE_* flags.
    Fold(StringPool& strings, std::uint32_t derive);

    // Rows must have passed `screen`.
    void add_spans(const View& spans);
    void add_runs(const View& runs);

    // Hands over the derived rows, a piece at a time. Returns how many totals overflowed.
    std::int64_t finish(const std::function<void(const char* table, const View&)>& take) const;

private:
    // Executions with equal name, operator, type and kind.
    struct Group {
        Text name;
        Text operator_name;
        Text type;
        Text kind;
        std::int64_t count = 0;
        std::int64_t total_ns = 0;
        std::int64_t min_ns = INT64_MAX;
        std::int64_t max_ns = 0;

        void add(std::int64_t duration_ns);
    };
    struct FirstLaunch {
        Text lane;
        Text block;
        Text grid;
        Text core;
    };
    using Key = std::pair<std::uint64_t, std::uint64_t>;

    // Most names belong to one group, found through an array; only the rest are hashed.
    class Groups {
    public:
        Group& find(Text name, Text operator_name, Text type, Text kind);
        const std::vector<Group>& all() const { return groups_; }

    private:
        Group& find_slowly(const Group& wanted);

        std::vector<Group> groups_;
        std::vector<std::uint32_t> first_by_name_; // position + 1
        boost::unordered_flat_map<Key, std::uint32_t> others_;
    };

    Table operators(std::span<const Group> groups) const;
    Table kernels(std::span<const Group> groups, std::span<const FirstLaunch> launches) const;

    StringPool& strings_;
    std::uint32_t derive_;
    Groups spans_;
    std::vector<FirstLaunch> launches_; // one for each group of spans
    Groups runs_;
};

} // namespace host
