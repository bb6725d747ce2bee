#include "trace/tracks.hpp"

#include "base/names.hpp"

#include <fmt/core.h>

namespace host {

std::int64_t Tracks::place(const PackedSpan& span) {
    const bool nests = span.kind == msprof::kind::host;
    const auto [place, is_new] =
        places_.try_emplace(2 * index_of(span.lane) + (nests ? 1 : 0), lanes_.size());
    Lane& lane = is_new ? lanes_.emplace_back(Lane{span.lane, span.kind, {next_id_++}})
                        : lanes_[place->second];
    const std::int64_t end = span.start + span.duration;
    while (!lane.open.empty() && lane.open.back() <= span.start) {
        lane.open.pop_back();
    }
    if (lane.open.empty() || (nests && end <= lane.open.back())) {
        lane.open.push_back(end);
        return lane.ids.front();
    }
    for (; !lane.busy.empty() && lane.busy.top().first <= span.start; lane.busy.pop()) {
        lane.free.push(lane.busy.top().second);
    }
    if (lane.free.empty()) {
        lane.free.push(lane.ids.size());
        lane.ids.push_back(next_id_++);
    }
    const std::size_t track = lane.free.top();
    lane.free.pop();
    lane.busy.emplace(end, track);
    return lane.ids[track];
}

std::vector<Tracks::Track> Tracks::in_display_order(const StringPool& strings) const {
    struct Named {
        int group;
        std::string name;
        const Lane* lane;
    };
    std::vector<Named> lanes;
    for (const Lane& lane : lanes_) {
        const bool is_host = lane.kind == msprof::kind::host;
        const std::string_view unnamed = is_host ? "host" : "device";
        lanes.push_back({strings[lane.kind] == "step" ? 0 : 2 - int{is_host},
                         std::string(lane.name == Text::null ? unnamed : strings[lane.name]),
                         &lane});
    }
    std::ranges::stable_sort(lanes, [](const Named& a, const Named& b) {
        return a.group != b.group ? a.group < b.group : natural_less(a.name, b.name);
    });
    std::vector<Track> tracks;
    for (const Named& named : lanes) {
        for (std::size_t i = 0; i < named.lane->ids.size(); ++i) {
            tracks.push_back({named.lane->ids[i],
                              i == 0 ? named.name : fmt::format("{} ({})", named.name, i + 1)});
        }
    }
    return tracks;
}

} // namespace host
