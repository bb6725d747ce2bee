#include <analysis/growing_array.hpp>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <new>

namespace analysis {

void* grow_block(void* block, std::size_t bytes) {
    constexpr std::size_t large = 8 << 20;
    void* grown = std::realloc(block, bytes);
    if (grown == nullptr) {
        throw std::bad_alloc();
    }
    if (bytes >= large) {
        // All of the block's pages, because a mapping that advice has split cannot be remapped.
        const std::size_t lead = reinterpret_cast<std::uintptr_t>(grown) % getpagesize();
        madvise(static_cast<char*>(grown) - lead, lead + malloc_usable_size(grown), MADV_HUGEPAGE);
    }
    return grown;
}

} // namespace analysis
