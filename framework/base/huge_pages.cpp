// Backs large allocations, the plugins' included, with huge pages. Faulting in big columns 4 KiB at
// a time otherwise takes a third of a run that has a million names.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <new>

void* operator new(std::size_t size) {
    constexpr std::size_t large = 4 << 20;
    void* memory = std::malloc(size > 0 ? size : 1);
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    if (size >= large) {
        const std::size_t into_page =
            reinterpret_cast<std::uintptr_t>(memory) % static_cast<std::size_t>(::getpagesize());
        ::madvise(static_cast<char*>(memory) - into_page, size + into_page, MADV_HUGEPAGE);
    }
    return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
