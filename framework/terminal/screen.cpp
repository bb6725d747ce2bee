#include "terminal/screen.hpp"

#include <fmt/core.h>

namespace host {
namespace {

constexpr std::size_t margin = 10;

} // namespace

void Screen::gap() { text_ += text_.empty() || text_.ends_with("\n\n") ? "" : "\n"; }

void Screen::heading(const std::string& title, const std::string& remark) {
    gap();
    const std::string shown = shorten(printable(title), terminal_.width);
    const std::string aside = printable(remark);
    text_ += terminal_.paint(shown, Style::bold);
    const bool fits = display_width(shown) + 2 + display_width(aside) <= terminal_.width;
    for (const std::string& line : wrap(aside, terminal_.width - 2, 2)) {
        text_ += (fits ? "  " : "\n  ") + terminal_.paint(line, Style::faint);
    }
    text_ += '\n';
}

void Screen::fact(const std::string& label, const std::string& text, Style style,
                  std::size_t lines) {
    std::string lead = shorten(printable(label), margin - 1);
    for (const std::string& line : wrap(printable(text), terminal_.width - margin, lines)) {
        text_ += fmt::format("{}{:{}}{}\n", terminal_.paint(lead, style), "",
                             margin - display_width(lead), line);
        lead.clear();
    }
}

void Screen::path(const std::string& label, const std::string& path) {
    text_ +=
        terminal_.paint(fmt::format("{:{}}", label, margin), Style::bold) + printable(path) + '\n';
}

} // namespace host
