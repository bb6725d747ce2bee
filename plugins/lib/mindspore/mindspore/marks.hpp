// The marks that the device's task scheduler writes into ts_track.data.
#pragma once

#include <mindspore/records.hpp>

namespace mindspore {

inline const Patterns track_files{"ts_track.data.#*.slice_#"};
inline constexpr MarkedRecords track_records{{40}, {"\x28\0", 2}, 2}; // each states its size

struct TrackMark {
    static constexpr std::uint16_t model_start = 0;
    static constexpr std::uint16_t model_end = 1;

    std::uint64_t tick;
    std::uint64_t model;
    std::uint16_t stream;
    std::uint16_t task;
    std::uint16_t tag;
};

// Empty for the file's other kinds of record.
inline std::optional<TrackMark> decode_track_mark(const char* record) {
    using msprof::load;
    if (!track_records.is_marked(record) || record[1] != 10) {
        return std::nullopt;
    }
    return TrackMark{load<std::uint64_t>(record, 8), load<std::uint64_t>(record, 24),
                     load<std::uint16_t>(record, 32), load<std::uint16_t>(record, 34),
                     load<std::uint16_t>(record, 36)};
}

} // namespace mindspore
