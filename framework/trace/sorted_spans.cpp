#include "trace/sorted_spans.hpp"

#include "base/names.hpp"
#include "base/threads.hpp"

#include <msprof/formats.hpp>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <utility>

namespace host {
namespace {

constexpr std::size_t most_details = 64;
constexpr std::size_t largest_span = sizeof(PackedSpan) + 8 * most_details;
constexpr std::size_t bytes_per_read = 32 << 10;

std::vector<ColumnSpec> details_of(const TableSpec* spans) {
    const Names placed{"capture",  "rank",        "name",        "kind", "lane",
                       "start_ns", "duration_ns", "correlation", "type"};
    std::vector<ColumnSpec> details{{"correlation", Type::integer}, {"type", Type::text}};
    const Catalog standard;
    for (const ColumnSpec& column : (spans != nullptr ? spans : standard.find("spans"))->columns) {
        if (!contains(placed, column.name) && details.size() < most_details) {
            details.push_back(column);
        }
    }
    return details;
}

// Packs one batch at a time, reusing its buffers.
class Packer {
public:
    std::string_view pack(const View& rows, const std::vector<ColumnSpec>& details,
                          const CaptureSelection& capture, const TraceFilter& filter,
                          const StringPool& strings) {
        choose(rows, capture, filter);
        // A column that a batch has no value for was not stored, and is absent here.
        std::vector<std::pair<std::size_t, msprof_column>> present;
        for (std::size_t bit = 0; bit < details.size(); ++bit) {
            const auto found =
                std::ranges::find(rows.columns, details[bit].name, &msprof_column::name);
            if (found != rows.columns.end() &&
                static_cast<Type>(found->type) == details[bit].type) {
                present.emplace_back(bit, *found);
            }
        }
        const auto names = rows.texts("name");
        const auto kinds = rows.texts("kind");
        const auto lanes = rows.texts("lane");
        bytes_.resize(
            std::max(bytes_.size(), order_.size() * (sizeof(PackedSpan) + 8 * present.size())));
        char* out = bytes_.data();
        for (const auto& [start, duration, row] : order_) {
            PackedSpan span{start, duration, 0, names[row], kinds[row], lanes[row], 0};
            std::size_t text_size = strings[span.name].size();
            char* const head = std::exchange(out, out + sizeof span);
            for (const auto& column : present) {
                if (put(out, column.second, row, strings, text_size)) {
                    span.details |= std::uint64_t{1} << column.first;
                }
            }
            span.text_size = static_cast<std::uint32_t>(text_size);
            std::memcpy(head, &span, sizeof span);
        }
        return {bytes_.data(), out};
    }

private:
    struct Place {
        std::int64_t start;
        std::int64_t duration;
        std::size_t row;
    };

    void choose(const View& rows, const CaptureSelection& capture, const TraceFilter& filter) {
        const auto starts = rows.ints("start_ns");
        const auto durations = rows.ints("duration_ns");
        const auto steps = rows.ints("step");
        order_.clear();
        for (std::size_t row = 0; row < rows.size; ++row) {
            if (!starts[row] || !durations[row]) {
                continue;
            }
            const std::int64_t own_start = bounded(*starts[row]);
            const std::int64_t start = own_start + capture.shift_ns;
            const std::int64_t duration = bounded(*durations[row]);
            const bool is_in_step =
                !filter.limits_steps() ||
                (steps[row] ? filter.admits_step(steps[row])
                            : capture.meets_chosen_step(own_start, own_start + duration));
            if (is_in_step && filter.admits_time(start, start + duration)) {
                order_.push_back({start, duration, row});
            }
        }
        boost::sort::pdqsort(order_.begin(), order_.end(), [](const Place& a, const Place& b) {
            return std::tie(a.start, b.duration, a.row) < std::tie(b.start, a.duration, b.row);
        });
    }

    // Writes a cell as one word, unless it is unknown.
    static bool put(char*& out, const msprof_column& column, std::size_t row,
                    const StringPool& strings, std::size_t& text_size) {
        return with_stored_type(static_cast<Type>(column.type), [&]<class T>(T) {
            const T value = static_cast<const T*>(column.values)[row];
            if (is_null(value)) {
                return false;
            }
            if constexpr (std::is_same_v<T, Text>) {
                text_size += strings[value].size();
            }
            std::memcpy(std::exchange(out, out + 8), &value, sizeof value);
            return true;
        });
    }

    std::vector<Place> order_;
    std::vector<char> bytes_;
};

} // namespace

SortedSpans::SortedSpans(const Report& report, const TraceFilter& filter)
    : details_(details_of(report.spec("spans"))) {
    std::map<std::int64_t, CaptureSelection> captures = select_captures(report, filter);
    std::vector<std::pair<std::int64_t, const StoredFrame*>> batches; // null for a capture's steps
    for (const auto& [capture, selection] : captures) {
        if (selection.steps.size() > 0) {
            batches.emplace_back(capture, nullptr);
        }
    }
    for (const StoredFrame* batch : report.batches_of("spans")) {
        if (batch->capture) {
            captures.try_emplace(*batch->capture);
            batches.emplace_back(*batch->capture, batch);
        }
    }
    std::vector<Packer> packers(slot_count());
    std::vector<std::string_view> packed(slot_count());
    std::uint64_t size = 0;
    for_each_in_order(
        batches.size(),
        [&](std::size_t index, std::uint32_t slot) {
            const auto [number, batch] = batches[index];
            const CaptureSelection& capture = captures.at(number);
            Table rows = batch != nullptr ? batch->frame.rows(*report.strings) : capture.steps;
            if (batch != nullptr) {
                count_from_origin(rows, batch->origin_ns);
            }
            packed[slot] =
                packers[slot].pack(rows.view(), details_, capture, filter, *report.strings);
        },
        [&](std::size_t index, std::uint32_t slot) {
            if (const std::string_view bytes = packed[slot]; !bytes.empty()) {
                scratch_.append(bytes);
                waiting_.push_back(cursors_.size());
                cursors_.push_back({batches[index].first, size, size + bytes.size(),
                                    msprof::load<PackedSpan>(bytes.data(), 0)});
                size += bytes.size();
            }
        });
    std::ranges::make_heap(waiting_, std::bind_front(&SortedSpans::comes_after, this));
}

bool SortedSpans::comes_after(std::size_t left, std::size_t right) const {
    const Cursor& a = cursors_[left];
    const Cursor& b = cursors_[right];
    return std::tie(a.capture, a.head.start, b.head.duration, left) >
           std::tie(b.capture, b.head.start, a.head.duration, right);
}

bool SortedSpans::load_head(Cursor& cursor) const {
    std::vector<char>& buffer = cursor.buffer;
    if (buffer.size() - cursor.at < largest_span && cursor.offset < cursor.end) {
        cursor.offset -= buffer.size() - cursor.at;
        cursor.at = 0;
        buffer.resize(std::min<std::uint64_t>(bytes_per_read, cursor.end - cursor.offset));
        cursor.offset += scratch_.read_at(cursor.offset, buffer.data(), buffer.size());
    }
    if (cursor.at == buffer.size()) {
        buffer = std::vector<char>();
        return false;
    }
    cursor.head = msprof::load<PackedSpan>(buffer.data(), cursor.at);
    return true;
}

std::optional<SortedSpans::Next> SortedSpans::next() {
    const auto later = [this](std::size_t left, std::size_t right) {
        return comes_after(left, right);
    };
    if (current_) {
        Cursor& cursor = cursors_[*current_];
        cursor.at += cursor.head.size();
        if (!load_head(cursor)) {
            current_.reset();
        } else if (!waiting_.empty() && later(*current_, waiting_.front())) {
            waiting_.push_back(*std::exchange(current_, std::nullopt));
            std::ranges::push_heap(waiting_, later);
        }
    }
    if (!current_) {
        if (waiting_.empty()) {
            return std::nullopt;
        }
        std::ranges::pop_heap(waiting_, later);
        current_ = waiting_.back();
        waiting_.pop_back();
        load_head(cursors_[*current_]);
    }
    const Cursor& cursor = cursors_[*current_];
    return Next{cursor.capture, cursor.head, cursor.buffer.data() + cursor.at + sizeof cursor.head};
}

} // namespace host
