// A report's spans by capture and time. Batches are sorted one by one into a scratch file and then
// merged, so that any order of input takes little memory.
#pragma once

#include "trace/selection.hpp"

#include <bit>

namespace host {

// Followed by one word for each bit of `details`.
struct PackedSpan {
    std::int64_t start; // on the trace's clock
    std::int64_t duration;
    std::uint64_t details; // bit n: the nth of SortedSpans::details() is known
    Text name;
    Text kind;
    Text lane;
    std::uint32_t text_size; // of the name and details

    std::size_t size() const {
        return sizeof *this + 8 * static_cast<std::size_t>(std::popcount(details));
    }
};

class SortedSpans {
public:
    SortedSpans(const Report& report, const TraceFilter& filter);

    // The columns that PackedSpan has no field for, at most 64. The first two are `correlation` and
    // `type`.
    const std::vector<ColumnSpec>& details() const { return details_; }

    struct Next {
        std::int64_t capture;
        PackedSpan span;
        const char* details; // valid until the next call
    };
    // Of spans that start together the longest comes first, as a parent before its child.
    std::optional<Next> next();

private:
    struct Cursor {
        std::int64_t capture = 0;
        std::uint64_t offset = 0; // of what is not in the buffer yet
        std::uint64_t end = 0;
        PackedSpan head = {};
        std::vector<char> buffer = {};
        std::size_t at = 0; // of `head`
    };

    bool comes_after(std::size_t left, std::size_t right) const;
    // Reads on until the buffer holds all of the head, and returns false at the end.
    bool load_head(Cursor& cursor) const;

    std::vector<ColumnSpec> details_;
    File scratch_ = File::scratch();
    std::vector<Cursor> cursors_;
    std::vector<std::size_t> waiting_; // a heap of all unfinished cursors but the current
    std::optional<std::size_t> current_;
};

} // namespace host
