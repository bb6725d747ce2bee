// The bytes of a source: slices in turn, gzip inflated.
#pragma once

#include "base/file.hpp"
#include "tables/diagnostics.hpp"

#include <atomic>
#include <memory>

namespace host {

// What one read shares: where its trouble goes, and whether there was any.
class Trouble {
public:
    explicit Trouble(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

    void lost(msprof_place place, std::string_view message, std::int64_t count = 1) {
        diagnostics_.error(place, message, count);
        any_ = true;
    }
    void warn(msprof_place place, std::string_view message, std::int64_t count = 1) {
        diagnostics_.report(MSPROF_WARNING, place, message, count);
    }
    msprof_status status() const { return any_ ? MSPROF_DAMAGED : MSPROF_OK; }

private:
    Diagnostics& diagnostics_;
    std::atomic<bool> any_ = false;
};

struct Slice;

// A run of bytes from one slice.
struct Piece {
    std::shared_ptr<Slice> slice;
    const char* path = nullptr;
    std::int64_t offset = 0; // in the slice, after inflating
    std::size_t size = 0;
    std::size_t stored_size = 0; // of what it came from on disk
    bool is_filled = false;
    bool ends_slice = false;
    bool ends_run = false; // nothing follows, or what follows does not continue it
};

class Stream {
public:
    static constexpr std::int64_t inflation_allowance = std::int64_t{1} << 30;
    static constexpr std::int64_t max_inflation = 500;

    Stream(msprof_source source, Trouble& trouble);
    ~Stream();

    bool has_ended() const { return paths_.empty(); }

    // Hands out the next piece; one call at a time. Compressed bytes land in `into` at once.
    Piece next(char* into, std::size_t capacity);

    // Reads a piece's bytes if `next` has not. Many may run at once.
    void fill(Piece& piece, char* into) const;

    // After a slice's last piece was filled: reports the slice if it changed meanwhile.
    void check_unchanged(const Piece& piece) const;

private:
    void open(const char* path);
    void inflate(Piece& piece, char* into, std::size_t capacity);

    std::span<const char* const> paths_;
    Trouble& trouble_;
    std::shared_ptr<Slice> slice_;
    std::int64_t offset_ = 0;
    class Inflater;
    std::unique_ptr<Inflater> inflater_;
};

} // namespace host
