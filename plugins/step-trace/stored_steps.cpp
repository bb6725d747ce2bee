// Steps from step_trace_raw_N_detail_time.csv.
#include "steps.hpp"

#include <mindspore/items.hpp>
#include <msprof/csv.hpp>
#include <msprof/text.hpp>

#include <set>

namespace steps {
namespace {

using namespace msprof;

// Places in the request. Each slot adds a start and an end.
enum Cell : std::uint8_t {
    number_cell,
    start_cell,
    forward_cell,
    backward_cell,
    end_cell,
    first_slot_cell
};

// "stream_S_I_LABEL", or in the oldest files "stream_S_parallel_I".
Slot parse_column(std::string_view column) {
    take_first(column, '_');
    const Int stream = mindspore::number_in("#", take_first(column, '_'));
    const std::string_view second = take_first(column, '_');
    const Int index = mindspore::number_in("#", second);
    const std::string_view label = index ? column : second;
    const bool is_unknown = lower_case(label) == "parallel";
    return {stream <= UINT32_MAX ? stream : Int(),
            index.value_or(mindspore::number_in("#", column).value_or(0)), std::string(label),
            std::string(is_unknown ? "" : label)};
}

// The names of the slots' start and end columns, in turn.
std::vector<std::string> find_slots(const std::vector<std::string>& header,
                                    std::vector<Slot>& slots) {
    std::set<std::string> known;
    for (const std::string& column : header) {
        known.insert(lower_case(column));
    }
    std::vector<std::string> names;
    for (const std::string& column : header) {
        const std::string lower = lower_case(column);
        if (!lower.starts_with("stream_") || !lower.ends_with(start_suffix)) {
            continue;
        }
        const std::string stem = column.substr(0, column.size() - start_suffix.size());
        if (known.erase(lower_case(stem).append(end_suffix)) > 0) {
            slots.push_back(parse_column(stem));
            names.push_back(column);
            names.push_back(stem + std::string(end_suffix));
        }
    }
    return names;
}

} // namespace

void read_stored_steps(const Capture& capture, const mindspore::Clock& clock, Trace& trace) {
    const auto file = mindspore::pick(capture, {stored_file});
    if (!file) {
        return;
    }
    // The durations follow from the points, and some versions computed them wrongly.
    CsvColumns format{{csv::string("step_num").nullable(), csv::integer("start_point").timestamp(),
                       csv::integer("fp_point").timestamp(),
                       csv::integer("bp_point").timestamp().optional(),
                       csv::integer("end_point").timestamp()}};
    const std::vector<std::string> names = find_slots(format.header(capture, *file), trace.slots);
    for (const std::string& name : names) {
        format.columns.push_back(csv::integer(name.c_str()).timestamp().optional());
    }
    if (std::ranges::any_of(trace.slots, [](const Slot& slot) { return !slot.stream; })) {
        capture.identify(std::nullopt, std::nullopt, capture.backend().empty() ? "gpu" : nullptr);
    }
    using Row = std::pair<Step, Place>;
    const auto parse = [&](const CsvBatch& rows, std::size_t row, std::vector<Row>& found) {
        if (row == 0) {
            trace.meanwhile();
        }
        const auto time = [&](std::size_t cell) {
            const Int ticks = rows.ints(cell)[row];
            return ticks ? Int(clock.duration(static_cast<std::uint64_t>(*ticks))) : Int();
        };
        const std::string_view label = rows.string(number_cell, row);
        const Int number = parse_integer(label);
        if (label == "-" || (number == 0 && time(end_cell) == 0)) { // the row of means
            return;
        }
        if (number < 0 || number >= INT64_C(1) << 53) {
            capture.error(rows.place(row), "the step has no number");
            return;
        }
        Step step{number, *time(start_cell), *time(forward_cell), time(backward_cell),
                  *time(end_cell)};
        for (std::size_t slot = 0; slot < names.size() / 2; ++slot) {
            const Int start = time(first_slot_cell + 2 * slot);
            const Int end = time(first_slot_cell + 2 * slot + 1);
            if (start && end && end != 0) {
                step.communication.push_back({slot, *start, *end});
            }
        }
        found.emplace_back(std::move(step), rows.place(row));
    };
    mindspore::read_items<Row>(capture, *file, format, parse, [&](std::vector<Row>& found) {
        for (auto& [step, place] : found) {
            trace.take(step, place);
        }
    });
}

} // namespace steps
