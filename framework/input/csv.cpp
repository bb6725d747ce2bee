#include "base/threads.hpp"
#include "input/csv_rows.hpp"
#include "input/readers.hpp"
#include "input/text_start.hpp"

#include <algorithm>
#include <utility>

namespace host {
namespace {

constexpr std::int64_t max_lines_above_header = 100;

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
        if (header_only_) {
            return stop;
        }
        if (block.follows_gap) {
            slot.skipped =
                std::min(block.bytes.find(layout_->line_break), block.bytes.size() - 1) + 1;
        }
        slot.rows = cut_rows(block.bytes.substr(slot.skipped), *layout_, block.ends_run);
        slot.first_line = std::exchange(next_line_, next_line_ + slot.rows.lines);
        return slot.skipped + slot.rows.size;
    }

    const void* prepare(std::uint32_t index, const Block& block) override {
        Slot& slot = slots_[index];
        if (!slot.has_rows) {
            return nullptr;
        }
        if (!slot.reader) {
            slot.reader.emplace(columns_, *layout_, strings_, trouble_);
        }
        return slot.reader->read(block.bytes.substr(slot.skipped), slot.rows,
                                 {block.path, slot.first_line, MSPROF_AT_LINE});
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
        RowCut rows;
        std::optional<RowReader> reader;
    };

    // Returns how many bytes lie above the rows, or have been searched in vain.
    std::size_t find_header(const Block& block) {
        line_break_ = line_break_ ? line_break_ : line_break_of(block);
        std::size_t at = line_break_ && next_line_ == 1 ? byte_order_mark(block, trouble_) : 0;
        while (line_break_ && !layout_ && at < block.bytes.size()) {
            const std::size_t end = block.bytes.find(*line_break_, at);
            if (end == std::string_view::npos && !block.ends_run) {
                return at;
            }
            const std::string_view line = block.bytes.substr(at, end - at);
            if (line.find('\0') != std::string_view::npos) {
                return refuse(block, "no usable header: NUL bytes, so part of the file was "
                                     "zero-filled");
            }
            if (!is_blank_row(line)) {
                auto layout = search_.try_line(line, *line_break_);
                if (layout && end == std::string_view::npos) {
                    return refuse(block, "the file ends within its header, as if cut off");
                }
                if (!layout && ++lines_above_ > max_lines_above_header) {
                    return refuse(block, past_the_limit());
                }
                layout_ = std::move(layout);
            }
            at = std::min(at + line.size() + 1, block.bytes.size());
            ++next_line_;
        }
        if (layout_ || !block.ends_run) {
            return at;
        }
        if (lines_above_ > 0) {
            return refuse(block, search_.complaint());
        }
        // A file that could not be read has been reported as such.
        return trouble_.status() == MSPROF_OK ? refuse(block, "the file is empty") : at;
    }

    // A long file whose header lacks a column reaches the limit too.
    std::string past_the_limit() const {
        return (search_.has_seen_a_column() ? search_.complaint() : "no header") +
               "; the search ends at the limit of " + std::to_string(max_lines_above_header) +
               " lines above a header";
    }

    std::size_t refuse(const Block& block, const std::string& cause) {
        trouble_.lost({block.path, 1, MSPROF_AT_LINE}, cause);
        return stop;
    }

    std::span<const msprof_csv_column> columns_;
    StringPool& strings_;
    Trouble& trouble_;
    bool header_only_;
    HeaderSearch search_;
    std::optional<char> line_break_;
    std::optional<CsvLayout> layout_;
    std::int64_t next_line_ = 1;
    std::int64_t lines_above_ = 0;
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

msprof_status sample_csv(const ReadEnvironment& environment, msprof_source source,
                         std::span<const msprof_csv_column> columns, msprof_sink sink) {
    Diagnostics unheard;
    const ReadEnvironment sampling{.diagnostics = unheard,
                                   .strings = environment.strings,
                                   .block_size = 32 << 10,
                                   .samples = 8};
    return read_csv(sampling, source, columns, sink) == MSPROF_FAILED ? MSPROF_FAILED : MSPROF_OK;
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
