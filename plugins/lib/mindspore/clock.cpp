#include <mindspore/clock.hpp>

#include <msprof/decimal.hpp>

namespace mindspore {
namespace {

constexpr std::int64_t ns_per_second = 1'000'000'000;

__extension__ using Wide = unsigned __int128;

} // namespace

Clock::Clock(const msprof::Capture& capture)
    : is_foreign_(pick(capture, {"msprof_*", "op_summary*"}).has_value()) {
    device_info_ = read_settings(capture, {"info.json.#"},
                                 "it may lack the tick rate, without which times assume 100 MHz")
                       .text;
    const std::string_view megahertz = json_scalar(device_info_, "hwts_frequency");
    const auto hertz = msprof::parse_decimal(megahertz, 6);
    if (hertz >= 1000 && hertz <= 1000 * ns_per_second) {
        hertz_ = *hertz;
    } else if (!megahertz.empty()) {
        capture.error(*pick(capture, {"info.json.#"}),
                      "the tick rate is impossible, so times assume 100 MHz");
    }
    ns_per_tick_ = ns_per_second % hertz_ == 0 ? ns_per_second / hertz_ : 0;
    most_ticks_ = static_cast<std::uint64_t>(
        std::min<Wide>(Wide{longest_ns} * hertz_ / ns_per_second, longest_ns));

    const auto is_time = [](msprof::Int ns) { return ns >= 0 && ns <= longest_ns; };
    bool is_damaged = false;
    const auto readings = [&](std::string_view name, std::initializer_list<std::string_view> keys) {
        SideFile file =
            read_readings(capture, name, keys, "the device's times may not be tied to the host's");
        is_damaged |= file.is_damaged;
        return std::move(file.text);
    };
    host_start_ = readings("host_start.log.#", {"clock_monotonic_raw"});
    const auto host = labelled_number(host_start_, "clock_monotonic_raw");
    const auto tick = labelled_number(readings("dev_start.log.#", {"cntvct"}), "cntvct");
    if (is_time(host) && tick > 0 && duration(*tick) != invalid) {
        tick_offset_ns_ = *host - duration(*tick);
        is_tied_ = true;
    }

    const bool is_gpu = capture.backend() == "gpu";
    const std::string anchor =
        is_gpu ? readings("start_time_#.txt", {"host_monotonic_raw_time", "gpu_start_time"}) : "";
    const auto anchor_host = labelled_number(anchor, "host_monotonic_raw_time");
    const auto anchor_gpu = labelled_number(anchor, "gpu_start_time");
    if (is_time(anchor_host) && is_time(anchor_gpu)) {
        host_offset_ns_ = *anchor_gpu - *anchor_host;
        is_tied_ = true;
    }

    const auto file = pick(capture, {is_gpu ? "start_time_#.txt" : "dev_start.log.#"});
    if (file && !is_tied_ && !is_damaged) {
        capture.warn(*file, "a clock reading is absent or impossible, so the device's times are "
                            "not tied to the host's");
    }
}

std::int64_t Clock::scaled(std::uint64_t ticks) const {
    return static_cast<std::int64_t>((Wide{ticks} * ns_per_second + hertz_ / 2) / hertz_);
}

} // namespace mindspore
