#include "merge/partial.hpp"

#include "base/threads.hpp"
#include "merge/rows_codec.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <isa-l/crc.h>

#include <algorithm>
#include <utility>

namespace host {
namespace {

struct FileHeader {
    std::array<char, 8> magic{'M', 'S', 'P', 'R', 'O', 'F', 'P', 'T'};
    std::uint32_t format = partial_format;
};

struct FrameHeader {
    std::uint64_t size;
    std::uint32_t checksum;
    FrameKind kind;
    std::uint8_t plugin_size;
    std::uint16_t name_size;
};
static_assert(sizeof(FileHeader) == 12 && sizeof(FrameHeader) == 16);

template <class T> std::string_view bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::uint32_t checksum_of(FrameKind kind, std::string_view plugin, std::string_view name,
                          std::string_view payload) {
    std::uint32_t sum = 0;
    for (const std::string_view part : {bytes_of(kind), plugin, name, payload}) {
        sum =
            crc32_gzip_refl(sum, reinterpret_cast<const unsigned char*>(part.data()), part.size());
    }
    return sum;
}

} // namespace

Region::Region(std::shared_ptr<const File> scratch, std::uint64_t first, std::uint64_t last)
    : begin(first), end(last), scratch_(std::move(scratch)) {}

Region::Region(std::string path) : end(File::open(path).size()), path_(std::move(path)) {}

Region::~Region() {
    constexpr std::uint64_t worth_releasing = 1 << 20;
    if (scratch_ && scratch_.use_count() > 1 && end - begin > worth_releasing) {
        ::fallocate(scratch_->descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                    static_cast<off_t>(begin), static_cast<off_t>(end - begin));
    }
}

std::shared_ptr<const File> Region::open() const {
    return scratch_ ? scratch_ : std::make_shared<const File>(File::open(path_));
}

void Frame::read(std::string& bytes) const {
    bytes.resize(size);
    if (region->open()->read_at(offset, bytes.data(), size) != size ||
        checksum_of(kind, plugin, name, bytes) != checksum) {
        throw std::runtime_error("a partial result is damaged: its checksum is wrong");
    }
}

std::string Frame::payload() const {
    std::string bytes;
    read(bytes);
    return bytes;
}

Table Frame::rows(StringPool& strings) const { return decode_rows(payload(), strings); }

Partial Partial::scan(const std::shared_ptr<const Region>& region) {
    const auto file = region->open();
    std::uint64_t at = region->begin;
    const auto skip = [&](std::uint64_t size) {
        if (size > region->end - at) {
            throw std::runtime_error("the partial result is cut off");
        }
        return std::exchange(at, at + size);
    };
    const auto take = [&](void* into, std::size_t size) {
        file->read_at(skip(size), static_cast<char*>(into), size);
    };
    FileHeader header{.magic = {}};
    take(&header, sizeof header);
    if (header.magic != FileHeader().magic || header.format == 0) {
        throw std::runtime_error("this is not a partial result");
    }
    if (header.format > partial_format) {
        throw NewerFormat(fmt::format(
            "a partial result of format {} needs a newer msprof-host; this one reads format {}",
            header.format, partial_format));
    }
    for (Partial partial;;) {
        FrameHeader frame{};
        take(&frame, sizeof frame);
        if (frame.kind == FrameKind::end && frame.checksum == checksum_of(frame.kind, "", "", "")) {
            return partial;
        }
        if (frame.kind < FrameKind::rows || frame.kind >= FrameKind::end) {
            throw std::runtime_error("the partial result is damaged");
        }
        std::string names(std::size_t{frame.plugin_size} + frame.name_size, '\0');
        take(names.data(), names.size());
        partial.frames.push_back({frame.kind, names.substr(0, frame.plugin_size),
                                  names.substr(frame.plugin_size), region, skip(frame.size),
                                  frame.size, frame.checksum});
    }
}

void Partial::add(Partial other) { std::ranges::move(other.frames, std::back_inserter(frames)); }

const Frame* Partial::find(FrameKind kind, std::string_view plugin, std::string_view name) const {
    const auto found = std::ranges::find_if(frames, [&](const Frame& frame) {
        return frame.kind == kind && frame.plugin == plugin && frame.name == name;
    });
    return found == frames.end() ? nullptr : &*found;
}

Table Partial::rows(std::string_view plugin, std::string_view table, StringPool& strings) const {
    std::vector<const Frame*> wanted;
    std::uint64_t bytes = 0;
    for (const Frame& frame : frames) {
        if (frame.kind == FrameKind::rows && frame.plugin == plugin && frame.name == table) {
            wanted.push_back(&frame);
            bytes += frame.size;
        }
    }
    Table all;
    std::vector<Table> decoded(slot_count());
    for_each_in_order(
        wanted.size(),
        [&](std::size_t index, std::uint32_t slot) {
            decoded[slot] = wanted[index]->rows(strings);
        },
        [&](std::size_t index, std::uint32_t slot) {
            all.append(std::move(decoded[slot]));
            if (index == 0 && wanted.size() > 1) { // the other frames are likely to be similar
                const std::uint64_t row_bytes =
                    wanted[0]->size / std::max<std::size_t>(all.size(), 1);
                all.reserve(bytes / row_bytes * 5 / 4);
            }
        });
    return all;
}

PartialWriter::PartialWriter(const File& file) : file_(file) {
    file_.append(bytes_of(FileHeader()));
}

void PartialWriter::write(FrameKind kind, std::string_view plugin, std::string_view name,
                          std::string_view payload) {
    const FrameHeader header{payload.size(), checksum_of(kind, plugin, name, payload), kind,
                             static_cast<std::uint8_t>(plugin.size()),
                             static_cast<std::uint16_t>(name.size())};
    constexpr std::size_t worth_a_copy = 16 << 10; // to save a system call
    const std::string_view copied =
        payload.substr(0, payload.size() <= worth_a_copy ? payload.size() : 0);
    std::string head(bytes_of(header));
    head.append(plugin).append(name).append(copied);
    const std::lock_guard lock(mutex_);
    file_.append(head);
    file_.append(payload.substr(copied.size()));
}

void PartialWriter::write_rows(std::string_view plugin, std::string_view table, const View& rows,
                               const StringPool& strings, std::size_t frame_rows) {
    const std::size_t count = rows.size > 0 ? std::max<std::size_t>(rows.size / frame_rows, 1) : 0;
    std::vector<std::string> encoded(slot_count());
    for_each_in_order(
        count,
        [&](std::size_t index, std::uint32_t slot) {
            const std::size_t first = index * frame_rows;
            encoded[slot] = encode_rows(
                rows.part(first, index + 1 < count ? frame_rows : rows.size - first), strings);
        },
        [&](std::size_t /*index*/, std::uint32_t slot) {
            write(FrameKind::rows, plugin, table, encoded[slot]);
        });
}

} // namespace host
