// Rules about how well the device computes.
#include "rules.hpp"

#include <fmt/format.h>

#include <map>

namespace advice {
namespace {

using namespace msprof;
using analysis::accumulate;
using analysis::ratio;

struct Kernel {
    Text name;
    Text launcher; // its operator
    Text core;
    std::int64_t count;
    std::int64_t total;

    Text label() const { return launcher != Text::null ? launcher : name; }
};

template <class Visit> void each_compute_kernel(const Facts& facts, Visit visit) {
    const Batch table = facts.capture.table("kernels");
    const auto kinds = table.texts("kind");
    const auto names = table.texts("name");
    const auto operators = table.texts("operator");
    const auto cores = table.texts("core");
    const Amounts counts(table, "count");
    const Amounts totals(table, "total_ns");
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (counts[row] > 0 && (kinds[row] == kind::compute || kinds[row] == Text::null)) {
            visit(Kernel{names[row], operators[row], cores[row], counts[row], totals[row]});
        }
    }
}

// The comma-separated names of an option.
class Words {
public:
    explicit Words(std::string_view list) {
        while (!list.empty()) {
            if (const std::string_view word = trim(take_first(list, ',')); !word.empty()) {
                words_.push_back(word);
                initials_[static_cast<unsigned char>(word.front())] = true;
            }
        }
    }

    bool has(std::string_view word) const { return std::ranges::count(words_, word) > 0; }

    // The last that stands in the last part of a name with no letter beside it, or nothing.
    std::string_view find_in(std::string_view name) const {
        const auto is_letter = [&](std::size_t at) {
            return at < name.size() && (name[at] | 0x20) >= 'a' && (name[at] | 0x20) <= 'z';
        };
        for (std::size_t at = name.size() - 1; at < name.size() && name[at] != '/'; --at) {
            if (!initials_[static_cast<unsigned char>(name[at])] || is_letter(at - 1)) {
                continue;
            }
            for (const std::string_view word : words_) {
                if (name.substr(at).starts_with(word) && !is_letter(at + word.size())) {
                    return word;
                }
            }
        }
        return {};
    }

private:
    std::vector<std::string_view> words_;
    std::array<bool, 256> initials_{};
};

const char* advice_for_pipe(std::string_view pipe) {
    if (pipe == "load" || pipe == "store") {
        return "These operators wait for memory, not arithmetic. Fuse them with their neighbours, "
               "use a smaller type, and align their shapes to the hardware's tiles.";
    }
    return "These operators spend their time outside the arithmetic units. Give them larger, "
           "aligned and static shapes, or replace them with fused ones.";
}

} // namespace

// Such a kernel is mostly the fixed cost of starting one, and brings a pause of its own.
Verdict tiny_kernels(const Facts& facts) {
    constexpr std::int64_t least_runs = 100;
    const std::int64_t limit = facts.capture.option(option::tiny_ns);
    std::int64_t runs = 0;
    std::int64_t tiny_runs = 0;
    Tally tiny;
    each_compute_kernel(facts, [&](const Kernel& kernel) {
        accumulate(runs, kernel.count);
        if (kernel.total / kernel.count < limit) {
            accumulate(tiny_runs, kernel.count);
            tiny.add(facts.text(kernel.label()), kernel.total);
        }
    });
    const std::int64_t pauses = scaled(facts.idle.short_gaps, ratio(tiny_runs, runs));
    const std::int64_t cost = facts.on_clock(tiny.total()) + pauses;
    if (tiny_runs < least_runs || !facts.matters(cost, option::tiny_share)) {
        return {};
    }
    return Finding{"tiny-kernels",
                   "kernels",
                   cost,
                   "Tiny kernels and their pauses take " + facts.share(cost) + " of the time",
                   fmt::format("{} of {} runs are of kernels that average under {}; they take {}. "
                               "Most of it: {}.",
                               format_count(tiny_runs), format_count(runs), format_duration(limit),
                               format_duration(tiny.total()), tiny.leaders()),
                   "Fuse them: compile the model, and use fused optimiser and normalisation "
                   "operators. A larger batch also gives each kernel more to do."};
}

Verdict cpu_fallback(const Facts& facts) {
    const Text cpu = facts.capture.intern("cpu");
    const Words expected(facts.capture.option(option::cpu_only));
    std::int64_t runs = 0;
    Tally fallen;
    each_compute_kernel(facts, [&](const Kernel& kernel) {
        if (kernel.core == cpu && expected.find_in(facts.text(kernel.name)).empty()) {
            accumulate(runs, kernel.count);
            fallen.add(facts.text(kernel.name), kernel.total);
        }
    });
    const std::int64_t cost = facts.on_clock(fallen.total());
    if (!facts.matters(cost, option::fallback_share)) {
        return {};
    }
    return Finding{"cpu-fallback",
                   "kernels",
                   cost,
                   "Operators on the device's CPU cores take " + facts.share(cost) + " of the time",
                   fmt::format("Runs on general-purpose cores: {}, taking {}. Most of it: {}.",
                               format_count(runs), format_duration(fallen.total()),
                               fallen.leaders()),
                   "Give them a type that the compute cores support (int32 for int64, float32 for "
                   "float64), replace them with operators that run there, or run them beside other "
                   "work on a stream of their own."};
}

// Some captures name conversions by operator type and some only in the kernel's name.
Verdict conversions(const Facts& facts) {
    const Words words(facts.capture.option(option::conversions));
    Tally by_name;
    each_compute_kernel(facts, [&](const Kernel& kernel) {
        if (const auto word = words.find_in(facts.text(kernel.name)); !word.empty()) {
            by_name.add(word, kernel.total);
        }
    });
    const Batch table = facts.capture.table("operator_types");
    const Text device = facts.capture.intern("device");
    const auto types = table.texts("type");
    const auto sides = table.texts("side");
    const Amounts totals(table, "total_ns");
    Tally by_type;
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (sides[row] == device && words.has(facts.text(types[row]))) {
            by_type.add(facts.text(types[row]), totals[row]);
        }
    }
    const bool typed = by_type.total() >= by_name.total();
    const Tally& found = typed ? by_type : by_name;
    const std::int64_t cost = facts.on_clock(found.total());
    if (!facts.matters(cost, option::conversion_share)) {
        return {};
    }
    return Finding{"conversions",
                   typed ? "operator_types" : "kernels",
                   cost,
                   "Layout and type conversions take " + facts.share(cost) + " of the time",
                   fmt::format("{} of {} of kernel time only converts: {}.",
                               format_duration(found.total()), format_duration(facts.kernels_total),
                               found.leaders()),
                   "Keep tensors in one type and in the layout that their consumers want, and "
                   "convert weights once instead of in every step."};
}

// An operator that another pipe limits could at best run as fast as its arithmetic.
Verdict limiting_pipe(const Facts& facts) {
    struct Use {
        std::string_view busiest;
        std::int64_t busy = 0;
        std::int64_t arithmetic = 0;
        std::int64_t total = 0;
    };
    const Batch table = facts.capture.table("pipe_use");
    const auto types = table.texts("type");
    const auto pipes = table.texts("pipe");
    const Amounts totals(table, "total_ns");
    const Amounts busy(table, "busy_ns");
    std::map<std::string_view, Use> by_type;
    for (std::size_t row = 0; row < table.size(); ++row) {
        Use& use = by_type[facts.text(types[row])];
        const std::string_view pipe = facts.text(pipes[row]);
        if (pipe == "matrix" || pipe == "vector") {
            use.arithmetic = std::max(use.arithmetic, busy[row]);
        }
        if (busy[row] > use.busy) {
            use = {pipe, busy[row], use.arithmetic, totals[row]};
        }
    }
    const double least_busy = facts.capture.option(option::pipe_busy);
    std::map<std::string_view, Tally> by_pipe;
    for (const auto& [type, use] : by_type) {
        if (ratio(use.busy, use.total) >= least_busy && use.busy > use.arithmetic) {
            by_pipe[use.busiest].add(type, use.busy - use.arithmetic);
        }
    }
    const auto worst =
        std::ranges::max_element(by_pipe, {}, [](auto& pipe) { return pipe.second.total(); });
    const std::int64_t cost = worst == by_pipe.end() ? 0 : facts.on_clock(worst->second.total());
    if (!facts.matters(cost, option::pipe_share)) {
        return {};
    }
    const auto& [pipe, limited] = *worst;
    return Finding{
        "limiting-pipe",
        "pipe_use",
        cost,
        fmt::format("Waiting for the {} pipe takes {} of the time", pipe, facts.share(cost)),
        fmt::format("Where it is the busiest pipe and at least {} busy, it works {} longer than "
                    "the arithmetic units. Most of it: {}.",
                    format_share(least_busy), format_duration(limited.total()), limited.leaders()),
        advice_for_pipe(pipe)};
}

// Allocators reserve nearly everything by design, so only what is in use counts.
Verdict memory_pressure(const Facts& facts) {
    const Batch table = facts.capture.table("memory_peaks");
    const Amounts peaks(table, "peak_bytes");
    const Amounts capacities(table, "capacity_bytes");
    const auto fill = [&](std::size_t row) { return ratio(peaks[row], capacities[row]); };
    std::size_t fullest = 0;
    for (std::size_t row = 0; row < table.size(); ++row) {
        fullest = fill(row) > fill(fullest) ? row : fullest;
    }
    if (fill(fullest) == 0 || fill(fullest) < facts.capture.option(option::memory_full)) {
        return {};
    }
    return Finding{"memory-pressure",
                   "memory_peaks",
                   std::nullopt,
                   "Device memory peaks at " + format_share(fill(fullest)) + " of its capacity",
                   fmt::format("The {} peak is {} of {}.",
                               facts.text(table.texts("source")[fullest]),
                               format_bytes(peaks[fullest]), format_bytes(capacities[fullest])),
                   "A larger input or fragmentation may run it out of memory. Recompute "
                   "activations, shard the optimiser's state, or lower the micro-batch size."};
}

} // namespace advice
