#include "terminal/progress.hpp"

#include "base/log.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>
#include <unistd.h>

namespace host {
namespace {

// The cursor goes back to the line's start, so that a warning replaces the bar.
void show(const std::string& line) { (void)std::fputs(("\x1b[K" + line + '\r').c_str(), stderr); }

std::string time_left(double seconds) {
    const auto whole = static_cast<std::int64_t>(std::ceil(std::min(seconds, 1e9)));
    return whole < 100 ? fmt::format("{} s left", whole)
                       : fmt::format("{} min left", (whole + 30) / 60);
}

} // namespace

ProgressBar::ProgressBar() : terminal_(Terminal::on(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
    if (is_shown_) {
        show("");
    }
}

void ProgressBar::update(std::uint64_t done_bytes, std::uint64_t total_bytes) {
    const Clock::time_point now = Clock::now();
    if (!terminal_.is_interactive || now < next_ || total_bytes == 0 || log::is_verbose()) {
        return;
    }
    next_ = now + std::chrono::milliseconds(100);
    const auto done = static_cast<double>(done_bytes);
    const auto total = static_cast<double>(total_bytes);
    const double rate = done / std::chrono::duration<double>(now - start_).count();
    std::string outlook = done_bytes == 0 ? "starting" : "analysing";
    if (done_bytes > 0 && done_bytes < total_bytes) {
        outlook = time_left((total - done) / rate);
    }
    const std::size_t cells = std::min<std::size_t>(terminal_.width / 4, 30);
    const std::string figures =
        fmt::format("{:3.0f}% of {}, {}, {}", std::floor(100 * done / total),
                    msprof::format_bytes(static_cast<std::int64_t>(total_bytes)),
                    msprof::format_rate(rate), outlook);
    show(fmt::format(
        "[{}] {}",
        terminal_.paint(fmt::format("{:{}}", bar(done / total, cells), cells), Style::cyan),
        shorten(figures, terminal_.width - cells - 4)));
    is_shown_ = true;
}

} // namespace host
