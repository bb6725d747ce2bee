// A device task, whichever file it came from.
#pragma once

#include <cann/export.hpp>

#include <msprof/csv.hpp>

#include <map>

namespace cann {

// What a source knows about the work a task did.
enum class Listed : std::uint8_t {
    operation, // compute or a whole communication operation: a row of the per-task table
    compute,
    communication,
    control,
    any, // compute, or a wait, copy or part of a communication operation
};

// An Int in one word. Copying a std::optional that was just made stalls the processor.
class PackedInt {
public:
    PackedInt() = default;
    [[gnu::always_inline]] PackedInt(const Int& value) : value_(value ? *value : MSPROF_NULL_INT) {}
    PackedInt(std::int64_t value) : value_(value) {}

    [[gnu::always_inline]] Int get() const { return Storage<std::int64_t>::load(value_); }
    // Negative if unknown.
    std::int64_t raw() const { return value_; }

private:
    std::int64_t value_ = MSPROF_NULL_INT;
};

struct Task {
    Listed listed = Listed::any;
    Text name = Text::null;
    Text type = Text::null;
    Text core = Text::null; // as the vendor spells it
    std::int64_t start_ns = 0;
    std::int64_t duration_ns = 0;
    PackedInt stream = {};
    PackedInt step = {};
    PackedInt blocks = {};
    PackedInt connection = {}; // equal on the host call that launched it
    PackedInt payload_bytes = {};
    PackedInt group_size = {};
};

using TaskVisitor = std::function<void(const Task&)>;

// The steps as the host marked them. Add them all before asking.
class HostSteps {
public:
    void add(std::int64_t step, std::int64_t start_ns) { by_start_.emplace(start_ns, step); }
    std::size_t size() const { return by_start_.size(); }

    // The step that had last begun at that time. Most times fall where the one before did.
    PackedInt at(std::int64_t time_ns) {
        if (time_ns < from_ns_ || time_ns >= to_ns_) [[unlikely]] {
            const auto after = by_start_.upper_bound(time_ns);
            const bool has_begun = after != by_start_.begin();
            step_ = has_begun ? Int(std::prev(after)->second) : std::nullopt;
            from_ns_ = has_begun ? std::prev(after)->first : INT64_MIN;
            to_ns_ = after == by_start_.end() ? INT64_MAX : after->first;
        }
        return step_;
    }

private:
    std::map<std::int64_t, std::int64_t> by_start_;
    PackedInt step_;
    std::int64_t from_ns_ = 0;
    std::int64_t to_ns_ = 0;
};

// The n of "ProfilerStep#n".
inline Int marked_step(std::string_view name) {
    constexpr std::string_view mark = "ProfilerStep#";
    return name.starts_with(mark) ? plausible(parse_digits(name.substr(mark.size())))
                                  : std::nullopt;
}

// Visits the capture's tasks in the main database, if there is one.
void read_database_tasks(Export& files, const TaskVisitor& visit);

// The per-task table's columns under all their names.
namespace task_column {
inline constexpr auto name = csv::text("Name|Op Name").nullable();
inline constexpr auto type = csv::text("Type|OP Type").optional();
inline constexpr auto core = csv::text("Accelerator Core|Task Type").optional();
inline constexpr auto duration = csv::micros("Duration(us)|Task Duration(us)");
inline constexpr auto wait = csv::micros("Wait Time(us)|Task Wait Time(us)").optional();
inline constexpr auto device = csv::integer("Device_id").optional();
inline constexpr auto stream = csv::integer("Stream ID").optional();
inline constexpr auto step = csv::integer("Step Id").optional();
inline constexpr auto blocks = csv::integer("Block Dim|Block Num").optional();

// Older exports give no unit, so this may read the file to see which one fits.
csv::Field<std::int64_t> start(const Context& context, const File& file);
} // namespace task_column

// A kind of core as `spans` spells it.
std::string core_name(std::string_view spelling);

// The type that a task's name suggests, for exports that record none.
std::string_view type_from_name(std::string_view name);

// Remembers something about each text, so that no text is examined twice.
template <class Fact> class PerText {
public:
    template <class Examine> const Fact& get(const Context& context, Text text, Examine examine) {
        if (index_of(text) >= facts_.size()) [[unlikely]] {
            facts_.resize(index_of(text) + 64);
        }
        std::optional<Fact>& fact = facts_[index_of(text)];
        if (!fact) [[unlikely]] {
            fact = examine(context.text(text));
        }
        return *fact;
    }

private:
    std::vector<std::optional<Fact>> facts_;
};

// What the per-task table lacks and the database or timeline knows, passed from `cann-host`, which
// reads those anyway, to `cann`.
inline constexpr Table task_links{{.name = "task_links",
                                   .about = "a device task and the host call that launched it",
                                   .detail = true},
                                  column::Text{"name"},
                                  column::Int{"start_ns"},
                                  column::Int{"correlation"},
                                  column::Int{"payload_bytes"},
                                  column::Int{"group_size"}};

} // namespace cann
