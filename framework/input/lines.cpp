#include "base/threads.hpp"
#include "input/readers.hpp"
#include "input/scan.hpp"
#include "input/text_start.hpp"

#include <msprof/text.hpp>

namespace host {
namespace {

class LineFormat : public Format {
public:
    LineFormat(bool end_at_nul, Trouble& trouble)
        : end_at_nul_(end_at_nul), trouble_(trouble), slots_(slot_count()) {}

    std::size_t cut(std::uint32_t index, const Block& block) override {
        Slot& slot = slots_[index];
        slot.skipped = 0;
        next_number_ = block.begins_slice ? 1 : next_number_;
        if (!line_break_) {
            line_break_ = end_at_nul_ ? '\n' : line_break_of(block);
            if (!line_break_) {
                return 0;
            }
        }
        std::size_t taken = block.bytes.size();
        if (!block.ends_run) {
            const std::size_t from = block.carried > 0 ? block.carried - 1 : 0;
            taken = after_last(block.bytes, *line_break_, from);
            taken = std::max(
                taken, end_at_nul_ ? after_last(block.bytes, '\0', std::max(from, taken)) : 0);
        }
        if (!has_begun_ && taken > 0) {
            has_begun_ = true;
            slot.skipped = byte_order_mark(block, trouble_);
            if (slot.skipped == stop) {
                return stop;
            }
        }
        const std::string_view text = block.bytes.substr(0, taken).substr(slot.skipped);
        if (slot.room < text.size() + 2) { // most of it is never touched
            slot.room = 2 * text.size() + 2;
            slot.ends = std::make_unique_for_overwrite<std::uint32_t[]>(slot.room);
        }
        const LineCount count =
            index_lines(text, *line_break_, end_at_nul_ ? '\0' : *line_break_, slot.ends.get());
        slot.first_number = next_number_;
        slot.line_ends = count.ends;
        slot.is_zero_filled = count.has_nul && !end_at_nul_;
        next_number_ += static_cast<std::int64_t>(slot.line_ends);
        if (end_at_nul_) {
            report_zeroed_sectors(block, block.bytes.substr(0, taken));
        }
        return taken;
    }

    const void* prepare(std::uint32_t index, const Block& block) override {
        Slot& slot = slots_[index];
        const std::string_view text = block.bytes.substr(slot.skipped);
        if (slot.lines.size() <= slot.line_ends) {
            slot.lines.resize(slot.line_ends + 1);
            slot.numbers.resize(slot.line_ends + 1);
        }
        slot.ends[slot.line_ends] = static_cast<std::uint32_t>(text.size());

        msprof_string* const lines = slot.lines.data();
        std::int64_t* const numbers = slot.numbers.data();
        std::size_t count = 0;
        std::size_t start = 0;
        std::int64_t number = slot.first_number;
        for (const std::uint32_t end : std::span(slot.ends.get(), slot.line_ends + 1)) {
            std::string_view line(text.data() + start, end - start);
            if (!line.empty() && (line.front() <= ' ' || line.back() <= ' ')) {
                line = msprof::trim(line);
            }
            if (slot.is_zero_filled && line.find('\0') != std::string_view::npos) [[unlikely]] {
                trouble_.lost({block.path, number, MSPROF_AT_LINE},
                              "NUL bytes in a line of text: part of the file was zero-filled");
            } else if (!line.empty()) {
                lines[count] = {line.data(), line.size()};
                numbers[count++] = number;
            }
            start = end + 1;
            ++number;
        }
        if (count == 0) {
            return nullptr;
        }
        slot.batch = {block.path, lines, numbers, count,
                      numbers[count - 1] == number - 1 ? 1U : 0U};
        return &slot.batch;
    }

private:
    struct alignas(64) Slot {
        std::size_t skipped = 0;
        std::size_t line_ends = 0; // what follows the last is empty, or an open line
        std::int64_t first_number = 1;
        bool is_zero_filled = false;
        std::unique_ptr<std::uint32_t[]> ends;
        std::size_t room = 0; // in `ends`
        std::vector<msprof_string> lines;
        std::vector<std::int64_t> numbers;
        msprof_lines batch{};
    };

    // Where NUL ends a line, only a long run of them is damage.
    void report_zeroed_sectors(const Block& block, std::string_view text) {
        static constexpr std::array<char, 512> sector{};
        const auto report = [&](std::int64_t position) {
            trouble_.lost(
                {block.path, std::max<std::int64_t>(block.offset + position, 0), MSPROF_AT_BYTE},
                "a long run of NUL bytes: part of the file was zero-filled");
        };
        std::size_t at = std::min(text.find_first_not_of('\0'), text.size());
        if (trailing_nuls_ < sector.size() && trailing_nuls_ + at >= sector.size()) {
            report(-static_cast<std::int64_t>(trailing_nuls_));
        }
        trailing_nuls_ =
            at == text.size() ? trailing_nuls_ + at : text.size() - 1 - text.find_last_not_of('\0');
        while (at < text.size()) {
            const auto* const run = static_cast<const char*>(
                ::memmem(text.data() + at, text.size() - at, sector.data(), sector.size()));
            if (run == nullptr) {
                break;
            }
            report(run - text.data());
            at = text.find_first_not_of('\0', static_cast<std::size_t>(run - text.data()));
        }
    }

    bool end_at_nul_;
    Trouble& trouble_;
    std::vector<Slot> slots_;
    std::optional<char> line_break_;
    bool has_begun_ = false;
    std::int64_t next_number_ = 1;
    std::size_t trailing_nuls_ = 0; // of the bytes cut so far
};

} // namespace

msprof_status read_lines(const ReadEnvironment& environment, msprof_source source,
                         std::uint32_t flags, msprof_sink sink) {
    Trouble trouble(environment.diagnostics);
    LineFormat format((flags & MSPROF_LINES_END_AT_NUL) != 0, trouble);
    return read_blocks(environment, source, format, trouble, sink);
}

} // namespace host
