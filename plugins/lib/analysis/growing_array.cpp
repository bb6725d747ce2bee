#include <analysis/growing_array.hpp>

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <new>

namespace analysis {
namespace {

// From this size on a block has its own mapping. realloc would go on copying it up to 32 MiB.
constexpr std::size_t mapped_bytes = 256 << 10;

void* checked(void* block) {
    if (block == nullptr || block == MAP_FAILED) {
        throw std::bad_alloc();
    }
    return block;
}

} // namespace

void Block::grow() {
    const std::size_t grown = bytes_ == 0 ? first_bytes : 2 * bytes_;
    if (grown < mapped_bytes) {
        data_ = checked(std::realloc(data_, grown));
    } else if (bytes_ >= mapped_bytes) {
        data_ = checked(::mremap(data_, bytes_, grown, MREMAP_MAYMOVE));
    } else {
        void* const mapped = checked(
            ::mmap(nullptr, grown, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        ::madvise(mapped, grown, MADV_HUGEPAGE); // holds for whatever it grows into
        std::memcpy(mapped, data_, bytes_);
        std::free(std::exchange(data_, mapped));
    }
    bytes_ = grown;
}

Block::~Block() {
    if (bytes_ < mapped_bytes) {
        std::free(data_);
    } else {
        ::munmap(data_, bytes_);
    }
}

} // namespace analysis
