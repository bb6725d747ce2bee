// Steps from step_trace_raw_N_detail_time.csv.
#include "steps.hpp"

#include <mindspore/headers.hpp>
#include <mindspore/items.hpp>
#include <msprof/csv.hpp>
#include <msprof/text.hpp>

#include <map>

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

// A slot's column name less the suffix, with underscores between its words. Empty for other
// columns.
std::string stem_of(std::string_view column, std::string_view suffix) {
    const std::string key = mindspore::header_key(column);
    const std::string suffix_key = mindspore::header_key(suffix);
    if (!key.starts_with("stream") || !key.ends_with(suffix_key)) {
        return "";
    }
    // Where the underscores are intact, a blank belongs to the operator's name.
    const bool is_intact = column.starts_with("stream_") && column.ends_with(suffix);
    std::string stem = is_intact ? std::string(column) : mindspore::with_underscores(column);
    for (std::size_t letters = suffix_key.size(); letters > 0; stem.pop_back()) {
        letters -= stem.back() == '_' ? 0 : 1;
    }
    stem.erase(stem.find_last_not_of('_') + 1);
    return stem.erase(0, stem.find_first_not_of('_'));
}

// The names of the slots' start and end columns, in turn.
std::vector<std::string> find_slots(const Capture& capture, const File& file,
                                    const std::vector<std::string>& header,
                                    std::vector<Slot>& slots) {
    std::map<std::string, std::string> ends; // by stem
    for (const std::string& column : header) {
        if (const std::string stem = stem_of(column, end_suffix); !stem.empty()) {
            ends.emplace(lower_case(stem), column);
        }
    }
    std::vector<std::string> names;
    std::int64_t lost = 0;
    for (const std::string& column : header) {
        const std::string stem = stem_of(column, start_suffix);
        if (auto end = ends.extract(lower_case(stem)); end && end.key().starts_with("stream_")) {
            slots.push_back(parse_column(stem));
            names.push_back(column);
            names.push_back(std::move(end.mapped()));
        } else if (!stem.empty()) {
            ++lost;
        }
    }
    lost = std::max<std::int64_t>(lost, std::ssize(ends));
    if (lost > 0) {
        capture.error(file, "a communication operator's columns lack its stream, start or end",
                      lost);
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
    const std::vector<std::string> names =
        find_slots(capture, *file, format.header(capture, *file), trace.slots);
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
