#include "report/page_captures.hpp"

#include <algorithm>
#include <numeric>

namespace host {
namespace {

constexpr std::size_t most_shown = 2048;
constexpr std::size_t most_added_stragglers = 64;
constexpr std::size_t longest_label = 40;

// The rows of `breakdown` that would bend the mean of three or more steps: the first, which is
// warm-up, and a last one that is a mere stump because the recording ended in it.
std::vector<bool> find_unsteady(const View& breakdown) {
    const auto captures = breakdown.ints("capture");
    const auto steps = breakdown.ints("step");
    const auto totals = breakdown.ints("total_ns");
    std::vector<bool> unsteady(breakdown.size);
    for (std::size_t first = 0, end = 0; first < breakdown.size; first = std::max(end, first + 1)) {
        end = first;
        while (end < breakdown.size && steps[end] && captures[end] == captures[first]) {
            ++end;
        }
        if (end - first >= 3) {
            unsteady[first] = true;
            unsteady[end - 1] = totals[end - 1].value_or(0) < totals[end - 2].value_or(0) / 2;
        }
    }
    return unsteady;
}

} // namespace

PageCaptures::PageCaptures(const Report& report)
    : report_(report), captures_(report.table("captures").size()) {
    gather_figures();
    gather_marks();
    choose_shown();
}

template <class Visit> void PageCaptures::gather(const View& rows, const Visit& visit) {
    const auto captures = rows.ints("capture");
    for (std::size_t row = 0; row < rows.size; ++row) {
        if (has(captures[row])) {
            visit(captures_[*captures[row]], row);
            visit(all_, row);
        }
    }
}

void PageCaptures::gather_figures() {
    const View breakdown = report_.table("breakdown").view();
    const std::array parts{breakdown.ints("compute_ns"), breakdown.ints("exposed_communication_ns"),
                           breakdown.ints("exposed_copy_ns"), breakdown.ints("idle_ns")};
    const auto numbers = breakdown.ints("step");
    const auto gaps = breakdown.ints("idle_before_ns");
    const std::vector<bool> unsteady = find_unsteady(breakdown);
    gather(breakdown, [&](Figures& figures, std::size_t row) {
        if (unsteady[row]) {
            return;
        }
        Division& division = numbers[row] ? figures.step : figures.window;
        for (std::size_t part = 0; part < parts.size(); ++part) {
            division.at(part).add(parts.at(part)[row].value_or(0));
        }
        division.back().sum += static_cast<double>(gaps[row].value_or(0));
    });
    const View steps = report_.table("steps").view();
    Run everything{std::vector<std::int64_t>(captures_.size())};
    std::iota(everything.captures.begin(), everything.captures.end(), 0);
    const RowNumbers steady = steady_steps(steps, everything);
    gather(steps, [&, totals = StepLengths(steps)](Figures& figures, std::size_t row) {
        ++figures.steps;
        figures.step_ns.add(std::ranges::binary_search(steady, row) ? totals[row] : Int());
    });
    const View kernels = report_.table("kernels").view();
    gather(kernels, [totals = kernels.ints("total_ns")](Figures& figures, std::size_t row) {
        figures.kernel_ns.add(totals[row]);
    });
    const View peaks = report_.table("memory_peaks").view();
    gather(peaks, [bytes = peaks.ints("peak_bytes"),
                   capacities = peaks.ints("capacity_bytes")](Figures& figures, std::size_t row) {
        if (bytes[row] > figures.peak_bytes) {
            figures.peak_bytes = bytes[row];
            figures.capacity_bytes = capacities[row];
        }
    });
}

void PageCaptures::gather_marks() {
    const View settings = report_.table("run_info").view();
    const auto keys = settings.texts("key");
    const auto values = settings.texts("value");
    auto captures = settings.ints("capture");
    for (std::size_t row = 0; row < settings.size; ++row) {
        if (has(captures[row])) {
            Capture& capture = captures_[*captures[row]];
            const std::string_view key = report_.text(keys[row]);
            capture.is_synthetic |= key == "synthetic";
            capture.device_name = key == "device_name" ? values[row] : capture.device_name;
        }
    }
    const View stragglers = report_.table("stragglers").view();
    const auto causes = stragglers.texts("cause");
    captures = stragglers.ints("capture");
    for (std::size_t row = 0; row < stragglers.size; ++row) {
        if (has(captures[row]) && causes[row] != Text::null) {
            captures_[*captures[row]].is_straggler = true;
        }
    }
}

void PageCaptures::choose_shown() {
    const std::size_t stride = (captures_.size() + most_shown - 1) / most_shown;
    std::size_t added = 0;
    for (std::size_t number = 0; number < captures_.size(); ++number) {
        Capture& capture = captures_[number];
        if (number % stride == 0 || (capture.is_straggler && ++added <= most_added_stragglers)) {
            capture.place = shown_.size();
            shown_.push_back(static_cast<std::int64_t>(number));
        }
    }
}

void PageCaptures::Figures::write(PageJson& json) const {
    for (const auto& [name, division] : {std::pair("window", &window), std::pair("step", &step)}) {
        json.key(name).open('[');
        for (const Mean& part : *division) {
            if (part.count > 0) {
                json.rounded(part.value());
            }
        }
        json.close(']');
    }
    json.key("dividedSteps").integer(step[0].count).key("steps").integer(steps);
    json.key("stepNs").rounded(step_ns.value()).key("kernelNs").rounded(kernel_ns.sum);
    json.key("peakBytes").integer(peak_bytes).key("capacityBytes").integer(capacity_bytes);
}

void PageCaptures::write(PageJson& json) const {
    json.key("captureCount")
        .integer(captures_.size())
        .key("runs")
        .integer(find_runs(report_).size());
    json.key("synthetic").integer(std::ranges::count(captures_, true, &Capture::is_synthetic));
    all_.write(json.key("all").open('{'));
    json.close('}').key("captures").open('[');
    const View rows = report_.table("captures").view();
    const auto ranks = rows.ints("rank");
    const auto backends = rows.texts("backend");
    for (const std::int64_t number : shown_) {
        const Capture& capture = captures_[number];
        const std::string_view device = report_.text(
            capture.device_name != Text::null ? capture.device_name : backends[number]);
        json.open('{').key("capture").integer(number).key("rank").integer(ranks[number]);
        json.key("device").text(valid_utf8(device.substr(0, longest_label)));
        json.key("straggler").flag(capture.is_straggler);
        capture.write(json);
        json.close('}');
    }
    json.close(']');
}

} // namespace host
