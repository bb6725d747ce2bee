#include "base/threads.hpp"
#include "input/csv_cells.hpp"
#include "input/readers.hpp"
#include "input/scan.hpp"
#include "input/text_start.hpp"

#include <algorithm>

namespace host {
namespace {

// A quote that stays open for longer is taken for a stray one.
constexpr std::size_t max_quoted_bytes = 1 << 20;
constexpr std::int64_t max_lines_above_header = 100;

bool is_blank_row(std::string_view line) {
    return std::ranges::all_of(line, [](char byte) {
        return msprof::is_blank(byte) || byte == ',' || byte == ';' || byte == '"';
    });
}

// Reads the rows of one block. Regular lines go straight from the vectorised index to their cells.
class RowReader {
public:
    RowReader(std::span<const msprof_csv_column> columns, const CsvLayout& layout, char line_break,
              StringPool& strings, Trouble& trouble)
        : layout_(layout), trouble_(trouble), cells_(columns, layout, strings, trouble),
          width_(layout.names.size()) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (layout.sources[i] != CsvLayout::absent) {
                used_ = std::max(used_, layout.sources[i] + 1);
                greedy_ =
                    (columns[i].flags & MSPROF_CSV_UNQUOTED) != 0 ? layout.sources[i] : greedy_;
                may_be_ragged_ |= (columns[i].flags & MSPROF_CSV_RAGGED) != 0;
            }
        }
        index_ = {layout.delimiter, line_break, std::min(used_, width_ - 1)};
        bounds_.resize(used_ + 1);
    }

    const NumberStyle& style() const { return cells_.style(); }

    const msprof_csv_rows* read(const char* path, std::string_view text, std::int64_t first_line) {
        index_csv(text, index_);
        cells_.begin(path, std::min(index_.lines.size(), text.size() / width_ + 1));
        const std::uint32_t* positions = index_.positions.data();
        std::uint32_t start = 0;
        std::size_t read_to = 0; // ahead of `start` after a row of several lines
        Place place(path, first_line, MSPROF_AT_LINE);
        for (const CsvIndex::Line& line : index_.lines) {
            const std::string_view row = text.substr(start, line.end - start);
            if (start >= read_to && !is_blank_row(row)) {
                if (line.delimiters + 1 == width_ && !line.is_irregular) [[likely]] {
                    bounds_.front() = start - 1;
                    bounds_.back() = line.end;
                    std::copy_n(positions, index_.wanted, bounds_.begin() + 1);
                    add(text, row, place);
                } else {
                    read_to =
                        start + add_irregular(text.substr(start, row.size() + max_quoted_bytes),
                                              row, place);
                }
            }
            positions += line.delimiters >= index_.wanted ? index_.wanted : 0;
            start = line.end + 1;
            ++place.position;
        }
        return cells_.finish();
    }

private:
    void add(std::string_view text, std::string_view row, const Place& place) {
        const std::string fault = cells_.add(text.data(), bounds_.data(), place.position);
        if (!fault.empty()) [[unlikely]] {
            if (!is_header(row)) { // files joined end to end repeat it
                trouble_.lost(place, "rows dropped: " + fault);
            }
        } else if (used_ == width_ && row.data() + row.size() == text.data() + text.size() &&
                   !row.ends_with('"') && !row.ends_with('\r')) [[unlikely]] {
            trouble_.warn(place, "the last line has no line break: if the file was cut off, its "
                                 "last value is too short");
        }
    }

    bool is_header(std::string_view row) {
        row.remove_prefix(row.starts_with("\uFEFF") ? 3 : 0);
        return split_row(row, layout_.delimiter, index_.line_break, split_) &&
               std::ranges::equal(split_, layout_.names, {}, decode);
    }

    // Brings the cells to the header's width if that loses nothing.
    bool fit_width() {
        const auto is_empty = [](std::string_view cell) { return decode(cell).empty(); };
        while (split_.size() > width_ && is_empty(split_.back())) {
            split_.pop_back();
        }
        if (split_.size() > width_ && greedy_ != CsvLayout::absent) {
            const auto first = split_.begin() + static_cast<std::ptrdiff_t>(greedy_);
            const auto last = first + static_cast<std::ptrdiff_t>(split_.size() - width_);
            *first = {first->data(), last->data() + last->size()};
            split_.erase(first + 1, last + 1);
        }
        return split_.size() == width_;
    }

    // A short row with no line break after it was cut off.
    bool is_ragged(std::string_view text, std::string_view row) const {
        return may_be_ragged_ && used_ < split_.size() && split_.size() < width_ &&
               row.size() < text.size();
    }

    // Returns how many bytes the row took.
    std::size_t add_irregular(std::string_view text, std::string_view line, const Place& place) {
        const auto size = split_row(text, layout_.delimiter, index_.line_break, split_);
        const std::string_view row = text.substr(0, size.value_or(0));
        if (line.find('\0') != std::string_view::npos || row.find('\0') != std::string_view::npos) {
            trouble_.lost(place, "rows dropped: NUL bytes, so part of the file was zero-filled");
        } else if (!size) {
            trouble_.lost(place, "rows dropped: a quote is never closed");
        } else if (!(fit_width() || is_ragged(text, row)) || !are_quotes_sound(row, line)) {
            trouble_.lost(place, split_.size() < width_
                                     ? "rows dropped: fewer cells than the header, as if cut off"
                                     : "rows dropped: the cells do not line up with the header");
        } else {
            if (split_.size() < width_) {
                trouble_.warn(
                    place,
                    "rows have fewer cells than the header, so their values may be misplaced");
            }
            bounds_.front() = ~std::uint32_t{0};
            for (std::size_t i = 0; i < used_; ++i) {
                bounds_[i + 1] =
                    static_cast<std::uint32_t>(split_[i].data() + split_[i].size() - text.data());
            }
            add(text, row, place);
            return row.size();
        }
        return line.size();
    }

    // A row runs on to further lines only if its quotes pair up; else a cut-off line would swallow
    // them.
    static bool are_quotes_sound(std::string_view row, std::string_view line) {
        return row.size() <= line.size() || std::ranges::count(row, '"') % 2 == 0;
    }

    const CsvLayout& layout_;
    Trouble& trouble_;
    CsvCells cells_;
    std::size_t width_;
    std::size_t used_ = 0; // cells up to the last one asked for
    std::size_t greedy_ = CsvLayout::absent;
    bool may_be_ragged_ = false;
    CsvIndex index_;
    std::vector<std::uint32_t> bounds_;
    std::vector<std::string_view> split_;
};

class CsvFormat : public Format {
public:
    CsvFormat(std::span<const msprof_csv_column> columns, StringPool& strings, Trouble& trouble,
              bool header_only)
        : columns_(columns), strings_(strings), trouble_(trouble), header_only_(header_only),
          search_(columns), slots_(slot_count()) {
        for (const msprof_csv_column& column : columns) {
            if (column.names == nullptr || column.type < MSPROF_CSV_INT ||
                column.type > MSPROF_CSV_STRING || std::abs(std::int64_t{column.scale}) > 18) {
                throw std::invalid_argument(
                    "a CSV column needs names, a type and a scale within 18");
            }
        }
    }

    const std::optional<CsvLayout>& layout() const { return layout_; }

    std::size_t cut(std::uint32_t index, const Block& block) override {
        Slot& slot = slots_[index];
        next_line_ = block.begins_slice && layout_ ? 1 : next_line_;
        slot.skipped = layout_ ? 0 : find_header(block);
        slot.has_rows = layout_.has_value();
        if (slot.skipped == stop || !layout_) {
            return slot.skipped;
        }
        slot.first_line = next_line_;
        return header_only_ ? stop
                            : slot.skipped + take_rows(block, block.bytes.substr(slot.skipped));
    }

    const void* prepare(std::uint32_t index, const Block& block) override {
        Slot& slot = slots_[index];
        if (!slot.has_rows) {
            return nullptr;
        }
        if (!slot.reader) {
            slot.reader.emplace(columns_, *layout_, *line_break_, strings_, trouble_);
        }
        return slot.reader->read(block.path, block.bytes.substr(slot.skipped), slot.first_line);
    }

    void judge_numbers(const char* path) {
        NumberStyle style;
        for (const Slot& slot : slots_) {
            style.add(slot.reader ? slot.reader->style() : NumberStyle());
        }
        style.judge(path, trouble_);
    }

private:
    struct alignas(64) Slot {
        std::size_t skipped = 0;
        bool has_rows = false;
        std::int64_t first_line = 1;
        std::optional<RowReader> reader;
    };

    // Returns how many bytes lie above the rows, or have been searched in vain.
    std::size_t find_header(const Block& block) {
        line_break_ = line_break_ ? line_break_ : line_break_of(block);
        std::size_t at = line_break_ && next_line_ == 1 ? byte_order_mark(block, trouble_) : 0;
        while (line_break_ && !layout_ && at < block.bytes.size() &&
               lines_tried_ < max_lines_above_header) {
            const std::size_t end = block.bytes.find(*line_break_, at);
            if (end == std::string_view::npos && !block.ends_run) {
                return at;
            }
            const std::string_view line = block.bytes.substr(at, end - at);
            if (!is_blank_row(line)) {
                layout_ = search_.try_line(line);
                ++lines_tried_;
            }
            at = std::min(at + line.size() + 1, block.bytes.size());
            ++next_line_;
        }
        if (!layout_ && lines_tried_ > 0 &&
            (block.ends_run || lines_tried_ == max_lines_above_header)) {
            trouble_.lost({block.path, 1, MSPROF_AT_LINE}, search_.complaint());
            return stop;
        }
        return at;
    }

    // The rows end at the last line break that has an even number of quotes before it.
    std::size_t take_rows(const Block& block, std::string_view text) {
        const std::size_t lines_end =
            block.ends_run ? text.size() : after_last(text, *line_break_, 0);
        const auto [all_breaks, all_quotes] =
            count_bytes(text.substr(0, lines_end), *line_break_, '"');
        std::size_t end = lines_end;
        std::size_t breaks = all_breaks;
        for (std::size_t quotes = all_quotes; quotes % 2 != 0 && !block.ends_run; --breaks) {
            const std::size_t start = after_last(text.substr(0, end - 1), *line_break_, 0);
            quotes -= count_bytes(text.substr(start, end - start), '"', '"').first;
            end = start;
        }
        const bool is_stray = lines_end - end > max_quoted_bytes;
        next_line_ += static_cast<std::int64_t>(is_stray ? all_breaks : breaks);
        return is_stray ? lines_end : end;
    }

    std::span<const msprof_csv_column> columns_;
    StringPool& strings_;
    Trouble& trouble_;
    bool header_only_;
    HeaderSearch search_;
    std::optional<char> line_break_;
    std::optional<CsvLayout> layout_;
    std::int64_t next_line_ = 1;
    std::int64_t lines_tried_ = 0;
    std::vector<Slot> slots_;
};

} // namespace

msprof_status read_csv(const ReadEnvironment& environment, msprof_source source,
                       std::span<const msprof_csv_column> columns, msprof_sink sink) {
    Trouble trouble(environment.diagnostics);
    CsvFormat format(columns, environment.strings, trouble, false);
    if (read_blocks(environment, source, format, trouble, sink) == MSPROF_FAILED) {
        return MSPROF_FAILED;
    }
    format.judge_numbers(source.path_count > 0 ? source.paths[0] : nullptr);
    return trouble.status();
}

msprof_status read_csv_header(const ReadEnvironment& environment, msprof_source source,
                              std::span<const msprof_csv_column> columns,
                              const TextVisitor& visit) {
    // As with a peek, damage below a sound header is left for the read proper to report.
    Diagnostics held_back;
    Trouble trouble(held_back);
    CsvFormat format(columns, environment.strings, trouble, true);
    read_blocks({held_back, environment.strings, nullptr, environment.block_size}, source, format,
                trouble, {});
    if (!format.layout()) {
        environment.diagnostics.take(held_back);
        return trouble.status();
    }
    std::ranges::for_each(format.layout()->names, visit);
    return MSPROF_OK;
}

} // namespace host
