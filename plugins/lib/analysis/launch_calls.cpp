#include <analysis/launch_calls.hpp>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <tuple>

namespace analysis {

void LaunchCalls::index(const msprof::Context& context) {
    const auto innermost_first = [&](const HostSpan& span) {
        return std::tuple(-span.time.start, span.time.end, context.text(span.name),
                          context.text(span.lane));
    };
    boost::sort::pdqsort(calls_.begin(), calls_.end(), [&](const Call& a, const Call& b) {
        return a.correlation != b.correlation ? a.correlation < b.correlation
                                              : innermost_first(a.span) < innermost_first(b.span);
    });
    calls_.erase_from(std::ranges::unique(calls_, {}, &Call::correlation).begin());
}

const HostSpan* LaunchCalls::find(std::int64_t correlation) {
    constexpr std::size_t near = 8;
    std::span<const Call> calls(calls_);
    if (last_found_ + near < calls.size() && calls[last_found_].correlation <= correlation &&
        correlation < calls[last_found_ + near].correlation) {
        calls = calls.subspan(last_found_, near);
    }
    const auto found = std::ranges::lower_bound(calls, correlation, {}, &Call::correlation);
    if (found == calls.end() || found->correlation != correlation) {
        return nullptr;
    }
    last_found_ = static_cast<std::size_t>(&*found - calls_.begin());
    return &found->span;
}

} // namespace analysis
