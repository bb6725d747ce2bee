#include "facts.hpp"

#include <analysis/intervals.hpp>

namespace advice {

using namespace msprof;
using analysis::accumulate;
using analysis::bounded;

std::int64_t median(std::vector<std::int64_t> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.empty() ? 0 : *middle;
}

std::int64_t scaled(std::int64_t time, double share) {
    return std::llround(static_cast<double>(time) * std::clamp(share, 0.0, 1.0));
}

Facts::Facts(const Capture& from) : capture(from) {
    read_breakdown();
    read_steps();
    read_fetches();
    read_kernels();
    for (const std::int64_t time : {device.total, steps_total, kernels_total, fetches.covered}) {
        basis = basis > 0 ? basis : time;
    }
}

std::int64_t Facts::on_basis(std::int64_t part, std::int64_t total) const {
    return scaled(part, analysis::ratio(basis, total));
}

std::int64_t Facts::on_clock(std::int64_t kernel_time) const {
    return scaled(kernel_time,
                  analysis::ratio(device.total > 0 ? device.compute : basis, kernels_total));
}

void Facts::read_breakdown() {
    const Batch table = capture.table("breakdown");
    const auto numbers = table.ints("step");
    std::optional<std::size_t> whole;
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (numbers[row]) {
            rows.push_back(row);
        } else {
            whole = row;
        }
    }
    if (!whole) {
        return;
    }
    std::ranges::sort(rows, {}, [&](std::size_t row) { return numbers[row]; });
    // What the first step took beyond the median of the others.
    const auto excess = [&](const Amounts& column) -> std::int64_t {
        std::vector<std::int64_t> later;
        for (std::size_t index = 1; index < rows.size(); ++index) {
            later.push_back(column[rows[index]]);
        }
        return later.size() < 2 ? 0 : bounded(column[rows.front()] - median(std::move(later)));
    };
    const Amounts totals(table, "total_ns");
    const std::int64_t slower = excess(totals);
    const bool warms_up = slower > 0 && slower * 3 >= totals[rows.front()];
    const auto steady = [&](const char* name) {
        const Amounts column(table, name);
        return bounded(column[*whole] - (warms_up ? excess(column) : 0));
    };
    device = {steady("total_ns"),         steady("compute_ns"),
              steady("communication_ns"), steady("exposed_communication_ns"),
              steady("exposed_copy_ns"),  steady("idle_ns")};
    read_idle_causes(Amounts(table, "idle_ns")[*whole] - device.idle);
}

void Facts::read_idle_causes(std::int64_t warm_up) {
    const Batch table = capture.table("idle_causes");
    if (table.empty()) {
        idle.no_launch = device.idle;
        return;
    }
    for (std::size_t row = 0; row < table.size(); ++row) {
        const auto amount = [&](const char* name) { return Amounts(table, name)[row]; };
        const std::string_view cause = text(table.texts("cause")[row]);
        const std::int64_t explained = amount("input_ns") + amount("synchronize_ns");
        accumulate(idle.input, amount("input_ns"));
        accumulate(idle.synchronize, amount("synchronize_ns"));
        if (cause == "host_late") {
            idle.late_launches = bounded(amount("total_ns") - explained);
        } else if (cause == "short_gap") {
            idle.short_gaps = amount("total_ns");
        } else {
            idle.no_launch = bounded(amount("no_launch_ns") - explained);
        }
    }
    // Warming up is compiling and allocating on the host, so it is sought there first.
    for (std::int64_t* part :
         {&idle.late_launches, &idle.no_launch, &idle.input, &idle.synchronize, &idle.short_gaps}) {
        const std::int64_t taken = std::min(*part, warm_up);
        *part -= taken;
        warm_up -= taken;
    }
}

void Facts::read_steps() {
    const Batch table = capture.table("steps");
    const auto numbers = table.ints("step");
    const Amounts intervals(table, "interval_ns");
    const Amounts totals(table, "total_ns");
    const Amounts passes(table, "forward_backward_ns");
    const Amounts tails(table, "tail_ns");
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (numbers[row] && totals[row] > 0) {
            // Some vendors leave the interval out of a step's total.
            const std::int64_t parts = bounded(intervals[row] + passes[row] + tails[row]);
            steps.push_back({*numbers[row], std::max(totals[row], parts), intervals[row]});
        }
    }
    std::ranges::sort(steps, {},
                      [](const Step& step) { return std::pair(step.number, step.total); });
    steps.erase(steps.begin(), steps.begin() + (steps.empty() ? 0 : 1));
    for (const Step& step : steps) {
        accumulate(steps_total, step.total);
    }
}

void Facts::read_fetches() {
    const Batch table = capture.table("input_waits");
    const auto starts = table.ints("start_ns");
    const auto queue_sizes = table.ints("queue_size");
    const Amounts waits(table, "wait_ns");
    const auto time = [&](std::size_t row) {
        return analysis::Interval::of(starts[row].value_or(0), waits[row]);
    };
    std::size_t first = 0;
    for (std::size_t row = 0; row < table.size(); ++row) {
        first = time(row).start < time(first).start ? row : first;
    }
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (row == first) {
            continue;
        }
        ++fetches.count;
        fetches.covered = std::max(fetches.covered, bounded(time(row).end - time(first).end));
        if (queue_sizes[row].value_or(0) == 0) {
            ++fetches.starved;
            accumulate(fetches.stalled, waits[row]);
        }
    }
    fetches.covered = std::max(fetches.covered, fetches.stalled);
}

void Facts::read_kernels() {
    const auto sum = [&](const char* name, const char* key, Text wanted) {
        const Batch table = capture.table(name);
        const auto keys = table.texts(key);
        const Amounts totals(table, "total_ns");
        std::int64_t total = 0;
        for (std::size_t row = 0; row < table.size(); ++row) {
            accumulate(total, keys[row] == wanted || keys[row] == Text::null ? totals[row] : 0);
        }
        return total;
    };
    kernels_total = sum("kernels", "kind", kind::compute);
    if (kernels_total == 0) {
        kernels_total = sum("operator_types", "side", capture.intern("device"));
    }
}

} // namespace advice
