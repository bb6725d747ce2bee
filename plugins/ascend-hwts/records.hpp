// The records of the task log, in its binary and its text form.
#pragma once

#include <mindspore/records.hpp>
#include <mindspore/scanner.hpp>

namespace hwts {

inline constexpr mindspore::MarkedRecords log_records{{64}, "\xD3\x6B", 2};
inline constexpr std::uint32_t sequence_range = 16;

// Ticks are below this, which leaves the higher values free for marks.
inline constexpr std::uint64_t tick_limit = std::uint64_t{1} << 62;

// A record's type is a place in this list, or else it is damaged.
inline constexpr auto type_labels = std::to_array<std::string_view>(
    {"Start of task", "End of task", "Start of block", "End of block", "Block PMU"});

struct Record {
    static constexpr std::uint32_t start = 0;
    static constexpr std::uint32_t end = 1;
    static constexpr std::uint32_t counter = 4;
    static constexpr std::uint32_t damaged = 8; // not even the sequence number can be trusted

    std::uint64_t tick = 0;
    std::uint32_t stream = 0;
    std::uint32_t task = 0;
    // Wider than they need be: as bytes, they stalled the pairing loop when it spilled them.
    std::uint32_t type = damaged;
    std::uint32_t sequence = 0;
    std::uint16_t block = 0;
    std::uint8_t core = 0;
    bool overflowed = false;   // a counter has no value
    bool is_task_bare = false; // the text gave the task without its stream

    bool is_valid() const { return type < type_labels.size(); }
};

class BinaryRecords {
public:
    explicit BinaryRecords(const msprof::RecordBatch& batch)
        : data_(batch.bytes().data()), size_(batch.size()) {}

    std::size_t size() const { return size_; }

    [[gnu::always_inline]] Record operator[](std::size_t index) const {
        using msprof::load;
        const char* const bytes = data_ + index * log_records.size;
        __builtin_prefetch(data_ + std::min(index + 16, size_ - 1) * log_records.size);
        const std::uint32_t head = load<std::uint8_t>(bytes, 0);
        Record record{.tick = load<std::uint64_t>(bytes, 8),
                      .stream = load<std::uint32_t>(bytes, 16),
                      .task = load<std::uint16_t>(bytes, 6),
                      .type = head & 7,
                      .sequence = head >> 4,
                      .block = load<std::uint16_t>(bytes, 4),
                      .core = load<std::uint8_t>(bytes, 1),
                      .overflowed = (head & 8) != 0};
        if (!log_records.is_marked(bytes) ||
            (record.tick >= tick_limit && record.type != Record::counter)) [[unlikely]] {
            record.type = Record::damaged;
        } else if (record.type == Record::counter) [[unlikely]] {
            record.tick = load<std::uint64_t>(bytes, 24);
        }
        return record;
    }

private:
    const char* data_;
    std::size_t size_;
};

// "Start of task  0    0        0         517_2    15490184485134  517". A line that may be cut
// counts only if its key repeats the stream.
[[gnu::always_inline]] inline Record parse_record(std::string_view line, bool may_be_cut) {
    mindspore::Scanner scanner(line);
    Record record{.type = line.front() == 'E' ? Record::end : Record::start};
    const std::string_view label = type_labels[record.type];
    const std::size_t tail = label.size() - 8;
    // Starts and ends alternate unpredictably, so their labels are compared with no branch on
    // which.
    if (std::memcmp(line.data(), label.data(), 8) == 0 &&
        std::memcmp(line.data() + tail, label.data() + tail, 8) == 0) [[likely]] {
        scanner = mindspore::Scanner(line.substr(label.size()));
    } else {
        for (record.type = 0; record.is_valid() && !scanner.take(type_labels[record.type]);) {
            ++record.type;
        }
    }
    const char* const text = line.data();
    record.sequence =
        static_cast<std::uint32_t>(scanner.pad_to(text + 14).number(sequence_range - 1));
    record.core = static_cast<std::uint8_t>(scanner.pad_to(text + 19).number(UINT8_MAX));
    record.block = static_cast<std::uint16_t>(scanner.pad_to(text + 28).number(UINT16_MAX));
    const auto first = static_cast<std::uint32_t>(scanner.pad_to(text + 38).number(UINT32_MAX));
    record.is_task_bare = !scanner.take("_");
    record.task =
        record.is_task_bare ? first : static_cast<std::uint32_t>(scanner.number(UINT32_MAX));
    record.overflowed = record.type == Record::counter && scanner.blanks().take("None");
    record.tick = record.overflowed ? 0 : scanner.pad_to(text + 47).number(tick_limit - 1);
    record.stream = static_cast<std::uint32_t>(scanner.pad_to(text + 63).number(UINT32_MAX));
    const bool is_whole =
        scanner.finished() && (record.is_task_bare ? !may_be_cut : first == record.stream);
    return is_whole && record.is_valid() ? record : Record();
}

} // namespace hwts
