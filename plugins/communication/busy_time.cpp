#include "busy_time.hpp"

namespace communication {
namespace {

using analysis::Interval;

constexpr std::uint8_t continues = 0x80;
constexpr std::size_t most_bytes = 9; // of a distance

std::uint8_t* put_distance(std::int64_t distance, std::uint8_t* out) {
    for (; distance >= continues; distance >>= 7) {
        *out++ = static_cast<std::uint8_t>(distance | continues);
    }
    *out++ = static_cast<std::uint8_t>(distance);
    return out;
}

std::int64_t take_distance(const std::uint8_t* bytes, std::size_t& at) {
    std::int64_t distance = 0;
    for (int shift = 0;; shift += 7) {
        const std::uint8_t byte = bytes[at++];
        distance |= std::int64_t{byte & (continues - 1)} << shift;
        if (byte < continues) {
            return distance;
        }
    }
}

constexpr auto starts_later = [](const auto& a, const auto& b) {
    return a.first.start > b.first.start;
};

} // namespace

bool BusyTime::Run::advance() {
    if (read == rest.size()) {
        return false;
    }
    first.start = first.end + take_distance(rest.data(), read);
    first.end = first.start + take_distance(rest.data(), read);
    return true;
}

void BusyTime::pack() {
    const analysis::Disjoint merged = recent_.merged();
    if (merged.empty()) {
        return;
    }
    const auto bytes =
        std::make_unique_for_overwrite<std::uint8_t[]>(2 * most_bytes * merged.size());
    std::uint8_t* end = bytes.get();
    for (std::size_t index = 1; index < merged.size(); ++index) {
        end = put_distance(merged[index].start - merged[index - 1].end, end);
        end = put_distance(merged[index].length(), end);
    }
    runs_.push_back({merged.front(), {bytes.get(), end}});
    last_end_ = std::max(last_end_, merged.back().end);
    recent_.clear();
}

std::optional<Interval> BusyTime::finish() {
    pack();
    std::ranges::make_heap(runs_, starts_later);
    return runs_.empty() ? std::nullopt
                         : std::optional(Interval{runs_.front().first.start, last_end_});
}

std::int64_t BusyTime::within(Interval window) {
    std::int64_t busy = 0;
    while (!runs_.empty() && runs_.front().first.start < window.end) {
        // The earliest run leads until one of its two children in the heap starts sooner.
        std::int64_t lead_until = window.end - 1;
        for (std::size_t child = 1; child < std::min<std::size_t>(runs_.size(), 3); ++child) {
            lead_until = std::min(lead_until, runs_[child].first.start);
        }
        Run& run = runs_.front();
        bool goes_on = true;
        while (goes_on && run.first.start <= lead_until) {
            const Interval part = run.first.within(window);
            busy += part.length();
            window.start = part.end;
            if (run.first.end > window.end) {
                return busy; // the next window takes the rest of it
            }
            goes_on = run.advance();
        }
        std::ranges::pop_heap(runs_, starts_later);
        if (goes_on) {
            std::ranges::push_heap(runs_, starts_later);
        } else {
            runs_.pop_back();
        }
    }
    return busy;
}

} // namespace communication
