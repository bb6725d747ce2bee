// Says why the device was idle: the cause of every gap in its work, and the longest gaps.
#include "longest_gaps.hpp"

#include <analysis/sorting.hpp>
#include <analysis/spans.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;
using analysis::HostSpan;
using analysis::Interval;
using idle::Arrival;

constexpr Table idle_causes{{.name = "idle_causes",
                             .about = "the device's idle time that has one cause",
                             .order = "-total_ns,cause"},
                            column::Text{"cause"},
                            column::Int{"count"},
                            column::Int{"total_ns"},
                            column::Float{"share"},
                            column::Int{"input_ns"},
                            column::Int{"synchronize_ns"},
                            column::Int{"no_launch_ns"}};

constexpr Table idle_gaps{{.name = "idle_gaps",
                           .about = "one of the longest times in which the device did nothing",
                           .order = "-duration_ns,start_ns"},
                          column::Int{"start_ns"},
                          column::Int{"duration_ns"},
                          column::Text{"cause"},
                          column::Text{"host_activity"},
                          column::Float{"host_share"},
                          column::Text{"next"}};

constexpr Option<std::int64_t> short_gap_ns{"short_gap_ns", "30000",
                                            "a gap below this is the normal pause between kernels"};
constexpr Option<std::int64_t> longest_gaps{"longest_gaps", "20", "how many gaps to list"};

struct Cause {
    const char* name;
    std::int64_t count = 0;
    std::int64_t total = 0;
    std::int64_t input = 0;
    std::int64_t synchronize = 0;
    std::int64_t no_launch = 0;
};

// Says how much of each gap that waited for the host is due to input or to synchronisation.
class HostDelays {
public:
    HostDelays(analysis::Disjoint input, analysis::Disjoint synchronize, std::int64_t start)
        : input_(input), synchronize_(synchronize), caught_up_(start) {}

    // A host that waits for the device gives up that much lead, which would have bridged the gaps
    // that follow.
    void charge(Interval gap, Cause& cause) {
        const std::int64_t input = input_.covered(gap);
        lost_lead_ = std::max(lost_lead_, synchronize_.covered({caught_up_, gap.start}));
        const std::int64_t bridged = std::min(lost_lead_, gap.length() - input);
        lost_lead_ -= std::min(lost_lead_, gap.length());
        caught_up_ = gap.end;
        cause.input += input;
        cause.synchronize += bridged;
    }

private:
    analysis::Sweep input_;
    analysis::Sweep synchronize_;
    std::int64_t caught_up_;
    std::int64_t lost_lead_ = 0;
};

class Idle {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Divides the device's idle time by cause, and lists the longest gaps",
                .needs = {Need{"spans"}.streamed()},
                .provides = {idle_causes, idle_gaps},
                .options = {short_gap_ns, longest_gaps}};
    }

    explicit Idle(Capture& capture)
        : short_gap_(analysis::bounded(capture.option(short_gap_ns))),
          input_type_(capture.intern("input")), synchronize_type_(capture.intern("synchronize")),
          step_type_(capture.intern("step")) {}

    void consume(Capture& capture, const Batch& batch) {
        const analysis::SpanTimes spans(batch);
        const auto names = batch.texts("name");
        const auto types = batch.texts("type");
        const auto lanes = batch.texts("lane");
        const auto correlations = batch.ints("correlation");
        analysis::Reader& reader = readers_.of(capture, batch);
        for (std::size_t row = 0; row < spans.size(); ++row) {
            const Text kind = spans.kind(row);
            const Interval time = spans.time(row);
            const Int correlation = correlations[row];
            if (kind::is_device_work(kind)) {
                reader.see(row, kind, time);
                // With no launch to look up, only the end of a long gap is worth naming.
                if (busy_.add(time) >= (correlation ? 0 : short_gap_)) {
                    arrivals_.push_back(
                        {time.start, correlation.value_or(MSPROF_NULL_INT), names[row]});
                }
            } else if (kind == kind::host) {
                add_host_span({time, names[row], lanes[row]}, types[row], correlation);
            }
        }
    }

    void run(Capture& capture) {
        analysis::Reader* reader = readers_.leading();
        if (reader == nullptr) {
            return;
        }
        const Interval window = reader->window(capture);
        calls_.index(capture);
        // Work with no launch cannot change a gap's cause, so it need not be sorted.
        Arrival* const unlaunched =
            std::partition(arrivals_.begin(), arrivals_.end(), [&](const Arrival& arrival) {
                return arrival.correlation != MSPROF_NULL_INT && !calls_.empty();
            });
        analysis::sort_by<&Arrival::start>(arrivals_.begin(), unlaunched);
        launched_ = {arrivals_.begin(), unlaunched};

        Cause host_late{"host_late"};
        Cause short_gap{"short_gap"};
        Cause other{"other"};
        HostDelays delays(input_.merged(), synchronize_.merged(), window.start);
        idle::LongestGaps longest(analysis::bounded(capture.option(longest_gaps)));
        analysis::Sweep(busy_.merged()).each_gap(window, [&](Interval time) {
            idle::Gap gap = look_up_end(capture, time);
            const bool is_late = gap.launch != nullptr && gap.launch->time.start > time.start;
            const bool is_long = time.length() >= short_gap_;
            Cause& cause = is_late ? host_late : (is_long ? other : short_gap);
            ++cause.count;
            cause.total += time.length();
            cause.no_launch += gap.launch == nullptr ? time.length() : 0;
            if (is_late || (is_long && gap.launch == nullptr)) {
                delays.charge(time, cause);
            }
            if (is_long) {
                gap.cause = cause.name;
                longest.offer(gap);
            }
        });

        const std::int64_t idle = host_late.total + short_gap.total + other.total;
        for (const Cause& cause : {host_late, short_gap, other}) {
            capture.rows(idle_causes)
                .add(cause.name, cause.count, cause.total, analysis::ratio(cause.total, idle),
                     cause.input, cause.synchronize, cause.no_launch);
        }
        for (const idle::Gap& gap :
             std::move(longest).explain(capture, host_, {unlaunched, arrivals_.end()})) {
            add_row(capture, gap);
        }
    }

private:
    void add_host_span(const HostSpan& span, Text type, Int correlation) {
        if (correlation) {
            calls_.add(*correlation, span);
        }
        if (type == input_type_) {
            input_.add(span.time);
        } else if (type == synchronize_type_) {
            synchronize_.add(span.time);
        }
        // A shorter one cannot fill half of any gap that is listed, and a step explains nothing.
        if (span.time.length() * 2 >= short_gap_ && type != step_type_) {
            host_.push_back(span);
        }
    }

    // Takes gaps in order.
    idle::Gap look_up_end(const Context& context, Interval time) {
        idle::Gap gap{time};
        for (; !launched_.empty() && launched_.front().start <= time.end;
             launched_ = launched_.subspan(1)) {
            if (const Arrival& arrival = launched_.front(); arrival.start == time.end) {
                gap.consider_end(context, arrival.name, calls_.find(arrival.correlation));
            }
        }
        return gap;
    }

    static void add_row(Capture& capture, const idle::Gap& gap) {
        Text activity = Text::null;
        Float share;
        if (gap.activity != nullptr) {
            activity = gap.activity->name;
            share =
                analysis::ratio(gap.activity->time.within(gap.time).length(), gap.time.length());
        }
        capture.rows(idle_gaps).add(gap.time.start, gap.time.length(), gap.cause, activity, share,
                                    gap.next);
    }

    std::int64_t short_gap_;
    Text input_type_;
    Text synchronize_type_;
    Text step_type_;
    analysis::Readers readers_;
    analysis::IntervalSet busy_;
    analysis::GrowingArray<Arrival> arrivals_;
    std::span<const Arrival> launched_; // those that may end a gap yet to come
    analysis::LaunchCalls calls_;
    analysis::IntervalSet input_;
    analysis::IntervalSet synchronize_;
    analysis::GrowingArray<HostSpan> host_;
};

} // namespace

MSPROF_PLUGIN(Idle)
