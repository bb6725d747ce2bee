// The files of one capture, as the plugin that claimed them reads them.
#pragma once

#include <cann/database.hpp>

#include <msprof/phases.hpp>

namespace cann {

class Export {
public:
    explicit Export(Capture& capture);

    Capture& capture() const { return capture_; }

    std::vector<File> files(Kind kind) const;
    bool has(Kind kind) const { return !files(kind).empty(); }

    // The main database or the one of summaries, opened on first use. Null if there is none.
    Database* database(Kind kind = Kind::database);

    // The files may hold other captures' rows too.
    bool is_shared() const { return is_shared_; }
    // Whether a row about `device` is this capture's.
    bool owns(const Int& device) const {
        return !is_shared_ || !device || !device_ || *device == *device_;
    }

    // Calls visit(rows) for all CSV files of a kind. False if there are none.
    template <class Format, class Visit>
    bool read(Kind kind, const Format& format, Visit visit) const {
        for (const File& file : files(kind)) {
            capture_.read(file, format, visit);
        }
        return has(kind);
    }

    // Calls visit(rows) for a table of a database, if both exist.
    template <class Format, class Visit>
    void read(Kind kind, const char* table, const Format& format, Visit visit) {
        if (Database* opened = database(kind)) {
            opened->read(table, format, visit);
        }
    }

private:
    Capture& capture_;
    Int device_;
    bool is_shared_;
    std::vector<ExportFile> files_;
    std::optional<Database> database_;
    std::optional<Database> analysis_;
};

// Whether the first lines of a table hold a word, which is given folded.
class Head {
public:
    Head(const Context& context, const File& file) : text_(folded(context.peek(file, 4096))) {}

    bool has(std::string_view word) const { return text_.find(word) != std::string::npos; }

private:
    std::string text_;
};

// Whether a row of that name was added in a spreadsheet to sum up the others.
inline bool is_added_sum(std::string_view name) {
    return folded(name) == "total" || name == "合计";
}

// An id, of which 2^32 - 1 means none.
constexpr bool is_id(std::int64_t id) { return id >= 0 && id < 0xFFFFFFFF; }
constexpr Int known_id(const Int& id) {
    const std::int64_t number = id.value_or(-1);
    return is_id(number) ? Int(number) : Int();
}

// The largest figure that a table may hold.
inline constexpr std::int64_t figure_limit = (std::int64_t{1} << 53) - 1;

// A size, count or duration, unless it cannot be one.
constexpr Int plausible(const Int& value) {
    const std::int64_t number = value.value_or(-1);
    return number >= 0 && number <= figure_limit ? Int(number) : Int();
}

// A sum that stops at the limit, and is unknown until something is added.
constexpr void accumulate(Int& sum, Int amount) {
    if (plausible(amount)) {
        sum = std::min(sum.value_or(0) + *amount, figure_limit);
    }
}

// Whether sums and differences of these times cannot overflow.
constexpr bool is_sound_interval(std::int64_t start_ns, std::int64_t duration_ns) {
    constexpr std::int64_t limit = std::int64_t{1} << 61;
    return start_ns > -limit && start_ns < limit && plausible(duration_ns);
}

// The time from one instant to another, if they are in order and not absurd.
constexpr Int elapsed(Int from_ns, Int to_ns) {
    const bool is_sound =
        from_ns && to_ns && is_sound_interval(*from_ns, 0) && is_sound_interval(*to_ns, 0);
    return is_sound ? plausible(*to_ns - *from_ns) : std::nullopt;
}

inline constexpr const char* unsound_times =
    "a record ends before it starts, or its times are absurd";
inline constexpr const char* absurd_total = "a count, size or total is negative or absurd";
inline constexpr const char* unexpected_device =
    "tasks of a further device were left out, since they appear only in the middle of the file";

} // namespace cann
