// Steps from step_trace_profiling_N.txt, which has a line for each operator or for each step.
#include "steps.hpp"

#include <mindspore/items.hpp>
#include <mindspore/names.hpp>
#include <mindspore/scanner.hpp>
#include <msprof/text.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

namespace steps {
namespace {

using namespace msprof;

constexpr std::int64_t latest_ns = (std::int64_t{1} << 62) - 1;

bool is_gradient(std::string_view text) {
    return text.find("Gradients/") != std::string_view::npos;
}

// The marked backward operator can lie outside the Gradients scope, so the operator table counts
// too.
bool has_gradients(const Capture& capture, const File& trace) {
    bool found = is_gradient(capture.peek(trace, 1 << 16));
    if (const auto file = found ? std::nullopt : mindspore::pick(capture, {gpu_operators_file})) {
        capture.read(*file, Lines{}, [&](const LineBatch& lines) {
            for (std::size_t i = 0; i < lines.size() && !found; ++i) {
                found = is_gradient(lines[i]);
            }
        });
    }
    return found;
}

Slot slot_of(std::size_t index, std::string_view name) {
    return {std::nullopt, static_cast<std::int64_t>(index),
            std::string(mindspore::short_name(name)), std::string(name)};
}

struct Interval {
    std::int64_t start;
    std::int64_t end;
};

// "NAME START,END START,END ", in units of 10 ns.
struct OperatorLine {
    std::string name;
    std::vector<Interval> runs;
    bool may_be_cut = false; // the file ends in it, and nothing has been reported
};

void parse_operator_line(const Capture& capture, const LineBatch& lines, std::size_t i,
                         std::vector<OperatorLine>& operators) {
    const std::string_view line = lines[i];
    std::size_t first = line.find(' ');
    for (; first != std::string_view::npos; first = line.find(' ', first + 1)) {
        std::string_view rest = line.substr(first + 1);
        if (mindspore::matches("#*", rest.substr(0, 1)) &&
            take_first(rest, ' ').find('/') == std::string_view::npos) {
            break;
        }
    }
    OperatorLine& parsed = operators.emplace_back(std::string(line.substr(0, first)));
    mindspore::Scanner scanner(line.substr(parsed.name.size()));
    while (!scanner.finished()) {
        const std::int64_t start = scanner.number(latest_ns / 10);
        scanner.expect(",");
        const std::int64_t end = scanner.number(latest_ns / 10);
        if (!scanner.ok() || end < start) {
            capture.error(lines.place(i),
                          "a pair of times is cut off or damaged, and so is the rest of its line");
            return;
        }
        parsed.runs.push_back({start * 10, end * 10});
    }
    if (parsed.runs.empty()) { // an operator that never ran has no line
        capture.error(lines.place(i), "the line has no times");
    }
    parsed.may_be_cut = lines.is_open(i) && !parsed.runs.empty();
}

// How many lines mark the step. The backward operator's is absent if that never ran.
std::size_t marker_count(const std::vector<OperatorLine>& lines) {
    const bool third_is_communication =
        lines.size() > 2 && mindspore::is_communication(mindspore::type_of(lines[2].name)) &&
        !lines[1].runs.empty() && !lines[2].runs.empty() &&
        lines[2].runs.front().end < lines[1].runs.front().end;
    return std::min<std::size_t>(lines.size(), third_is_communication ? 2 : 3);
}

void read_by_operator(const Capture& capture, const File& file, Trace& trace) {
    std::vector<OperatorLine> lines;
    mindspore::read_items<OperatorLine>(
        capture, file, Lines{},
        [&](const auto& batch, std::size_t i, auto& found) {
            parse_operator_line(capture, batch, i, found);
        },
        mindspore::append_to(lines));
    if (!lines.empty() && lines.back().may_be_cut &&
        lines.back().runs.size() < lines[0].runs.size()) {
        capture.error(file, "the last line is cut off");
    }
    const std::size_t markers = marker_count(lines);
    if (markers < 2) {
        if (markers == 1) {
            capture.error(file, "the trace has only one operator, which cannot mark a step");
        }
        return;
    }
    const bool is_training =
        markers == 3 && (has_gradients(capture, file) || is_gradient(lines[1].name));
    trace.forward_operator = lines[0].name;
    trace.backward_operator = is_training ? lines[1].name : "";
    for (std::size_t line = markers; line < lines.size(); ++line) {
        trace.slots.push_back(slot_of(line - markers, lines[line].name));
    }
    const auto& last = lines[markers - 1].runs;
    const std::size_t count = std::min({lines[0].runs.size(), lines[1].runs.size(), last.size()});
    if (count < lines[0].runs.size()) {
        capture.note(file, "the trace stops within a step");
    }
    std::vector<std::size_t> taken(lines.size());
    for (std::size_t index = 0; index < count; ++index) {
        Step step{.number = static_cast<std::int64_t>(index) + 1,
                  .start = index == 0 ? lines[0].runs[0].start : last[index - 1].end,
                  .forward = lines[0].runs[index].start,
                  .backward = is_training ? lines[1].runs[index].end : Int(),
                  .end = last[index].end};
        for (std::size_t line = markers; line < lines.size(); ++line) {
            // An operator that did not run once in each step is placed by time.
            const auto& runs = lines[line].runs;
            for (std::size_t& run = taken[line];
                 run < runs.size() &&
                 (runs.size() == count ? run == index : runs[run].start < step.end);
                 ++run) {
                step.communication.push_back({line - markers, runs[run].start, runs[run].end});
            }
        }
        trace.take(step, file);
    }
    Step rest;
    for (std::size_t line = markers; line < lines.size(); ++line) {
        for (const Interval& run : std::span(lines[line].runs).subspan(taken[line])) {
            rest.communication.push_back({line - markers, run.start, run.end});
        }
    }
    trace.take(rest, file);
}

// "FIRST,T FORWARD,T BACKWARD,T LAST,T NAME,START,END ...", in ns.
struct StepLine {
    Step step; // its communication's slots are places in `names`
    std::vector<std::string_view> names;
    std::array<std::string_view, 4> markers;
    Place place;
    bool is_whole = true;
};

StepLine parse_step_line(std::string_view line, Place place) {
    StepLine parsed{.place = place};
    mindspore::Scanner scanner(line);
    const auto name = [&] { // up to the comma before a number, since a name may hold others
        const std::string_view rest = scanner.blanks().rest();
        while (scanner.after(',').ok() && !scanner.at_digit()) {
        }
        return rest.substr(0, rest.size() - scanner.rest().size() - 1);
    };
    std::array<std::int64_t, 4> times{};
    for (std::size_t marker = 0; marker < times.size(); ++marker) {
        parsed.markers[marker] = name();
        times[marker] = scanner.number(latest_ns);
    }
    parsed.step = {std::nullopt, times[0], times[1], times[2], times[3]};
    parsed.is_whole = scanner.ok();
    while (scanner.ok() && !scanner.finished()) {
        const std::string_view communication = name();
        const std::int64_t start = scanner.number(latest_ns);
        scanner.expect(",");
        // One that is cut off ends before it starts, and is reported as that.
        parsed.step.communication.push_back(
            {parsed.names.size(), start + (scanner.ok() ? 0 : 1), scanner.number(latest_ns)});
        parsed.names.push_back(communication);
    }
    return parsed;
}

void read_by_step(const Capture& capture, const File& file, Trace& trace) {
    const bool is_training = has_gradients(capture, file);
    std::int64_t number = 0;
    boost::unordered_flat_map<std::pair<std::size_t, Text>, std::size_t> slots;
    const auto slot_for = [&](std::size_t index, std::string_view name) {
        if (index < trace.slots.size() && trace.slots[index].name == name &&
            trace.slots[index].index == static_cast<std::int64_t>(index)) {
            return index;
        }
        const auto [slot, is_new] =
            slots.try_emplace({index, capture.intern(name)}, trace.slots.size());
        if (is_new) {
            trace.slots.push_back(slot_of(index, name));
        }
        return slot->second;
    };
    const auto take = [&](StepLine& line) {
        line.step.number = ++number;
        if (!line.is_whole) {
            capture.error(line.place, "the line is cut off or damaged");
            return;
        }
        if (trace.forward_operator.empty()) {
            trace.forward_operator = line.markers[1];
            trace.backward_operator = is_training ? line.markers[2] : "";
        }
        line.step.backward = is_training ? line.step.backward : Int();
        for (Communication& communication : line.step.communication) {
            communication.slot = slot_for(communication.slot, line.names[communication.slot]);
        }
        trace.take(line.step, line.place);
    };
    mindspore::read_items<StepLine>(
        capture, file, Lines{},
        [&](const LineBatch& lines, std::size_t i, auto& parsed) {
            if (i == 0) {
                trace.meanwhile();
            }
            parsed.push_back(parse_step_line(lines[i], lines.place(i)));
        },
        [&](std::vector<StepLine>& lines) { std::ranges::for_each(lines, take); });
}

} // namespace

void read_gpu_trace(const Capture& capture, const mindspore::Clock& /*clock*/, Trace& trace) {
    if (const auto file = mindspore::pick(capture, {gpu_file})) {
        const std::string head = capture.peek(*file, 1 << 16);
        // The first time follows a comma in one layout, and a space in the other.
        std::size_t at = 1;
        for (; at < head.size() &&
               (!detail::is_digit(head[at]) || (head[at - 1] != ',' && head[at - 1] != ' '));
             ++at) {
        }
        const bool is_by_step = at < head.size() && head[at - 1] == ',';
        (is_by_step ? read_by_step : read_by_operator)(capture, *file, trace);
    }
}

} // namespace steps
