#include "base/threads.hpp"
#include "input/readers.hpp"

#include <fmt/core.h>

#include <utility>

namespace host {
namespace {

class RecordFormat : public Format {
public:
    RecordFormat(std::size_t record_size, Trouble& trouble)
        : record_size_(record_size), trouble_(trouble), batches_(slot_count()) {}

    std::size_t cut(std::uint32_t /*slot*/, const Block& block) override {
        const std::size_t left_over = block.bytes.size() % record_size_;
        const std::size_t whole = block.bytes.size() - left_over;
        if (block.ends_run && left_over > 0) {
            trouble_.lost(block.at(whole),
                          fmt::format("the last record is cut off: {} of its {} bytes", left_over,
                                      record_size_));
        }
        return whole;
    }

    const void* prepare(std::uint32_t slot, const Block& block) override {
        batches_[slot] = {block.path, block.offset, block.bytes.data(),
                          block.bytes.size() / record_size_};
        return &batches_[slot];
    }

private:
    std::size_t record_size_;
    Trouble& trouble_;
    std::vector<msprof_records> batches_;
};

} // namespace

msprof_status read_records(const ReadEnvironment& environment, msprof_source source,
                           std::size_t record_size, msprof_sink sink) {
    if (record_size == 0 || record_size > Format::max_item_bytes) {
        throw std::invalid_argument("a record must have from 1 byte to 64 MiB");
    }
    Trouble trouble(environment.diagnostics);
    RecordFormat format(record_size, trouble);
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
