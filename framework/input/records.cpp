#include "base/threads.hpp"
#include "input/readers.hpp"

#include <fmt/core.h>

#include <utility>

namespace host {
namespace {

class RecordFormat : public Format {
public:
    RecordFormat(std::size_t record_size, std::size_t shift, Trouble& trouble)
        : record_size_(record_size), shift_(shift), trouble_(trouble), batches_(slot_count()) {}

    std::size_t cut(std::uint32_t slot, const Block& block) override {
        if (block.bytes.size() < shift_ && !block.ends_run) {
            return 0;
        }
        const std::size_t skipped = std::min(std::exchange(shift_, 0), block.bytes.size());
        if (skipped > 0) {
            trouble_.lost(block.at(0), "the data begins within a record");
        }
        const std::size_t count = (block.bytes.size() - skipped) / record_size_;
        const std::size_t taken = skipped + count * record_size_;
        if (block.ends_run && taken < block.bytes.size()) {
            trouble_.lost(block.at(taken),
                          fmt::format("the last record is cut off: {} of its {} bytes",
                                      block.bytes.size() - taken, record_size_));
        }
        batches_[slot] = {block.path, block.offset + static_cast<std::int64_t>(skipped),
                          block.bytes.data() + skipped, count};
        return taken;
    }

    const void* prepare(std::uint32_t slot, const Block& /*block*/) override {
        return batches_[slot].count == 0 ? nullptr : &batches_[slot];
    }

private:
    std::size_t record_size_;
    std::size_t shift_;
    Trouble& trouble_;
    std::vector<msprof_records> batches_;
};

} // namespace

msprof_status read_records(const ReadEnvironment& environment, msprof_source source,
                           std::size_t record_size, msprof_sink sink, std::size_t shift) {
    if (record_size > Format::max_item_bytes || shift >= record_size) {
        throw std::invalid_argument("a record must have from 1 byte to 64 MiB, and a shift fewer");
    }
    Trouble trouble(environment.diagnostics);
    RecordFormat format(record_size, shift, trouble);
    return read_blocks(environment, source, format, trouble, sink);
}

msprof_status peek(const ReadEnvironment& environment, msprof_source source, char* buffer,
                   std::size_t& size) {
    // Damage behind readable bytes is left for the read proper to report, so it is reported once.
    Diagnostics held_back;
    Trouble trouble(held_back);
    Stream stream(source, trouble);
    const std::size_t capacity = std::exchange(size, 0);
    while (size < capacity && !stream.has_ended() && trouble.status() == MSPROF_OK) {
        Piece piece = stream.next(buffer + size, std::min(capacity - size, Format::max_item_bytes));
        stream.fill(piece, buffer + size);
        size += piece.size;
    }
    if (size > 0) {
        return MSPROF_OK;
    }
    environment.diagnostics.take(held_back);
    return trouble.status();
}

} // namespace host
