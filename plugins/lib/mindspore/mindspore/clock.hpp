// The one clock on which all plugins place a MindSpore capture's times.
//
// On Ascend it is the host's monotonic clock if the clock files tie the device's ticks to it, and
// otherwise the ticks in nanoseconds. On a GPU it is the GPU's clock; on a CPU, the host's.
#pragma once

#include <mindspore/side_files.hpp>

namespace mindspore {

inline constexpr auto clock_files = std::to_array<std::string_view>(
    {"host_start.log.#", "dev_start.log.#", "info.json.#", "start_time_#.txt"});

class Clock {
public:
    // Stands for a time that no clock shows. The host drops and reports a span that has it.
    static constexpr std::int64_t invalid = MSPROF_NULL_INT;

    // Claim with ClaimOptions::clock. It reports damaged clock files, so make one per run.
    explicit Clock(const msprof::Capture& capture);

    // A number of device ticks in nanoseconds, or `invalid`.
    std::int64_t duration(std::uint64_t ticks) const {
        if (ticks > most_ticks_) [[unlikely]] {
            return invalid;
        }
        return ns_per_tick_ != 0 ? static_cast<std::int64_t>(ticks) * ns_per_tick_ : scaled(ticks);
    }

    // A reading of the device's tick counter on the capture's clock, or `invalid`.
    std::int64_t from_tick(std::uint64_t tick) const {
        const std::int64_t ns = duration(tick);
        return ns == invalid ? invalid : ns + tick_offset_ns_;
    }

    // Host monotonic nanoseconds on the capture's clock, or `invalid`.
    std::int64_t from_host(std::int64_t ns) const {
        return ns < 0 || ns > longest_ns ? invalid : ns + host_offset_ns_;
    }

    std::int64_t tick_hertz() const { return hertz_; }

    // Whether host times and device times can be compared.
    bool is_tied_to_host() const { return is_tied_; }

    // Whether a vendor export sets the capture's clock instead, so that none of the above is on it.
    bool is_foreign() const { return is_foreign_; }

    // The texts of info.json and host_start.log, which hold more than the clock needs.
    std::string_view device_info() const { return device_info_; }
    std::string_view host_start() const { return host_start_; }

private:
    static constexpr std::int64_t longest_ns = (std::int64_t{1} << 62) - 1;

    std::int64_t scaled(std::uint64_t ticks) const;

    std::string device_info_;
    std::string host_start_;
    std::int64_t hertz_ = 100'000'000;
    std::int64_t ns_per_tick_ = 0; // 0 if that is not a whole number
    std::uint64_t most_ticks_ = 0;
    std::int64_t tick_offset_ns_ = 0;
    std::int64_t host_offset_ns_ = 0;
    bool is_tied_ = false;
    bool is_foreign_ = false;
};

} // namespace mindspore
