#include <cann/tasks.hpp>

#include <msprof/text.hpp>

namespace cann {
namespace {

// A task starts when the one before it has ended and the wait is over, so the start times spread
// about as far as the durations and waits add up to: or 1,000 times as far, if in nanoseconds.
bool starts_are_nanoseconds(const Context& context, const File& file) {
    constexpr double latest_epoch_us = 4e15;
    double first = std::numeric_limits<double>::max();
    double last = 0;
    double passed_ns = 0;
    bool has_fractions = false;
    const Csv format{csv::real("Task Start Time|Start Time"), task_column::duration,
                     task_column::wait};
    context.read(file, format, [&](const auto& rows) {
        for (const auto [start, duration, wait] : rows) {
            const double own = static_cast<double>(duration);
            passed_ns += start < first ? 0 : static_cast<double>(wait.value_or(0));
            passed_ns += own;
            first = std::min(first, start);
            last = std::max(last, start);
            has_fractions |= start != std::floor(start);
        }
    });
    const double ratio = (last - first) / std::max(passed_ns, 1.0);
    return last > latest_epoch_us || (!has_fractions && ratio > 0.02 && ratio < 2);
}

std::string_view without_digits(std::string_view text) {
    return text.substr(0, text.find_last_not_of("0123456789") + 1);
}

} // namespace

csv::Field<std::int64_t> task_column::start(const Context& context, const File& file) {
    const char* const names = "Start Time(us)|Task Start Time(us)|Task Start Time|Start Time";
    if (context.peek(file, 512).find("Start Time(us)") != std::string::npos) { // as exported
        return csv::micros(names).timestamp();
    }
    const Head head(context, file);
    if (head.has("starttime") && !head.has("starttime(") && starts_are_nanoseconds(context, file)) {
        context.note(file,
                     "the start times have no unit; their spacing shows them to be nanoseconds");
        return csv::decimal(names, 0).timestamp();
    }
    return csv::micros(names).timestamp();
}

std::string core_name(std::string_view spelling) {
    std::string core = lower_case(spelling);
    return core == "ai_cpu" || core.find("aicpu") != std::string::npos ? "cpu" : core;
}

// Default/conv1/Conv2D-op12, aclnnMm_MatMulCommon_MatMulV2, trans_TransData_7 and Conv2D4.
std::string_view type_from_name(std::string_view name) {
    name = last_component(name);
    const std::string_view stem = without_digits(name);
    if (stem.ends_with("-op")) {
        return stem.substr(0, stem.size() - 3);
    }
    if (name.starts_with("aclnn") || name.ends_with("_MemSet")) {
        return take_last(name, '_');
    }
    if (stem.starts_with("trans_") && stem.size() > 7 && stem.ends_with('_')) {
        return stem.substr(6, stem.size() - 7);
    }
    if (stem.empty() || name.find('_') != std::string_view::npos) {
        return name;
    }
    return name.substr(0, stem.size() + (stem.ends_with('V') ? 1 : 0));
}

} // namespace cann
