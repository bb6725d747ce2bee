#include "stored.hpp"

#include <mindspore/headers.hpp>
#include <mindspore/items.hpp>
#include <mindspore/scanner.hpp>
#include <mindspore/task_files.hpp>
#include <msprof/csv.hpp>
#include <msprof/standard_tables.hpp>
#include <msprof/text.hpp>

namespace hwts {
namespace {

using namespace msprof;
using mindspore::Clock;

// The stored files count 100,000 ticks to the millisecond, whatever the device's rate.
constexpr std::int64_t stored_ns_per_tick = 10;

constexpr double longest_ms = 9e9; // in nanoseconds, just below 2^53

// In PyNative mode the host times the operators, and only then do starts have six decimals.
bool is_timed_by_host(const Capture& capture, const File& file) {
    const std::string head = capture.peek(file, 4096);
    for (std::size_t at = head.find('.'); at != std::string::npos; at = head.find('.', at + 1)) {
        if (head.find_first_not_of("0123456789", at + 1) == at + 7) {
            return true;
        }
    }
    return mindspore::pick(capture, {mindspore::pynative_detail_file}).has_value();
}

struct StoredOperator {
    Text name;
    double mean_ms; // a mean has more digits than nanoseconds hold, and the total needs them
    Int count;
};

using StoredOperators = std::vector<StoredOperator>;

Int to_ns(double ms) { return ms >= 0 && ms < longest_ms ? Int(std::llround(ms * 1e6)) : Int(); }

// "NAME MEAN STREAM", and in later files "COUNT", between a heading and a line of totals.
StoredOperators read_operator_times(const Capture& capture, const File& file) {
    StoredOperators operators;
    bool has_counts = false;
    bool has_total = false;
    capture.read(file, Lines{}, [&](const LineBatch& lines) {
        for (std::size_t i = 0; i < lines.size(); ++i) {
            std::string_view line = lines[i];
            if (lower_case(line.substr(0, 5)) == "total" &&
                mindspore::matches("totalop#*", mindspore::header_key(line))) {
                has_total = true;
                continue;
            }
            if (operators.empty() && !mindspore::matches("*#", line.substr(line.size() - 1))) {
                has_counts |= mindspore::header_key(line).ends_with("executiontimes");
                continue;
            }
            const Int count = has_counts ? parse_integer(mindspore::take_last_word(line)) : Int();
            const Int stream = parse_integer(mindspore::take_last_word(line));
            const Int mean = parse_decimal(mindspore::take_last_word(line), 12);
            if (mean && stream && count.has_value() == has_counts && !line.empty() &&
                !lines.is_open(i)) {
                operators.push_back(
                    {capture.intern(line), static_cast<double>(*mean) / 1e12, count});
            } else {
                capture.error(lines.place(i), "the line is cut off or is not NAME MEAN STREAM");
            }
        }
    });
    if (!has_total && file.size > 0) {
        capture.error(file, "the file ends before its line of totals");
    }
    return operators;
}

StoredOperators read_operator_details(const Capture& capture, const File& file) {
    const Csv format{csv::text("full_op_name|full_kernel_name"), csv::real("execution_time"),
                     csv::integer("execution_frequency").optional()};
    StoredOperators operators;
    capture.read(file, format, [&](const auto& rows) {
        for (const auto [name, mean_ms, count] : rows) {
            operators.push_back({name, mean_ms, count});
        }
    });
    return operators;
}

const char* const means_only = "the file has means but no counts, so each total is for one run of "
                               "each operator: about one step, not the whole capture";

// Returns whether the operators have counts. Empty if there are no operators.
std::optional<bool> store_operators(Capture& capture, const mindspore::OperatorTypes& types) {
    StoredOperators best;
    File source;
    for (const std::string_view pattern :
         {mindspore::operator_times_file, mindspore::operator_detail_file,
          mindspore::pynative_detail_file}) {
        const auto file = mindspore::pick(capture, {pattern});
        if (!file || (!best.empty() && best.front().count)) {
            continue;
        }
        StoredOperators found = pattern.ends_with(".csv") ? read_operator_details(capture, *file)
                                                          : read_operator_times(capture, *file);
        if (!found.empty() && (best.empty() || found.front().count)) {
            best = std::move(found);
            source = *file;
        }
    }
    for (const auto& [name, mean_ms, count] : best) {
        const Int total_ns = to_ns(mean_ms * static_cast<double>(count.value_or(1)));
        if (total_ns && to_ns(mean_ms) && count < INT64_C(1) << 53) {
            capture.rows(tables::operators)
                .add(name, types.of(name), "device", count, total_ns, to_ns(mean_ms), std::nullopt,
                     std::nullopt, std::nullopt);
        } else {
            capture.error(source, "an operator's time or count is negative or absurd");
        }
    }
    if (!best.empty() && !best.front().count) {
        capture.warn(source, means_only);
    }
    return best.empty() ? std::nullopt : std::optional(best.front().count.has_value());
}

// The stored percentages are left out, since several versions computed them wrongly.
void store_types(Capture& capture, const File& file) {
    const bool is_pynative = mindspore::matches(mindspore::pynative_type_file, file.name);
    const Csv format{csv::text("op_type|kernel_type"), csv::real("total_time").optional(),
                     csv::real("execution_time").optional(), csv::integer("execution_frequency")};
    capture.read(file, format, [&](const auto& rows) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const auto [type, total_ms, time_ms, frequency] = rows[i];
            // Old files sum the means of a type's operators, and count operators, not executions.
            const Int count = total_ms || is_pynative ? frequency : Int();
            const Int total_ns = to_ns(
                total_ms.value_or(time_ms.value_or(-1) * static_cast<double>(count.value_or(1))));
            if (!total_ns || frequency < 0 || frequency >= INT64_C(1) << 53) {
                capture.error(rows.place(i),
                              "the type's time or count is absent, negative or absurd");
                continue;
            }
            if (!count) {
                capture.warn(file, means_only);
            }
            capture.rows(tables::operator_types)
                .add(type, "device", count, total_ns, std::nullopt, std::nullopt);
        }
    });
}

} // namespace

void read_timeline(const Capture& capture, const File& file, const mindspore::Framework& framework,
                   const Clock& clock, const std::function<void(std::span<const TimedRun>)>& take) {
    const mindspore::OperatorTypes types(capture, framework);
    const bool by_host = is_timed_by_host(capture, file);
    const Csv format{csv::string("op_name").unquoted(), csv::millis("stream_id"),
                     csv::millis("start_time(ms)|start_time").timestamp(),
                     csv::millis("duration(ms)|duration")};
    const auto parse = [&](const auto& rows, std::size_t i, std::vector<TimedRun>& runs) {
        constexpr std::int64_t whole = 1'000'000;
        auto [name, scaled_stream, start, duration] = rows[i];
        std::int64_t stream = scaled_stream % whole == 0 ? scaled_stream / whole : -1;
        // A process id that the header does not announce shifts the cells by one.
        std::string_view shorter = name;
        if (const Int shifted = parse_integer(take_last(shorter, ','));
            shifted && !shorter.empty()) {
            name = shorter;
            stream = *shifted;
            duration = std::exchange(start, scaled_stream);
        }
        const auto ticks = [](std::int64_t ns) {
            return ns < 0 ? UINT64_MAX : ns / stored_ns_per_tick;
        };
        const std::int64_t start_ns =
            by_host ? clock.from_host(start) : clock.from_tick(ticks(start));
        const bool is_as_stored = by_host || clock.duration(1) == stored_ns_per_tick;
        const std::int64_t duration_ns = is_as_stored ? duration : clock.duration(ticks(duration));
        if (stream < 0 || stream > UINT32_MAX || start_ns == Clock::invalid || duration_ns < 0) {
            capture.error(rows.place(i), "the row's stream, start or duration is impossible");
            return;
        }
        const Text id = capture.intern(name);
        runs.push_back({describe(capture, id, types.of(id)), static_cast<std::uint32_t>(stream),
                        start_ns, duration_ns});
    };
    mindspore::read_items<TimedRun>(capture, file, format, parse, take);
}

void read_stored_summaries(Capture& capture, const mindspore::Framework& framework) {
    const std::optional<bool> has_counts =
        store_operators(capture, mindspore::OperatorTypes(capture, framework));
    const auto types =
        mindspore::pick(capture, {mindspore::operator_type_file, mindspore::pynative_type_file});
    // The host sums operators into types, unless only the file of types knows the counts.
    if (types &&
        (!has_counts.has_value() ||
         (!*has_counts && mindspore::matches(mindspore::pynative_type_file, types->name)))) {
        store_types(capture, *types);
    }
}

} // namespace hwts
