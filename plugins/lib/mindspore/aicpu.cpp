#include <mindspore/aicpu.hpp>

#include <mindspore/scanner.hpp>
#include <msprof/text.hpp>

namespace mindspore {
namespace {

using msprof::load;

bool is_possible(const AicpuRun& run) {
    return 0 <= run.start_us && run.start_us <= run.end_us && run.end_us <= most_microseconds &&
           run.start_tick.has_value() == run.end_tick.has_value() &&
           run.start_tick.value_or(0) >= 0 && run.start_tick <= run.end_tick;
}

// Moves past a label that ends as `usual` does. Mostly it is just that, and needs no search.
[[gnu::always_inline]] inline Scanner& after_label(Scanner& scanner, std::string_view usual) {
    return scanner.take(usual) ? scanner : scanner.after(usual.back());
}

// "MICROSECONDS" or "MICROSECONDS TICK"
[[gnu::always_inline]] inline std::int64_t scan_time(Scanner& scanner, msprof::Int& tick) {
    const std::int64_t microseconds = scanner.number();
    if (scanner.blanks().at_digit()) {
        tick = scanner.number();
    } else {
        tick.reset();
    }
    return microseconds;
}

using Reading = std::pair<std::int64_t, std::int64_t>; // one moment as microseconds and as a tick

std::optional<Reading> first_binary_reading(std::string_view bytes, std::size_t size) {
    for (; bytes.size() >= size; bytes.remove_prefix(size)) {
        if (!bytes.starts_with(record_magic) ||
            (size == aicpu_mixed_records.size && !is_kind(bytes.data(), AicpuKind::task))) {
            continue;
        }
        if (const auto record = decode_aicpu_record(bytes.data(), size)) {
            return Reading{record->run.start_us, *record->run.start_tick};
        }
    }
    return std::nullopt;
}

std::optional<Reading> first_text_reading(std::string head) {
    const std::size_t size = head.size();
    std::string_view text(head.append(64, '\0').data(), size); // padded like a batch
    AicpuNode node;
    bool has_node = false;
    while (!text.empty()) {
        const std::string_view entry = msprof::trim(msprof::take_first(text, '\0'));
        if (const auto thread = has_node ? parse_aicpu_thread(entry) : std::nullopt) {
            return Reading{node.run.start_us, start_tick(node.run, *thread)};
        }
        has_node = parse_aicpu_node(entry, node);
    }
    return std::nullopt;
}

} // namespace

bool is_kind(const char* mixed_record, AicpuKind kind) {
    return load<std::uint32_t>(mixed_record, 4) == static_cast<std::uint32_t>(kind);
}

bool parse_aicpu_node(std::string_view entry, AicpuNode& node) {
    constexpr std::string_view label = "Node:";
    const std::size_t name = entry.starts_with("Thread") ? entry.size() : entry.find(label);
    const std::size_t start = entry.find(", Run ", name);
    if (start == std::string_view::npos) {
        return false;
    }
    node.name = entry.substr(0, start).substr(name + label.size());
    Scanner scanner(entry.substr(start));
    node.run.start_us = scan_time(after_label(scanner, ", Run tart:"), node.run.start_tick);
    while (scanner.ok() && !after_label(scanner, ",").blanks().at("Run e")) { // the times of copies
    }
    node.run.end_us = scan_time(after_label(scanner, "Run end:"), node.run.end_tick);
    return scanner.finished() && is_possible(node.run);
}

std::optional<AicpuThread> parse_aicpu_thread(std::string_view entry) {
    Scanner scanner(entry);
    scanner.expect("Thread");
    scanner.after('=').after('='); // when the driver took the task
    const AicpuThread thread{
        .before_tick = scanner.after('=').number(INT64_MAX / 2),
        .after_tick = after_label(scanner, ",tickAfterRun=").number(),
        .dispatch_us = after_label(scanner, ", dispatchTime=").number(UINT32_MAX),
        .total_us = after_label(scanner, " us, totalTime=").number(UINT32_MAX)};
    scanner.expect("us");
    scanner.take(".");
    return scanner.finished() && thread.before_tick <= thread.after_tick ? std::optional(thread)
                                                                         : std::nullopt;
}

std::int64_t start_tick(const AicpuRun& run, const AicpuThread& thread) {
    // On some devices the two clocks are one counter.
    const std::int64_t tick = run.start_us * ticks_per_us;
    const bool is_one_counter =
        tick + ticks_per_us > thread.before_tick && tick <= thread.after_tick;
    return run.start_tick.value_or(is_one_counter ? tick : thread.before_tick);
}

std::optional<AicpuRecord> decode_aicpu_record(const char* record, std::size_t size) {
    const bool is_mixed = size == aicpu_mixed_records.size;
    const char* const ids = record + (is_mixed ? 24 : 4);
    const char* const times = record + (is_mixed ? 24 : 0);
    const AicpuRecord decoded{.stream = load<std::uint16_t>(ids, 0),
                              .task = load<std::uint16_t>(ids, 2),
                              .run = {.start_us = load<std::int64_t>(times, 8),
                                      .end_us = load<std::int64_t>(times, 48),
                                      .start_tick = load<std::int64_t>(times, 16),
                                      .end_tick = load<std::int64_t>(times, 56)},
                              .thread = {.before_tick = load<std::int64_t>(times, 88),
                                         .after_tick = load<std::int64_t>(times, 96),
                                         .dispatch_us = load<std::uint32_t>(times, 108),
                                         .total_us = load<std::uint32_t>(times, 112)}};
    return is_possible(decoded.run) ? std::optional(decoded) : std::nullopt;
}

msprof::Int aicpu_clock_offset(const msprof::Capture& capture, const Clock& clock) {
    constexpr std::size_t head_size = std::size_t{1} << 16;
    std::optional<Reading> reading;
    if (const auto file = pick_filled(capture, aicpu_task_files)) {
        const std::string head = capture.peek(*file, head_size);
        reading = head.starts_with(record_magic) ? first_binary_reading(head, aicpu_records.size)
                                                 : first_text_reading(head);
    } else if (const auto mixed = pick_filled(capture, aicpu_mixed_files)) {
        reading = first_binary_reading(capture.peek(*mixed, head_size), aicpu_mixed_records.size);
    }
    const std::int64_t ns = reading ? clock.from_tick(reading->second) : Clock::invalid;
    return ns == Clock::invalid ? msprof::Int() : ns - reading->first * 1000;
}

} // namespace mindspore
