#include "terminal/terminal.hpp"

#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

namespace host {
namespace {

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool continues_letter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

// The longest start of the text that fits.
std::string_view head(std::string_view text, std::size_t width) {
    text = text.substr(0, 4 * width + 4);
    for (std::size_t end = 0, used = 0; end < text.size();) {
        std::size_t next = end + 1;
        while (next < text.size() && continues_letter(text[next])) {
            ++next;
        }
        used += display_width(text.substr(end, next - end));
        if (used > width) {
            return text.substr(0, end);
        }
        end = next;
    }
    return text;
}

std::string_view tail(std::string_view text, std::size_t width) {
    text.remove_prefix(text.size() - std::min(text.size(), 4 * width));
    while (!text.empty() && (continues_letter(text.front()) || display_width(text) > width)) {
        text.remove_prefix(1);
    }
    return text;
}

// A bracket after a space is part of the name, as in "Memcpy HtoD (Pinned -> Device)".
std::string without_parameters(std::string name) {
    name.erase(0, name.starts_with("void ") ? 5 : 0);
    int depth = 0;
    for (std::size_t at = name.ends_with(')') ? name.size() : 0; at > 1; --at) {
        depth += (name[at - 1] == ')' ? 1 : 0) - (name[at - 1] == '(' ? 1 : 0);
        if (depth == 0) {
            return name[at - 2] == ' ' ? name : name.substr(0, at - 1);
        }
    }
    return name;
}

std::string without_namespaces(std::string_view name) {
    constexpr std::string_view anonymous = "(anonymous namespace)::";
    std::string kept;
    std::size_t word = 0; // where the last identifier begins
    while (!name.empty()) {
        if (name.starts_with(anonymous)) {
            name.remove_prefix(anonymous.size());
        } else if (name.starts_with("::") && word < kept.size()) {
            kept.resize(word);
            name.remove_prefix(2);
        } else {
            kept += name.front();
            name.remove_prefix(1);
            const auto last = static_cast<unsigned char>(kept.back());
            word = std::isalnum(last) != 0 || last == '_' ? word : kept.size();
        }
    }
    return kept;
}

} // namespace

Terminal Terminal::on(int descriptor) {
    Terminal terminal;
    terminal.is_interactive = ::isatty(descriptor) == 1 && environment("TERM") != "dumb";
    terminal.has_colour = terminal.is_interactive && environment("NO_COLOR").empty();
    winsize size{};
    ::ioctl(descriptor, TIOCGWINSZ, &size);
    const std::int64_t columns = msprof::parse_integer(environment("COLUMNS")).value_or(0);
    if (const std::int64_t known = columns > 0 ? columns : size.ws_col; known > 0) {
        terminal.width = static_cast<std::size_t>(std::clamp<std::int64_t>(known, 40, 1000));
    }
    return terminal;
}

std::string Terminal::paint(const std::string& text, Style style) const {
    return has_colour && style != Style::plain && !text.empty()
               ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text)
               : text;
}

std::size_t display_width(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
        return text.size();
    }
    // fmt pads by display width, so the padding it adds gives the width away.
    const std::size_t field = 2 * text.size() + 1;
    return field + text.size() - fmt::formatted_size("{:{}}", text, field);
}

std::string shorten(std::string name, std::size_t width) {
    const auto fits = [&] { return display_width(name) <= width; };
    name = fits() ? name : without_parameters(name);
    name = fits() ? name : without_namespaces(name);
    if (fits()) {
        return name;
    }
    const std::size_t room = std::max<std::size_t>(width, 1) - 1;
    const std::size_t mark = name.find_first_of("</");
    std::size_t start = room * 2 / 3;
    if (mark != std::string::npos) {
        start = name[mark] == '<' ? room : 0;
    }
    return fmt::format("{}…{}", head(name, start), tail(name, room - start));
}

Names wrap(std::string_view text, std::size_t width, std::size_t most) {
    Names lines;
    while (!text.empty()) {
        std::string_view line = head(text, width);
        const bool is_last = line.size() < text.size() && lines.size() + 1 == most;
        line = is_last ? head(text, width - 1) : line;
        if (const std::size_t space = text.rfind(' ', line.size());
            line.size() < text.size() && space != std::string_view::npos && space > 0) {
            line = line.substr(0, space);
        }
        lines.push_back(std::string(line) + (is_last ? "…" : ""));
        text = is_last ? "" : msprof::trim(text.substr(line.size()));
    }
    return lines;
}

std::string bar(double share, std::size_t width) {
    constexpr std::array ends{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const double cells = (share > 0 ? std::min(share, 1.0) : 0) * static_cast<double>(width);
    const auto eighths = static_cast<std::size_t>(std::lround(cells * 8));
    return join(Names(eighths / 8, "█"), "") + ends.at(eighths % 8);
}

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", msprof::format_count(count), noun, count == 1 ? "" : "s");
}

} // namespace host
