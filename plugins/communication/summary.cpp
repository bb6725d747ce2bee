#include "summary.hpp"

#include <bit>
#include <map>

namespace communication {
namespace {

using namespace msprof;

// How many times each byte of the buffer crosses a rank's link, as nccl-tests defines it.
Float bus_factor(std::string_view type, std::int64_t group_size) {
    if (type == "send" || type == "receive" || type == "broadcast" || type == "reduce") {
        return 1.0;
    }
    const bool once = type == "all_gather" || type == "reduce_scatter" || type == "all_to_all";
    if (group_size < 2 || (!once && type != "all_reduce")) {
        return std::nullopt;
    }
    return (once ? 1 : 2) * analysis::ratio(group_size - 1, group_size);
}

struct Totals {
    std::int64_t count = 0;
    std::int64_t total_ns = 0;
    std::int64_t min_ns = analysis::largest_figure;
    std::int64_t max_ns = 0;
    double bytes = 0;
    double peak_bytes_per_ns = 0;

    void add(const Operation& operation) {
        const std::int64_t duration = operation.time.length();
        ++count;
        analysis::accumulate(total_ns, duration);
        min_ns = std::min(min_ns, duration);
        max_ns = std::max(max_ns, duration);
        bytes += static_cast<double>(operation.size);
        peak_bytes_per_ns = std::max(peak_bytes_per_ns, analysis::ratio(operation.size, duration));
    }
};

// By type, size and group size.
using Classes = std::map<std::tuple<Text, std::int64_t, std::int64_t>, Totals>;

// Sizes that depend on the data would give a row each, so many of them are pooled by powers of two.
Classes classify(const std::vector<Operation>& operations, bool pooled = false) {
    constexpr std::size_t most_rows = 256;
    Classes classes;
    for (const Operation& operation : operations) {
        std::int64_t size = operation.size;
        if (pooled && size != unknown) {
            size = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(size)));
        }
        classes[{operation.type, size, operation.group_size}].add(operation);
        if (!pooled && classes.size() > most_rows) {
            return classify(operations, true);
        }
    }
    return classes;
}

} // namespace

void add_summary(Capture& capture, const std::vector<Operation>& operations) {
    for (const auto& [key, totals] : classify(operations)) {
        const auto& [type, size, group_size] = key;
        Int mean_size;
        Float algorithm;
        Float bus;
        Float peak;
        if (size != unknown) {
            mean_size = std::llround(totals.bytes / static_cast<double>(totals.count));
        }
        if (size != unknown && totals.total_ns > 0) {
            algorithm = totals.bytes * 1e9 / static_cast<double>(totals.total_ns);
            if (const Float factor = bus_factor(capture.text(type), group_size)) {
                bus = *algorithm * *factor;
                peak = totals.peak_bytes_per_ns * 1e9 * *factor;
            }
        }
        capture.rows(summary).add(type, mean_size, group_size, totals.count, totals.total_ns,
                                  (totals.total_ns + totals.count / 2) / totals.count,
                                  totals.min_ns, totals.max_ns, algorithm, bus, peak);
    }
}

} // namespace communication
