#include "trace/gzip.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

namespace host {

using namespace std::string_view_literals;

void GzipPiece::compress() {
    // The compressor reads parts of its workspace that it has not written, so what an earlier piece
    // left there could change the bytes.
    workspace_.assign(ISAL_DEF_LVL1_DEFAULT, 0);
    compressed_.resize(std::max(compressed_.size(), text.size() + text.size() / 64 + 1024));
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(stream.get());
    stream->level = 1;
    stream->level_buf = workspace_.data();
    stream->level_buf_size = static_cast<std::uint32_t>(workspace_.size());
    stream->flush = FULL_FLUSH; // ends on a byte, and not with a final block
    stream->next_in = reinterpret_cast<std::uint8_t*>(text.data());
    stream->avail_in = static_cast<std::uint32_t>(text.size());
    stream->next_out = compressed_.data();
    stream->avail_out = static_cast<std::uint32_t>(compressed_.size());
    if (isal_deflate_stateless(stream.get()) != COMP_OK) {
        throw std::runtime_error("cannot compress the trace");
    }
    compressed_size_ = stream->total_out;
}

GzipStream::GzipStream(const Sink& sink) : sink_(sink) {
    sink_("\x1f\x8b\x08\0\0\0\0\0\0\x03"sv); // deflate, with no name or date
}

void GzipStream::add(const GzipPiece& piece) {
    checksum_ = crc32_gzip_refl(checksum_, reinterpret_cast<const std::uint8_t*>(piece.text.data()),
                                piece.text.size());
    size_ += static_cast<std::uint32_t>(piece.text.size());
    sink_({reinterpret_cast<const char*>(piece.compressed_.data()), piece.compressed_size_});
}

void GzipStream::finish() {
    const std::array trailer{checksum_, size_};
    sink_("\x03\0"sv); // an empty final block
    sink_({reinterpret_cast<const char*>(trailer.data()), sizeof trailer});
}

} // namespace host
