#include <mindspore/clock.hpp>

#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

namespace mindspore {
namespace {

constexpr std::int64_t ns_per_second = 1'000'000'000;
constexpr std::int64_t least_unix_ns = ns_per_second * ns_per_second; // so has all 19 digits

__extension__ using Wide = unsigned __int128;

} // namespace

std::string small_file(const msprof::Capture& capture, std::string_view pattern) {
    const auto file = pick(capture, {pattern});
    return file ? capture.peek(*file, info_limit) : "";
}

std::string_view json_scalar(std::string_view text, std::string_view key) {
    const std::size_t at = text.find('"' + std::string(key) + '"');
    if (at == std::string_view::npos) {
        return {};
    }
    text.remove_prefix(at + key.size() + 2);
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n:\"")));
    const std::size_t end = text.find_first_of("\",}]");
    return end == std::string_view::npos ? "" : msprof::trim(text.substr(0, end));
}

msprof::Int labelled_number(std::string_view text, std::string_view key) {
    const std::size_t at = text.find(key);
    if (at == std::string_view::npos) {
        return std::nullopt;
    }
    text.remove_prefix(at);
    const std::size_t end = text.find_first_of("\r\n");
    std::string_view line = text.substr(0, end);
    const msprof::Int number = msprof::parse_integer(msprof::trim(msprof::take_last(line, ':')));
    return end != std::string_view::npos || number >= least_unix_ns ? number : std::nullopt;
}

Clock::Clock(const msprof::Capture& capture)
    : is_foreign_(pick(capture, {"msprof_*", "op_summary*"}).has_value()) {
    const std::string info = small_file(capture, "info.json.#");
    const auto hertz = msprof::parse_decimal(json_scalar(info, "hwts_frequency"), 6);
    if (hertz >= 1000 && hertz <= 1000 * ns_per_second) {
        hertz_ = *hertz;
    }
    ns_per_tick_ = ns_per_second % hertz_ == 0 ? ns_per_second / hertz_ : 0;
    most_ticks_ = static_cast<std::uint64_t>(
        std::min<Wide>(Wide{longest_ns} * hertz_ / ns_per_second, longest_ns));

    const auto is_time = [](msprof::Int ns) { return ns >= 0 && ns <= longest_ns; };
    const auto host =
        labelled_number(small_file(capture, "host_start.log.#"), "clock_monotonic_raw");
    const auto tick = labelled_number(small_file(capture, "dev_start.log.#"), "cntvct");
    if (is_time(host) && tick > 0 && duration(*tick) != invalid) {
        tick_offset_ns_ = *host - duration(*tick);
        is_tied_ = true;
    }

    const std::string anchor = small_file(capture, "start_time_#.txt");
    const auto anchor_host = labelled_number(anchor, "host_monotonic_raw_time");
    const auto anchor_gpu = labelled_number(anchor, "gpu_start_time");
    if (capture.backend() == "gpu" && is_time(anchor_host) && is_time(anchor_gpu)) {
        host_offset_ns_ = *anchor_gpu - *anchor_host;
        is_tied_ = true;
    }

    const auto file =
        pick(capture, {capture.backend() == "gpu" ? "start_time_#.txt" : "dev_start.log.#"});
    if (file && !is_tied_) {
        capture.warn(*file, "a clock file is absent, cut off or damaged, so the device's times are "
                            "not tied to the host's");
    }
}

std::int64_t Clock::scaled(std::uint64_t ticks) const {
    return static_cast<std::int64_t>((Wide{ticks} * ns_per_second + hertz_ / 2) / hertz_);
}

} // namespace mindspore
