// Gives each span a track on which it overlaps no other, except that host calls nest. Viewers drop
// or misdraw anything else.
#pragma once

#include "trace/sorted_spans.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <queue>

namespace host {

// For one capture, whose spans must come in the order of SortedSpans.
class Tracks {
public:
    struct Track {
        std::int64_t id;
        std::string name;
    };

    explicit Tracks(std::int64_t first_id) : next_id_(first_id) {}

    std::int64_t place(const PackedSpan& span);
    std::int64_t next_id() const { return next_id_; }

    // Steps, then the host, then the device.
    std::vector<Track> in_display_order(const StringPool& strings) const;

private:
    template <class T> using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

    struct Lane {
        Text name;
        Text kind;                           // of its first span
        std::vector<std::int64_t> ids = {};  // of its tracks
        std::vector<std::int64_t> open = {}; // the ends of the spans that are open on the first
        MinHeap<std::pair<std::int64_t, std::size_t>> busy = {}; // the others, by their span's end
        MinHeap<std::size_t> free = {};
    };

    boost::unordered_flat_map<std::uint64_t, std::size_t> places_;
    std::vector<Lane> lanes_;
    std::int64_t next_id_;
};

} // namespace host
