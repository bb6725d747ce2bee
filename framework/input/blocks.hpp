// The pipeline under every reader:
//
//   next piece --> fill --> cut at the last whole item --> parse --> commit
//    in order    parallel          in order              parallel   in order
#pragma once

#include "input/stream.hpp"

#include <msprof/readers.h>

namespace host {

// What a reader needs from the plugin's context.
struct ReadEnvironment {
    Diagnostics& diagnostics;
    StringPool& strings;
    std::atomic<std::uint64_t>* bytes_read = nullptr; // for the progress bar
    std::size_t block_size = default_block_size();
    std::size_t samples = 0; // see Stream

    // Small enough to stay in a core's cache from the read to the commit.
    static std::size_t default_block_size();
};

// Bytes that begin at the start of an item. The `padding` bytes after them are readable.
struct Block {
    static constexpr std::size_t padding = 128;

    std::string_view bytes;
    const char* path = nullptr;
    std::int64_t offset = 0; // of `bytes` in the slice; negative if they began in the one before
    std::size_t carried = 0; // how many of the bytes the previous cut has seen already
    bool begins_slice = false;
    bool follows_gap = false; // so it may begin anywhere
    bool ends_run = false;    // what is not whole now never will be; the padding is NULs

    Place at(std::size_t position) const {
        return {path, std::max<std::int64_t>(offset + static_cast<std::int64_t>(position), 0),
                MSPROF_AT_BYTE};
    }
};

// One format's part in the pipeline. It keeps per-slot state between the two calls.
class Format {
public:
    static constexpr std::size_t max_item_bytes = std::size_t{64} << 20;
    static constexpr std::size_t stop = ~std::size_t{0};

    virtual ~Format() = default;

    // In order. Returns how many leading bytes are dealt with, or `stop` to end the read. The rest
    // come again at the head of the next block.
    virtual std::size_t cut(std::uint32_t slot, const Block& block) = 0;

    // In parallel, on the bytes that `cut` took. Returns the sink's batch, or null if there is
    // none.
    virtual const void* prepare(std::uint32_t slot, const Block& block) = 0;
};

msprof_status read_blocks(const ReadEnvironment& environment, msprof_source source, Format& format,
                          Trouble& trouble, msprof_sink sink);

} // namespace host
