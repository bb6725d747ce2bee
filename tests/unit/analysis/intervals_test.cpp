// Compares the interval arithmetic with a version that marks every nanosecond.
#include "busy_time.hpp"

#include <analysis/activity.hpp>

#include <doctest/doctest.h>

#include <bitset>
#include <random>

namespace {

using analysis::Activity;
using analysis::Division;
using analysis::Interval;

constexpr std::int64_t horizon = 400;
constexpr unsigned seeds = 400;
using Marks = std::bitset<2 * horizon>;

Marks marks_of(const std::vector<Interval>& intervals) {
    Marks marks;
    for (const Interval& interval : intervals) {
        for (std::int64_t time = interval.start; time < interval.end; ++time) {
            marks.set(time);
        }
    }
    return marks;
}

std::int64_t length(const Marks& marks) { return static_cast<std::int64_t>(marks.count()); }

// Sparse or dense, some of length 0, and in order of start, of end or of nothing.
std::vector<Interval> random_intervals(std::mt19937& random) {
    const auto below = [&](std::int64_t limit) { return std::int64_t(random() % limit); };
    const std::int64_t longest = std::array{2, 8, 40, 300}[below(4)];
    std::vector<Interval> intervals(below(40));
    for (Interval& interval : intervals) {
        interval = Interval::of(below(horizon), below(longest));
    }
    if (const auto order = below(3); order < 2) {
        std::ranges::sort(intervals, {}, order == 0 ? &Interval::start : &Interval::end);
    }
    return intervals;
}

} // namespace

TEST_CASE("a set holds the union of its intervals, in any order") {
    for (unsigned seed = 0; seed < seeds; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const auto intervals = random_intervals(random);
        analysis::IntervalSet set;
        for (const Interval& interval : intervals) {
            set.add(interval);
        }
        const analysis::Disjoint merged = set.merged();
        CHECK((marks_of({merged.begin(), merged.end()}) ^ marks_of(intervals)).none());
        CHECK(std::ranges::adjacent_find(
                  merged, [](Interval a, Interval b) { return a.end >= b.start; }) == merged.end());
    }
}

TEST_CASE("adding never understates the gap that will precede an interval") {
    for (unsigned seed = 0; seed < seeds; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        analysis::IntervalSet set;
        std::vector<std::pair<std::int64_t, std::int64_t>> promises;
        for (const Interval& interval : random_intervals(random)) {
            promises.emplace_back(interval.start, set.add(interval));
        }
        const analysis::Disjoint merged = set.merged();
        for (const auto& [start, promised] : promises) {
            const auto opened = std::ranges::find(merged, start, &Interval::start);
            if (opened != merged.end() && opened != merged.begin()) {
                CHECK(promised >= start - std::prev(opened)->end);
            }
        }
    }
}

TEST_CASE("overlapping windows divide as they do when every nanosecond is counted") {
    for (unsigned seed = 0; seed < seeds; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        std::array<Activity, 2> halves;
        std::vector<Marks> marks;
        for (const auto kind :
             {msprof::kind::compute, msprof::kind::communication, msprof::kind::copy}) {
            const auto intervals = random_intervals(random);
            marks.push_back(marks_of(intervals));
            for (const Interval& interval : intervals) {
                halves[random() % 2].add(kind, interval);
            }
        }
        Activity all = Activity::join(std::array{&halves.front(), &halves.back()});
        const auto windows = random_intervals(random);
        const auto divided = all.divide(windows);
        for (std::size_t index = 0; index < windows.size(); ++index) {
            const Marks window = marks_of({windows[index]});
            const Division expected{.total = length(window),
                                    .compute = length(window & marks[0]),
                                    .communication = length(window & marks[1]),
                                    .exposed_communication = length(window & marks[1] & ~marks[0]),
                                    .exposed_copy =
                                        length(window & marks[2] & ~marks[1] & ~marks[0])};
            CHECK(divided[index] == expected);
            CHECK(all.divide(windows[index]) == expected);
            CHECK(expected.idle() == length(window & ~(marks[0] | marks[1] | marks[2])));
        }
    }
}

TEST_CASE("the length between the most extreme times fits an integer") {
    const Interval first = Interval::of(INT64_MIN, INT64_MIN);
    const Interval last = Interval::of(INT64_MAX, INT64_MAX);
    CHECK(first.length() == 0);
    CHECK(first.hull(last).length() > last.end);
}

TEST_CASE("packed intervals cover what a plain set of them does, in any order") {
    for (const std::int64_t disorder : {1, 100'000, 100'000'000}) {
        std::mt19937 random(1);
        const auto below = [&](std::int64_t limit) { return std::int64_t(random() % limit); };
        analysis::IntervalSet plain;
        communication::BusyTime packed;
        for (std::int64_t index = 0; index < 100'000; ++index) {
            const auto interval = Interval::of(index * 1000 - below(disorder),
                                               below(index % 20'000 == 0 ? 5'000'000 : 1500));
            plain.add(interval);
            packed.add(interval);
        }
        const analysis::Disjoint merged = plain.merged();
        CHECK(packed.finish() == merged.front().hull(merged.back()));
        analysis::Sweep sweep(merged);
        for (Interval window{-disorder, -disorder}; window.end < merged.back().end;) {
            window = Interval::of(window.end + below(2) * 700, below(200'000));
            REQUIRE(packed.within(window) == sweep.covered(window));
        }
    }
}
