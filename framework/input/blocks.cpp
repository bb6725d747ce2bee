#include "input/blocks.hpp"

#include "base/threads.hpp"

#include <msprof/decimal.hpp>

#include <algorithm>
#include <cstring>

namespace host {
namespace {

class Pipeline {
public:
    Pipeline(const ReadEnvironment& environment, msprof_source source, Format& format,
             Trouble& trouble, msprof_sink sink)
        : environment_(environment), stream_(source, trouble, environment.samples), format_(format),
          trouble_(trouble), sink_(sink), slots_(slot_count()) {}

    msprof_status run() {
        const std::vector<Stage> stages{{false, [this](std::uint32_t slot) { fill(slot); }},
                                        {true, [this](std::uint32_t slot) { cut(slot); }},
                                        {false, [this](std::uint32_t slot) { parse(slot); }},
                                        {true, [this](std::uint32_t slot) { commit(slot); }}};
        // The first block goes through by itself: most files have no second, and need no threads.
        if (start(0)) {
            for (const Stage& stage : stages) {
                stage.process(0);
            }
            if (!stream_.has_ended()) {
                run_pipeline([this](std::uint32_t slot) { return start(slot); }, stages);
            }
        }
        return failed_ ? MSPROF_FAILED : trouble_.status();
    }

private:
    // Room before a piece for the unfinished item that the piece before left over.
    static constexpr std::size_t headroom = 32 << 10;

    // The kernel copies up to four times as fast into memory that is aligned like its own pages.
    static constexpr std::size_t page = 4096;

    struct alignas(64) Slot {
        std::unique_ptr<char[]> buffer;
        std::string long_item; // takes the place of `buffer` when the headroom is too small
        Piece piece;
        Block block;
        const void* batch = nullptr;

        char* data() const {
            return buffer.get() + headroom + page -
                   reinterpret_cast<std::uintptr_t>(buffer.get()) % page;
        }
    };

    bool start(std::uint32_t index) {
        if (stopped_ || failed_ || stream_.has_ended()) {
            return false;
        }
        Slot& slot = slots_[index];
        if (!slot.buffer) {
            slot.buffer = std::make_unique_for_overwrite<char[]>(
                page + headroom + environment_.block_size + Block::padding);
        }
        slot.piece = stream_.next(slot.data(), environment_.block_size);
        return true;
    }

    void fill(std::uint32_t index) {
        Slot& slot = slots_[index];
        stream_.fill(slot.piece, slot.data());
        std::memset(slot.data() + slot.piece.size, 0, Block::padding);
    }

    void cut(std::uint32_t index) {
        Slot& slot = slots_[index];
        Block& block = slot.block;
        if (slot.piece.follows_gap) {
            carry_.clear();
        }
        block = {.path = slot.piece.path,
                 .offset = slot.piece.offset - static_cast<std::int64_t>(carry_.size()),
                 .carried = carry_.size(),
                 .begins_slice = slot.piece.offset == 0,
                 .follows_gap = slot.piece.follows_gap,
                 .ends_run = slot.piece.ends_run};
        if (stopped_) {
            return;
        }
        const std::size_t size = carry_.size() + slot.piece.size;
        const bool is_long = carry_.size() > headroom;
        if (is_long) {
            carry_.append(slot.data(), slot.piece.size + Block::padding);
            block.bytes = {carry_.data(), size};
        } else {
            std::ranges::copy(carry_, slot.data() - carry_.size());
            block.bytes = {slot.data() - carry_.size(), size};
        }
        std::size_t taken = format_.cut(index, block);
        if (taken == Format::stop) {
            stopped_ = true;
            taken = 0;
        } else if (size - taken > Format::max_item_bytes) {
            trouble_.lost(block.at(taken), "refused: a line or header is past the limit of 64 MiB");
            stopped_ = true;
        }
        if (is_long && taken == 0) {
            carry_.resize(size);
        } else {
            if (is_long) {
                slot.long_item.swap(carry_);
            }
            carry_.assign(block.bytes.substr(taken));
        }
        carry_.resize(block.ends_run ? 0 : carry_.size());
        block.bytes = block.bytes.substr(0, taken);
    }

    void call(decltype(msprof_sink::parse) step, std::uint32_t index) {
        const void* batch = slots_[index].batch;
        if (step != nullptr && batch != nullptr && !failed_ &&
            step(sink_.user, index, batch) == MSPROF_FAILED) {
            failed_ = true;
        }
    }

    void parse(std::uint32_t index) {
        Slot& slot = slots_[index];
        slot.batch =
            slot.block.bytes.empty() || failed_ ? nullptr : format_.prepare(index, slot.block);
        call(sink_.parse, index);
    }

    void commit(std::uint32_t index) {
        Slot& slot = slots_[index];
        call(sink_.commit, index);
        if (slot.piece.ends_slice) {
            stream_.check_unchanged(slot.piece);
        }
        slot.piece.slice.reset();
        if (environment_.bytes_read != nullptr) {
            *environment_.bytes_read += slot.piece.stored_size;
        }
    }

    const ReadEnvironment& environment_;
    Stream stream_;
    Format& format_;
    Trouble& trouble_;
    msprof_sink sink_;
    std::vector<Slot> slots_;
    std::string carry_;
    std::atomic<bool> stopped_ = false;
    std::atomic<bool> failed_ = false;
};

} // namespace

std::size_t ReadEnvironment::default_block_size() {
    const char* chosen = std::getenv("MSPROF_BLOCK_BYTES");
    const Int size = msprof::parse_integer(chosen != nullptr ? chosen : "");
    return static_cast<std::size_t>(
        std::clamp<std::int64_t>(size.value_or(256 << 10), 1, 16 << 20));
}

msprof_status read_blocks(const ReadEnvironment& environment, msprof_source source, Format& format,
                          Trouble& trouble, msprof_sink sink) {
    return Pipeline(environment, source, format, trouble, sink).run();
}

} // namespace host
