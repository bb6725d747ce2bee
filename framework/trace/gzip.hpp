// One gzip member from pieces that are compressed independently, and so in parallel. Not every
// reader goes on past the first member.
#pragma once

#include "report/formatting.hpp"

namespace host {

// Keeps its buffers from one piece to the next.
class GzipPiece {
public:
    std::string text;

    void compress();

private:
    friend class GzipStream;

    std::vector<std::uint8_t> workspace_;
    std::vector<std::uint8_t> compressed_;
    std::size_t compressed_size_ = 0;
};

class GzipStream {
public:
    explicit GzipStream(const Sink& sink);

    // The piece must have been compressed.
    void add(const GzipPiece& piece);
    void finish();

private:
    const Sink& sink_;
    std::uint32_t checksum_ = 0;
    std::uint32_t size_ = 0; // modulo 4 GiB, as the format has it
};

} // namespace host
