// Partial results: the one format in which workers, isolated plugins and shards hand over their
// work.
//
//   "MSPROFPT", u32 format version
//   frames: u64 payload size, u32 CRC-32 of all that follows it, u8 kind, u8 plugin size,
//           u16 name size, plugin, name, payload
//
// A partial result is complete only if its last frame is `end`. Numbers are little-endian.
#pragma once

#include "base/file.hpp"
#include "tables/table.hpp"

#include <functional>
#include <memory>
#include <mutex>

namespace host {

inline constexpr std::uint32_t partial_format = 1;

// A frame has its own copy of the names it uses. A summary's names differ from row to row, so its
// frames can be small enough to stay in cache; detail rows repeat theirs.
inline constexpr std::size_t summary_frame_rows = 1 << 12;
inline constexpr std::size_t detail_frame_rows = 1 << 16;

enum class FrameKind : std::uint8_t {
    rows = 1,     // name: a table
    file = 2,     // name: FORMAT/FILE of an export; the payloads of one name add up to the file
    document = 3, // name: what the text is
    end = 4
};

// The bytes of one partial result.
class Region {
public:
    // Part of a scratch file, whose space is released with this object.
    Region(std::shared_ptr<const File> scratch, std::uint64_t begin, std::uint64_t end);
    // A stored file, opened for each read so that thousands need no descriptors.
    explicit Region(std::string path);
    Region(const Region&) = delete;
    ~Region();

    std::shared_ptr<const File> open() const;

    std::uint64_t begin = 0;
    std::uint64_t end = 0;

private:
    std::shared_ptr<const File> scratch_;
    std::string path_;
};

struct Frame {
    FrameKind kind;
    std::string plugin;
    std::string name;
    std::shared_ptr<const Region> region;
    std::uint64_t offset; // of the payload
    std::uint64_t size;
    std::uint32_t checksum;

    // All throw if the bytes are damaged. Safe on several threads.
    void read(std::string& bytes) const; // the payload, into a buffer that is used again
    std::string payload() const;
    Table rows(StringPool& strings) const;
};

struct NewerFormat : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Partial {
    std::vector<Frame> frames;

    // Throws unless the region holds a complete partial result of a format that this host knows.
    static Partial scan(const std::shared_ptr<const Region>& region);

    void add(Partial other);
    const Frame* find(FrameKind kind, std::string_view plugin, std::string_view name) const;
    // All rows that a plugin gave for a table.
    Table rows(std::string_view plugin, std::string_view table, StringPool& strings) const;
};

// Safe on several threads.
class PartialWriter {
public:
    explicit PartialWriter(const File& file);

    void write(FrameKind kind, std::string_view plugin, std::string_view name,
               std::string_view payload);
    // In frames of `frame_rows` or somewhat more, which are encoded and decoded in parallel.
    void write_rows(std::string_view plugin, std::string_view table, const View& rows,
                    const StringPool& strings, std::size_t frame_rows = summary_frame_rows);
    void finish() { write(FrameKind::end, "", "", ""); }

private:
    const File& file_;
    std::mutex mutex_;
};

} // namespace host
