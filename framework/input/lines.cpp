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
        const auto [breaks, nuls] = count_bytes(block.bytes.substr(0, taken), *line_break_, '\0');
        slot.first_number = next_number_;
        slot.has_nul = nuls > 0;
        next_number_ += static_cast<std::int64_t>(breaks + (end_at_nul_ ? nuls : 0));
        return taken;
    }

    const void* prepare(std::uint32_t index, const Block& block) override {
        Slot& slot = slots_[index];
        slot.lines.clear();
        slot.numbers.clear();
        const char* const end = block.bytes.data() + block.bytes.size();
        std::int64_t number = slot.first_number;
        bool is_open = false;
        for (const char* at = block.bytes.data() + slot.skipped; at < end; ++number) {
            const char* const line_end = find_end(at, end);
            const std::string_view line =
                msprof::trim({at, static_cast<std::size_t>(line_end - at)});
            at = line_end + 1;
            if (slot.has_nul && !end_at_nul_ && line.find('\0') != std::string_view::npos) {
                trouble_.lost({block.path, number, MSPROF_AT_LINE},
                              "NUL bytes in a line of text: part of the file was zero-filled");
            } else if (!line.empty()) {
                slot.lines.push_back({line.data(), line.size()});
                slot.numbers.push_back(number);
                is_open = line_end == end;
            }
        }
        slot.batch = {block.path, slot.lines.data(), slot.numbers.data(), slot.lines.size(),
                      is_open ? 1U : 0U};
        return slot.lines.empty() ? nullptr : &slot.batch;
    }

private:
    struct alignas(64) Slot {
        std::size_t skipped = 0;
        std::int64_t first_number = 1;
        bool has_nul = false;
        std::vector<msprof_string> lines;
        std::vector<std::int64_t> numbers;
        msprof_lines batch{};
    };

    const char* find_end(const char* at, const char* end) const {
        if (end_at_nul_) {
            return ::strchrnul(at, '\n'); // a block ends in one of the two, or in padding
        }
        const void* found = std::memchr(at, *line_break_, static_cast<std::size_t>(end - at));
        return found != nullptr ? static_cast<const char*>(found) : end;
    }

    bool end_at_nul_;
    Trouble& trouble_;
    std::vector<Slot> slots_;
    std::optional<char> line_break_;
    bool has_begun_ = false;
    std::int64_t next_number_ = 1;
};

} // namespace

msprof_status read_lines(const ReadEnvironment& environment, msprof_source source,
                         std::uint32_t flags, msprof_sink sink) {
    Trouble trouble(environment.diagnostics);
    LineFormat format((flags & MSPROF_LINES_END_AT_NUL) != 0, trouble);
    return read_blocks(environment, source, format, trouble, sink);
}

} // namespace host
