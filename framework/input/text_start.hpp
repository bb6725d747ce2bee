// What every text reader settles at the start of a file.
#pragma once

#include "input/blocks.hpp"

#include <cstring>

namespace host {

// The length of a leading byte-order mark, or Format::stop, with the cause reported, for UTF-16.
inline std::size_t byte_order_mark(const Block& block, Trouble& trouble) {
    if (block.bytes.starts_with("\xFF\xFE") || block.bytes.starts_with("\xFE\xFF")) {
        trouble.lost(block.at(0), "the file is UTF-16; save it as UTF-8");
        return Format::stop;
    }
    return block.bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

// '\r' if the first line ends in that alone, else '\n'. Empty until enough has been read to tell.
inline std::optional<char> line_break_of(const Block& block) {
    const std::string_view fresh = block.bytes.substr(block.carried > 0 ? block.carried - 1 : 0);
    const std::size_t at = std::min(fresh.find('\r'), fresh.find('\n'));
    if (at != std::string_view::npos && fresh[at] == '\n') {
        return '\n';
    }
    const std::size_t next = fresh.find_first_not_of('\r', at);
    if (next != std::string_view::npos) {
        return fresh[next] == '\n' ? '\n' : '\r';
    }
    return block.ends_run ? std::optional('\n') : std::nullopt;
}

// Just past the last `byte` at or after `from`, or 0.
inline std::size_t after_last(std::string_view text, char byte, std::size_t from) {
    const void* found = ::memrchr(text.data() + from, byte, text.size() - from);
    return found == nullptr
               ? 0
               : static_cast<std::size_t>(static_cast<const char*>(found) - text.data()) + 1;
}

} // namespace host
