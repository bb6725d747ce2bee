#include "tables/fold.hpp"

#include "base/threads.hpp"
#include "tables/summaries.hpp"

#include <msprof/decimal.hpp>

#include <algorithm>

namespace host {
namespace {

namespace kind = msprof::kind;

std::uint64_t pair_of(Text high, Text low) {
    return std::uint64_t{index_of(high)} << 32 | index_of(low);
}

std::int64_t stream_of(std::string_view lane) {
    constexpr std::string_view prefix = "stream ";
    return lane.starts_with(prefix)
               ? msprof::parse_integer(lane.substr(prefix.size())).value_or(null_int)
               : null_int;
}

// Copies one member of each item into a column.
template <class Item, class Get>
void fill(Table& table, const char* column, std::span<const Item> items, Get get) {
    using Stored = std::remove_cvref_t<std::invoke_result_t<Get, const Item&>>;
    std::ranges::transform(items, table.values<Stored>(column).begin(), get);
}

template <class Group> Table totals_of(std::span<const Group> groups) {
    Table table;
    table.resize(groups.size());
    fill(table, "count", groups, &Group::count);
    fill(table, "total_ns", groups, &Group::total_ns);
    fill(table, "min_ns", groups, &Group::min_ns);
    fill(table, "max_ns", groups, &Group::max_ns);
    return table;
}

} // namespace

inline void Fold::Group::add(std::int64_t duration_ns) {
    ++count;
    total_ns = checked_sum(total_ns, duration_ns);
    min_ns = std::min(min_ns, duration_ns);
    max_ns = std::max(max_ns, duration_ns);
}

inline Fold::Group& Fold::Groups::find(Text name, Text operator_name, Text type, Text kind) {
    if (index_of(name) < first_by_name_.size() && first_by_name_[index_of(name)] != 0) {
        Group& first = groups_[first_by_name_[index_of(name)] - 1];
        if (first.operator_name == operator_name && first.type == type && first.kind == kind) {
            return first;
        }
    }
    return find_slowly({name, operator_name, type, kind});
}

Fold::Group& Fold::Groups::find_slowly(const Group& wanted) {
    first_by_name_.resize(std::max(first_by_name_.size(), index_of(wanted.name) + 1));
    std::uint32_t& first = first_by_name_[index_of(wanted.name)];
    std::uint32_t& position = first == 0 ? first
                                         : others_[{pair_of(wanted.name, wanted.operator_name),
                                                    pair_of(wanted.type, wanted.kind)}];
    if (position == 0) {
        groups_.push_back(wanted);
        position = static_cast<std::uint32_t>(groups_.size());
    }
    return groups_[position - 1];
}

Fold::Fold(StringPool& strings, std::uint32_t derive) : strings_(strings), derive_(derive) {}

void Fold::add_spans(const View& spans) {
    if (derive_ == 0) {
        return;
    }
    const auto names = spans.texts("name");
    const auto operators = spans.texts("operator");
    const auto types = spans.texts("type");
    const auto kinds = spans.texts("kind").values();
    const auto durations = spans.ints("duration_ns").values();
    const auto lanes = spans.texts("lane");
    const auto blocks = spans.texts("block");
    const auto grids = spans.texts("grid");
    const auto cores = spans.texts("core");
    const Text last_folded = (derive_ & MSPROF_DERIVE_OPERATORS) != 0 ? kind::host : kind::copy;
    for (std::size_t row = 0; row < spans.size; ++row) {
        if (kinds[row] > last_folded) {
            continue;
        }
        Group& group = spans_.find(names[row], operators[row], types[row], kinds[row]);
        if (group.count == 0) {
            launches_.push_back({lanes[row], blocks[row], grids[row], cores[row]});
        }
        group.add(durations[row]);
    }
}

void Fold::add_runs(const View& runs) {
    const Text host_side = strings_.intern("host");
    const auto names = runs.texts("name");
    const auto types = runs.texts("type");
    const auto sides = runs.texts("side");
    const auto durations = runs.ints("duration_ns").values();
    for (std::size_t row = 0; row < runs.size; ++row) {
        const Text kind = sides[row] == host_side ? kind::host : kind::compute;
        runs_.find(names[row], Text::null, types[row], kind).add(durations[row]);
    }
}

Table Fold::operators(std::span<const Group> groups) const {
    const Text device_side = strings_.intern("device");
    const Text host_side = strings_.intern("host");
    Table table = totals_of(groups);
    fill(table, "name", groups, [](const Group& group) {
        return group.operator_name != Text::null && group.kind != kind::host ? group.operator_name
                                                                             : group.name;
    });
    fill(table, "type", groups, &Group::type);
    fill(table, "side", groups,
         [&](const Group& group) { return group.kind == kind::host ? host_side : device_side; });
    return table;
}

Table Fold::kernels(std::span<const Group> groups, std::span<const FirstLaunch> launches) const {
    Table table = totals_of(groups);
    fill(table, "name", groups, &Group::name);
    fill(table, "operator", groups, &Group::operator_name);
    fill(table, "kind", groups, &Group::kind);
    fill(table, "stream", launches,
         [&](const FirstLaunch& launch) { return stream_of(strings_[launch.lane]); });
    fill(table, "block", launches, &FirstLaunch::block);
    fill(table, "grid", launches, &FirstLaunch::grid);
    fill(table, "core", launches, &FirstLaunch::core);
    std::vector<std::uint32_t> on_device;
    for (std::uint32_t row = 0; row < groups.size(); ++row) {
        if (groups[row].kind != kind::host) {
            on_device.push_back(row);
        }
    }
    if (on_device.size() < groups.size()) {
        table.keep_rows(on_device);
    }
    return table;
}

std::int64_t Fold::finish(const std::function<void(const char*, const View&)>& take) const {
    constexpr std::size_t piece_size = 2 * many_rows; // stays in cache
    std::int64_t overflows = 0;
    for (const Groups* source : {&runs_, &spans_}) {
        const std::span all = source->all();
        for (std::size_t first = 0; first < all.size(); first += piece_size) {
            const auto piece = all.subspan(first, std::min(piece_size, all.size() - first));
            overflows += std::ranges::count(piece, null_int, &Group::total_ns);
            if (source == &runs_ || (derive_ & MSPROF_DERIVE_OPERATORS) != 0) {
                take(derived_operators, operators(piece).view());
            }
            if (source == &spans_ && (derive_ & MSPROF_DERIVE_KERNELS) != 0) {
                take(derived_kernels,
                     kernels(piece, std::span(launches_).subspan(first, piece.size())).view());
            }
        }
    }
    return overflows;
}

} // namespace host
