#include "collectives.hpp"

#include <msprof/span.hpp>

#include "trace.hpp"

#include <algorithm>

namespace kineto {
namespace {

using chrome_trace::Children;
using chrome_trace::Value;

// "c10::BFloat16" is "c10bfloat16", and "_all_gather" is "allgather".
std::string letters_of(std::string_view name) {
    std::string letters = msprof::lower_case(name);
    std::erase_if(letters, [](char c) { return c == '_' || c == ' ' || c == ':'; });
    return letters;
}

// Accepts both a scalar type ("Long") and a C++ type ("long int").
Int element_bytes(std::string_view type) {
    static constexpr auto sizes =
        std::to_array<std::pair<std::string_view, int>>({{"complexdouble", 16},
                                                         {"complex<double", 16},
                                                         {"complexhalf", 4},
                                                         {"complex", 8},
                                                         {"float8", 1},
                                                         {"float4", 1},
                                                         {"int8", 1},
                                                         {"char", 1},
                                                         {"byte", 1},
                                                         {"bool", 1},
                                                         {"16", 2},
                                                         {"half", 2},
                                                         {"short", 2},
                                                         {"64", 8},
                                                         {"long", 8},
                                                         {"double", 8},
                                                         {"float", 4},
                                                         {"int", 4}});
    const std::string letters = letters_of(type);
    for (const auto& [word, size] : sizes) {
        if (letters.find(word) != std::string::npos) {
            return size;
        }
    }
    return std::nullopt;
}

Value first_item(const Value& list) {
    Children items(list);
    return items.next() ? items.value() : Value();
}

Text intern_or_null(const msprof::Context& context, std::string_view text) {
    return text.empty() || text == "N/A" ? Text::null : context.intern(text);
}

auto position(const CollectiveCall& call) { return std::pair(call.queue, call.start_ns); }

} // namespace

void Collective::complete(const Collective& other) {
    type = type == Text::null ? other.type : type;
    group = group == Text::null ? other.group : group;
    ranks = ranks == Text::null ? other.ranks : ranks;
    group_size = group_size ? group_size : other.group_size;
    bytes = bytes ? bytes : other.bytes;
    sequence = sequence ? sequence : other.sequence;
}

std::string_view collective_type(std::string_view name) {
    const std::string letters = letters_of(name);
    const auto has = [&](std::string_view word) { return letters.find(word) != std::string::npos; };
    const std::string_view type =
        has("crossdevicereduce") ? "all_reduce" : msprof::communication_type(letters);
    return type != "collective" || has("gather") || has("scatter") ? type : std::string_view();
}

Collective recorded_collective(const msprof::Context& context, chrome_trace::Event& event) {
    const auto [name, in, out, dtype, size, group, ranks, sequence] =
        event.args({"Collective name", "In msg nelems", "Out msg nelems", "dtype", "Group size",
                    "Process Group Name", "Process Group Ranks", "Seq"});
    if (name.raw() == "wait" || name.raw() == "init") { // bookkeeping, with dummy parameters
        return {};
    }
    const std::string_view type = collective_type(name.raw());
    // Sends and receives are numbered apart, and differently on each rank.
    const bool numbered = !type.empty() && !type.starts_with("send") && type != "receive";
    return {.type = intern_or_null(context, type),
            .group = intern_or_null(context, group.raw()),
            .ranks = intern_or_null(context, ranks.raw()),
            .group_size = size.integer() > 0 ? figure(size.integer()) : Int(),
            .bytes = msprof::size_product(std::max(in.integer(), out.integer()),
                                          element_bytes(dtype.raw())),
            .sequence = numbered ? figure(sequence.integer()) : Int()};
}

Collective inferred_collective(const msprof::Context& context, chrome_trace::Event& event,
                               std::string_view name) {
    const std::string_view type = collective_type(name);
    Collective collective{.type = intern_or_null(context, type)};
    // Only the back end's own range lists the buffer first, and a gather's input is just one part.
    if (name.starts_with("c10d::") || type.empty() || type == "all_gather" ||
        type == "collective" || name.ends_with("reduce_scatter") || name.ends_with("coalesced")) {
        return collective;
    }
    const auto [dims, early_dims, types] = event.args({"Input Dims", "Input dims", "Input type"});
    const Value shape = first_item(dims ? dims : early_dims);
    collective.bytes = shape.is_array() ? element_bytes(first_item(types).raw()) : Int();
    for (Children extent(shape); extent.next();) {
        collective.bytes = msprof::size_product(collective.bytes, extent.value().integer());
    }
    return collective;
}

CollectiveCalls::CollectiveCalls(std::vector<CollectiveCall> calls) : calls_(std::move(calls)) {
    std::stable_sort(calls_.begin(), calls_.end(), [](const auto& a, const auto& b) {
        return std::pair(position(a), b.end_ns) < std::pair(position(b), a.end_ns);
    });
}

void CollectiveCalls::describe(Text queue, std::int64_t time_ns, Collective& collective) const {
    // One collective is wrapped in about three calls.
    constexpr std::ptrdiff_t most_nested = 8;
    const auto end = std::partition_point(calls_.begin(), calls_.end(), [&](const auto& call) {
        return position(call) <= std::pair(queue, time_ns);
    });
    const auto begin = end - std::min(most_nested, end - calls_.begin());
    for (const bool inferred : {false, true}) {
        for (auto call = end; call != begin;) {
            --call;
            if (call->inferred == inferred && call->queue == queue && time_ns < call->end_ns) {
                collective.complete(call->collective);
            }
        }
    }
}

} // namespace kineto
