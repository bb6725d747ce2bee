#include "input/stream.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace host {

struct Slice {
    const char* path;
    File file;
    struct stat opened;
};

namespace {

bool is_gzip(const File& file, std::uint64_t offset) {
    std::array<char, 3> magic{};
    return std::string_view(magic.data(), file.read_at(offset, magic.data(), magic.size())) ==
           "\x1F\x8B\x08";
}

std::string cause_of(const std::system_error& failure) {
    return "cannot be read: " +
           (failure.code().value() == ESPIPE ? "not a regular file" : failure.code().message());
}

} // namespace

// Inflates a file of one or more gzip members. How much the library saves from broken data depends
// on the buffers that it is given, so it always gets the same, whatever the caller asks for.
class Stream::Inflater {
public:
    explicit Inflater(const Slice& slice) : slice_(slice) { start_member(); }

    std::int64_t consumed() const { return static_cast<std::int64_t>(read_ - state_.avail_in); }
    bool has_ended() const { return ended_ && waiting_.empty(); }
    const char* fault() const { return has_ended() ? fault_ : nullptr; }

    std::size_t inflate(char* into, std::size_t capacity) {
        if (waiting_.empty()) {
            if (capacity >= portion) {
                return inflate_portion(into);
            }
            waiting_ = {output_.data(), inflate_portion(output_.data())};
        }
        const std::size_t size = waiting_.copy(into, capacity);
        waiting_.remove_prefix(size);
        return size;
    }

private:
    static constexpr std::size_t portion = 256 << 10;
    static constexpr std::int64_t inflation_allowance = std::int64_t{1} << 30;
    static constexpr std::int64_t max_inflation = 500;

    std::size_t inflate_portion(char* into) {
        state_.next_out = reinterpret_cast<std::uint8_t*>(into);
        state_.avail_out = portion;
        while (state_.avail_out > 0 && !ended_) {
            step();
        }
        const std::size_t size = portion - state_.avail_out;
        produced_ += static_cast<std::int64_t>(size);
        if (!ended_ && produced_ > inflation_allowance && produced_ > max_inflation * consumed()) {
            end("refused: it inflates past the limit of 1 GiB and 500 times its size");
        }
        return size;
    }

    void start_member() {
        isal_inflate_init(&state_);
        state_.crc_flag = ISAL_GZIP;
    }

    void step() {
        if (state_.avail_in == 0) {
            state_.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
            state_.avail_in = static_cast<std::uint32_t>(
                slice_.file.read_at(read_, input_.data(), input_.size()));
            read_ += state_.avail_in;
        }
        const bool starved = state_.avail_in == 0;
        const int result = isal_inflate(&state_);
        if (result != ISAL_DECOMP_OK) {
            end(result == ISAL_INCORRECT_CHECKSUM
                    ? "the gzip checksum is wrong, so what was read from it may be too"
                    : "the gzip data is broken; the rest is lost");
        } else if (state_.block_state == ISAL_BLOCK_FINISH) {
            next_member();
        } else if (starved && state_.avail_out > 0) {
            end("the gzip data is cut off");
        }
    }

    void next_member() {
        read_ = static_cast<std::uint64_t>(consumed());
        state_.avail_in = 0;
        if (read_ >= static_cast<std::uint64_t>(slice_.opened.st_size)) {
            end(nullptr);
        } else if (!is_gzip(slice_.file, read_)) {
            end("bytes that are not gzip follow the gzip data");
        } else {
            const std::pair output(state_.next_out, state_.avail_out);
            start_member();
            std::tie(state_.next_out, state_.avail_out) = output;
        }
    }

    void end(const char* fault) {
        ended_ = true;
        fault_ = fault;
    }

    const Slice& slice_;
    inflate_state state_;
    std::array<char, 64 << 10> input_;
    std::array<char, portion> output_; // for callers that take less
    std::string_view waiting_;
    std::uint64_t read_ = 0;
    std::int64_t produced_ = 0;
    bool ended_ = false;
    const char* fault_ = nullptr;
};

Stream::Stream(msprof_source source, Trouble& trouble, std::size_t samples)
    : paths_(source.paths, source.path_count), trouble_(trouble), samples_(samples) {}

Stream::~Stream() = default;

void Stream::open(const char* path) {
    File file = File::open(path);
    const struct stat opened = file.status();
    slice_ = std::make_shared<Slice>(Slice{path, std::move(file), opened});
    inflater_ = is_gzip(slice_->file, 0) ? std::make_unique<Inflater>(*slice_) : nullptr;
}

void Stream::inflate(Piece& piece, char* into, std::size_t capacity) {
    const std::int64_t before = inflater_->consumed();
    piece.size = inflater_->inflate(into, capacity);
    piece.stored_size = static_cast<std::size_t>(inflater_->consumed() - before);
    piece.is_filled = true;
    piece.ends_slice = inflater_->has_ended();
    if (const char* fault = inflater_->fault()) {
        trouble_.lost({piece.path, offset_ + static_cast<std::int64_t>(piece.size), MSPROF_AT_BYTE},
                      fault);
        piece.ends_run = true;
    }
}

void Stream::locate(Piece& piece, std::size_t capacity) {
    const auto size = static_cast<std::size_t>(slice_->opened.st_size);
    auto offset = static_cast<std::size_t>(offset_);
    if (samples_ > 1 && offset > 0 && size > samples_ * capacity) {
        const std::size_t gap = (size - samples_ * capacity) / (samples_ - 1) + 1;
        offset = std::min(offset + gap, std::max(offset, size - capacity));
        piece.follows_gap = offset > static_cast<std::size_t>(offset_);
    }
    piece.offset = offset_ = static_cast<std::int64_t>(offset);
    piece.size = piece.stored_size = std::min(size - offset, capacity);
    piece.ends_slice = offset + piece.size == size;
}

Piece Stream::next(char* into, std::size_t capacity) {
    Piece piece{.path = paths_.front(), .offset = offset_};
    try {
        if (!slice_) {
            open(piece.path);
        }
        piece.slice = slice_;
        if (inflater_) {
            inflate(piece, into, capacity);
        } else {
            locate(piece, capacity);
        }
    } catch (const std::system_error& failure) {
        trouble_.lost({piece.path, null_int, MSPROF_AT_BYTE}, cause_of(failure));
        piece = {.path = piece.path, .is_filled = true, .ends_slice = true, .ends_run = true};
    }
    offset_ += static_cast<std::int64_t>(piece.size);
    if (piece.ends_slice) {
        paths_ = paths_.subspan(1);
        piece.ends_run |= paths_.empty();
        inflater_.reset();
        slice_.reset();
        offset_ = 0;
    }
    return piece;
}

void Stream::fill(Piece& piece, char* into) const {
    if (piece.is_filled) {
        return;
    }
    const std::size_t expected = std::exchange(piece.size, 0);
    try {
        piece.size =
            piece.slice->file.read_at(static_cast<std::uint64_t>(piece.offset), into, expected);
    } catch (const std::system_error& failure) {
        trouble_.lost({piece.path, piece.offset, MSPROF_AT_BYTE}, cause_of(failure));
    }
    piece.ends_run |= piece.size < expected;
}

void Stream::check_unchanged(const Piece& piece) const {
    if (!piece.slice) {
        return;
    }
    const struct stat& before = piece.slice->opened;
    const struct stat now = piece.slice->file.status();
    if (now.st_size != before.st_size || now.st_mtim.tv_sec != before.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != before.st_mtim.tv_nsec) {
        trouble_.lost({piece.path, null_int, MSPROF_AT_BYTE},
                      "the file changed while it was read; run again once it is complete");
    }
}

} // namespace host
