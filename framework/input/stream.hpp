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
    explicit Trouble(Diagnostics& diagnostics)
        : diagnostics_(diagnostics), pass_(diagnostics.begin_pass()) {}

    void lost(msprof_place place, std::string_view message, std::int64_t count = 1) {
        diagnostics_.report(MSPROF_ERROR, place, message, count, pass_);
        any_ = true;
    }
    void warn(msprof_place place, std::string_view message, std::int64_t count = 1) {
        diagnostics_.report(MSPROF_WARNING, place, message, count, pass_);
    }
    msprof_status status() const { return any_ ? MSPROF_DAMAGED : MSPROF_OK; }

private:
    Diagnostics& diagnostics_;
    Diagnostics::Pass pass_;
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
    bool follows_gap = false;
    bool ends_slice = false;
    bool ends_run = false; // nothing follows, or what follows does not continue it
};

class Stream {
public:
    // With `samples`, a plain file that holds more pieces than that gives only so many, spread from
    // its start to its end.
    Stream(msprof_source source, Trouble& trouble, std::size_t samples = 0);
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
    void locate(Piece& piece, std::size_t capacity);

    std::span<const char* const> paths_;
    Trouble& trouble_;
    std::size_t samples_;
    std::shared_ptr<Slice> slice_;
    std::int64_t offset_ = 0;
    class Inflater;
    std::unique_ptr<Inflater> inflater_;
};

} // namespace host
