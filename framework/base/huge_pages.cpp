// Backs large allocations, the plugins' included, with huge pages. Faulting in big columns 4 KiB at
// a time otherwise takes a third of a run that has a million names.
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

void* operator new(std::size_t size, std::align_val_t alignment) {
    constexpr std::size_t huge_page = 2 << 20;
    const bool is_large = size >= huge_page / 4 * 3 && size < SIZE_MAX / 2;
    size =
        is_large ? (size + huge_page - 1) / huge_page * huge_page : std::max<std::size_t>(size, 1);
    void* memory = ::memalign(is_large ? huge_page : static_cast<std::size_t>(alignment), size);
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    if (is_large) {
        ::madvise(memory, size, MADV_HUGEPAGE);
    }
    return memory;
}

void* operator new(std::size_t size) {
    return operator new(size, std::align_val_t{alignof(std::max_align_t)});
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
    std::free(memory);
}
