// Finds links that move data more slowly than others of their kind.
#include <analysis/job_findings.hpp>
#include <analysis/severity.hpp>
#include <msprof/plugin.hpp>

#include <map>

namespace {

using namespace msprof;

constexpr Option<double> min_shortfall{"min_shortfall", "0.2",
                                       "a slow link's bandwidth is this share below its peers'"};
constexpr Option<std::int64_t> min_bytes{
    "min_bytes", "1000000", "less traffic than this shows latency, not bandwidth, and is ignored"};
constexpr Option<double> max_size_ratio{
    "max_size_ratio", "4", "links are compared only if their traffic is within this factor"};

// A rank, or where the capture cannot tell, a position in a group.
struct End {
    Int number;
    std::string_view group; // empty for a rank

    auto operator<=>(const End&) const = default;

    std::string name() const {
        if (!number) {
            return "an unknown rank";
        }
        return group.empty()
                   ? "rank " + std::to_string(*number)
                   : "member " + std::to_string(*number) + " of group " + std::string(group);
    }
};

struct Link {
    std::int64_t capture = 0;
    End source;
    End target;
    std::string_view transport;
    std::int64_t bytes = 0;
    std::int64_t duration = 0;
    double usual_rate = 0; // of its peers

    double rate() const { return 1e9 * analysis::ratio(bytes, duration); }
    std::int64_t lost() const {
        return std::llround(static_cast<double>(duration) * (1 - rate() / usual_rate));
    }
    auto identity() const {
        return std::tuple(source, target, transport, source.number && target.number ? 0 : capture);
    }
};

// One column's value for each capture, from the rows that `wanted` picks.
template <class Wanted>
std::map<Int, Int> by_capture(const Batch& table, const char* column, Wanted wanted) {
    const auto captures = table.ints("capture");
    const auto values = table.ints(column);
    std::map<Int, Int> result;
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (wanted(row)) {
            result[captures[row]] = values[row];
        }
    }
    return result;
}

// A job, as `rank_work` numbers it or else as a folder of captures, a transport, and the
// magnitude of a message where that is known: many small ones are slower than a few large ones.
using Kind = std::tuple<Int, std::string_view, std::string_view, int>;

std::map<Kind, std::vector<Link>> read_links(const Job& job) {
    const Batch captures = job.table("captures");
    const auto paths = captures.texts("path");
    auto jobs = by_capture(job.table("rank_work"), "job", [](std::size_t) { return true; });

    const Batch table = job.table("links");
    const auto numbers = table.ints("capture");
    const auto groups = table.texts("group");
    const auto end_in = [&](const char* rank, const char* position) {
        return [&, ranks = table.ints(rank), positions = table.ints(position)](std::size_t row) {
            const bool by_position = !ranks[row] && groups[row] != Text::null;
            return by_position ? End{positions[row], job.text(groups[row])} : End{ranks[row]};
        };
    };
    const auto source_of = end_in("source", "source_position");
    const auto target_of = end_in("target", "target_position");
    const auto transports = table.texts("transport");
    const auto sizes = table.ints("size_bytes");
    const auto durations = table.ints("duration_ns");
    const auto operations = table.ints("operations");
    const std::int64_t least = std::max<std::int64_t>(job.option(min_bytes), 1);
    std::map<Kind, std::vector<Link>> links;
    for (std::size_t row = 0; row < table.size(); ++row) {
        const Link link{numbers[row].value_or(-1),
                        source_of(row),
                        target_of(row),
                        job.text(transports[row]),
                        analysis::bounded(sizes[row].value_or(0)),
                        analysis::bounded(durations[row].value_or(0))};
        const auto capture = static_cast<std::size_t>(link.capture);
        const bool local = (link.source.number && link.source == link.target) ||
                           lower_case(link.transport) == "local";
        if (capture >= captures.size() || local || link.bytes < least || link.duration == 0) {
            continue;
        }
        std::string_view folder = job.text(paths[capture]);
        take_last(folder, '/');
        const Int number = jobs[link.capture];
        const int magnitude =
            operations[row] > 0
                ? std::ilogb(std::max<std::int64_t>(link.bytes / *operations[row], 1)) / 3
                : -1;
        links[{number, number ? "" : folder, link.transport, magnitude}].push_back(link);
    }
    return links;
}

using Worst = std::map<decltype(Link().identity()), Link>;

// Holds each link against the median of those whose traffic is within `ratio`. Of several records
// of one link, the one that lost the most is kept.
void compare_alike(std::vector<Link> links, double ratio, double shortfall, Worst& worst) {
    const double bound = 1 - std::max(shortfall, 0.0);
    std::ranges::stable_sort(links, std::greater(), &Link::bytes);
    for (auto from = links.begin(); from != links.end();) {
        const auto to = std::find_if(from + 1, links.end(), [&](const Link& link) {
            return static_cast<double>(link.bytes) * ratio < static_cast<double>(from->bytes);
        });
        const std::span<Link> alike(std::exchange(from, to), to);
        std::ranges::stable_sort(alike, {}, &Link::rate);
        const Link& middle = alike[alike.size() / 2];
        for (Link link : alike) {
            link.usual_rate = middle.rate();
            if (link.rate() < bound * link.usual_rate && link.identity() != middle.identity()) {
                Link& known = worst.try_emplace(link.identity(), link).first->second;
                known = link.lost() > known.lost() ? link : known;
            }
        }
    }
}

// Links that carried the same amount ran the same operations. Others may have had smaller messages
// or another algorithm, so it takes twice the shortfall to convict them.
std::vector<Link> find_slow(const Job& job, const std::vector<Link>& links) {
    constexpr double same_amount = 1.1;
    Worst worst;
    compare_alike(links, same_amount, job.option(min_shortfall), worst);
    compare_alike(links, job.option(max_size_ratio), 2 * job.option(min_shortfall), worst);
    std::vector<Link> slow;
    slow.reserve(worst.size());
    for (const auto& [identity, link] : worst) {
        slow.push_back(link);
    }
    return slow;
}

// About `links` that end at the rank `shared`. They work side by side, so only the worst one
// counts.
void add_finding(Job& job, const Link& worst, std::size_t links, const End& shared,
                 Int capture_ns) {
    const std::string transport = worst.transport.empty() ? "" : std::string(worst.transport) + ' ';
    const std::string route = "from " + worst.source.name() + " to " + worst.target.name();
    const std::string shortfall = format_share(1 - worst.rate() / worst.usual_rate);
    const std::string summary = links == 1
                                    ? "The " + transport + "link " + route + " is " + shortfall
                                    : std::to_string(links) + ' ' + transport + "links of " +
                                          shared.name() + " are up to " + shortfall;
    job.rows(analysis::job_findings)
        .add(worst.capture, "slow-link",
             capture_ns ? analysis::severity(worst.lost(), *capture_ns) : "medium",
             summary + " slower than others",
             format_bytes(worst.bytes) + " went " + route + " at " + format_rate(worst.rate()) +
                 ", against " + format_rate(worst.usual_rate) + " on " + transport +
                 "links that carried about as much.",
             links == 1
                 ? "Run a bandwidth test between the two devices, and check the cable, the ports' "
                   "speed and error counters, and other traffic on that path."
                 : "Check this device's own port, its negotiated speed and its error counters.",
             worst.lost(), "links");
}

// One bad port slows all links of a rank, which is one finding.
void report(Job& job, std::vector<Link> slow, std::map<Int, Int>& capture_ns) {
    constexpr int most_findings = 16;
    std::ranges::stable_sort(slow, std::greater(), &Link::lost);
    const auto touching = [](const End& rank) {
        return [rank](const Link& link) {
            return rank.number && (link.source == rank || link.target == rank);
        };
    };
    for (int count = 0; count < most_findings && !slow.empty(); ++count) {
        const Link worst = slow.front();
        slow.erase(slow.begin());
        const bool by_target = std::ranges::count_if(slow, touching(worst.target)) >
                               std::ranges::count_if(slow, touching(worst.source));
        const End shared = by_target ? worst.target : worst.source;
        const std::size_t links = 1 + std::erase_if(slow, touching(shared));
        add_finding(job, worst, links, shared, capture_ns[worst.capture]);
    }
    if (!slow.empty()) {
        job.note({}, "further slow links have no finding; see the table links", std::ssize(slow));
    }
}

struct SlowLinks {
    static About about() {
        return {
            .version = "0.1.0",
            .summary = "Finds links that are slower than others of their kind",
            .needs = {Need{"links"}, Need{"rank_work"}.optional(), Need{"breakdown"}.optional()},
            .provides = {analysis::job_findings},
            .options = {min_shortfall, min_bytes, max_size_ratio}};
    }

    static void run(Job& job) {
        const Batch breakdown = job.table("breakdown");
        const auto steps = breakdown.ints("step");
        auto capture_ns =
            by_capture(breakdown, "total_ns", [&](std::size_t row) { return !steps[row]; });
        for (const auto& [kind, links] : read_links(job)) {
            report(job, find_slow(job, links), capture_ns);
        }
    }
};

} // namespace

MSPROF_PLUGIN(SlowLinks)
