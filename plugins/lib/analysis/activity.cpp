#include <analysis/activity.hpp>

namespace analysis {
namespace {

constexpr std::array parts{&Division::total, &Division::compute, &Division::communication,
                           &Division::exposed_communication, &Division::exposed_copy};

} // namespace

Division& Division::operator+=(const Division& other) {
    for (const auto part : parts) {
        this->*part += other.*part;
    }
    return *this;
}

Division& Division::operator-=(const Division& other) {
    for (const auto part : parts) {
        this->*part -= other.*part;
    }
    return *this;
}

Activity Activity::join(std::span<Activity* const> pieces) {
    Activity all;
    for (std::size_t kind = 0; kind < all.sets_.size(); ++kind) {
        std::vector<IntervalSet*> sets;
        for (Activity* piece : pieces) {
            sets.push_back(&piece->sets_[kind]);
        }
        all.sets_[kind] = IntervalSet::join(sets);
    }
    return all;
}

void Activity::include(Activity& other, Interval window) {
    for (std::size_t kind = 0; kind < sets_.size(); ++kind) {
        for (const Interval& interval : touching(other.sets_[kind].merged(), window)) {
            sets_[kind].add(interval);
        }
    }
}

std::optional<Interval> Activity::extent(Interval window) {
    std::optional<Interval> result;
    for (IntervalSet& set : sets_) {
        const Disjoint inside = touching(set.merged(), window);
        if (!inside.empty()) {
            const Interval own = inside.front().hull(inside.back()).within(window);
            result = own.hull(result.value_or(own));
        }
    }
    return result;
}

Division Activity::divide(Interval window) {
    const Sweep compute(touching(merged(msprof::kind::compute), window));
    Sweep communication(touching(merged(msprof::kind::communication), window));
    Sweep copy(touching(merged(msprof::kind::copy), window));

    Division result{.total = window.length(), .compute = Sweep(compute).covered(window)};
    Sweep(communication).each_covered(window, [&, hiding = compute](Interval part) mutable {
        result.communication += part.length();
        result.exposed_communication += part.length() - hiding.covered(part);
    });
    copy.each_covered(window, [&, hiding = compute](Interval part) mutable {
        communication.each_gap(part, [&](Interval quiet) {
            result.exposed_copy += quiet.length() - hiding.covered(quiet);
        });
    });
    return result;
}

std::vector<Division> Activity::divide(std::span<const Interval> windows) {
    std::vector<std::int64_t> edges;
    IntervalSet asked;
    for (const Interval& window : windows) {
        edges.insert(edges.end(), {window.start, window.end});
        asked.add(window);
    }
    std::sort(edges.begin(), edges.end());
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());

    Sweep in_some_window(asked.merged());
    std::vector<Division> up_to(edges.size());
    for (std::size_t edge = 1; edge < edges.size(); ++edge) {
        const Interval piece{edges[edge - 1], edges[edge]};
        up_to[edge] = in_some_window.covered(piece) > 0 ? divide(piece) : Division();
        up_to[edge] += up_to[edge - 1];
    }
    const auto at = [&](std::int64_t time) {
        return up_to[std::lower_bound(edges.begin(), edges.end(), time) - edges.begin()];
    };
    std::vector<Division> result;
    result.reserve(windows.size());
    for (const Interval& window : windows) {
        result.push_back(at(window.end) -= at(window.start));
    }
    return result;
}

} // namespace analysis
