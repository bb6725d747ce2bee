#include <chrome_trace/repair.hpp>
#include <msprof/text.hpp>

namespace chrome_trace {
namespace {

// Bounds every look ahead, so that repair stays linear.
constexpr std::size_t look_ahead = 256;

enum class Role : std::uint8_t { key, member, item };

bool take(std::string_view& text, std::string_view any_of) {
    while (!text.empty() && msprof::is_blank(text.front())) {
        text.remove_prefix(1);
    }
    const bool found = !text.empty() && any_of.find(text.front()) != std::string_view::npos;
    text.remove_prefix(found ? 1 : 0);
    return found;
}

bool starts_with_key(std::string_view text) {
    if (!take(text, "\"")) {
        return false;
    }
    const std::size_t end = text.find('"');
    text.remove_prefix(end == std::string_view::npos ? 0 : end + 1);
    return end == std::string_view::npos || take(text, ":");
}

// Whether a string can end where `rest` begins.
bool can_end(Role role, std::string_view rest) {
    rest = rest.substr(0, look_ahead);
    if (role == Role::key) {
        return true;
    }
    bool closed = false;
    while (take(rest, "}]")) {
        closed = true;
    }
    if (!take(rest, ",")) {
        return rest.empty();
    }
    if (role == Role::item || starts_with_key(rest)) {
        return true;
    }
    return take(rest, closed ? "{[}" : "}") || rest.empty();
}

// Copies the string whose opening quote was just taken from `text`. False if it never ends.
bool copy_string(std::string_view& text, Role role, std::string& out) {
    out += '"';
    bool escapes_quotes = false;
    while (!text.empty()) {
        const char c = text.front();
        text.remove_prefix(1);
        if (c == '"' && can_end(role, text)) {
            out += '"';
            return true;
        }
        if (c == '"') {
            out += "\\\"";
        } else if (c == '\\' && text.starts_with('"') && role == Role::member && !escapes_quotes &&
                   can_end(role, text.substr(1))) {
            out += "\\\\";
        } else if (c == '\\' && (text.starts_with('"') || text.starts_with('\\'))) {
            escapes_quotes |= text.starts_with('"');
            out += {c, text.front()};
            text.remove_prefix(1);
        } else if (static_cast<unsigned char>(c) < ' ') {
            out += {'\\', 'u', '0', '0', c < 16 ? '0' : '1', "0123456789abcdef"[c % 16]};
        } else {
            out += c;
        }
    }
    return false;
}

} // namespace

std::string escape_strings(std::string_view text) {
    std::string out;
    out.reserve(text.size() + 16);
    std::string open_brackets;
    char last = '\0';
    while (!text.empty()) {
        const char c = text.front();
        text.remove_prefix(1);
        if (c == '"') {
            const Role role = !open_brackets.ends_with('{') ? Role::item
                              : last == ':'                 ? Role::member
                                                            : Role::key;
            if (const std::size_t size = out.size(); !copy_string(text, role, out)) {
                out.resize(size);
            }
        } else {
            out += c;
        }
        if (c == '{' || c == '[') {
            open_brackets += c;
        } else if ((c == '}' || c == ']') && !open_brackets.empty()) {
            open_brackets.pop_back();
        }
        last = msprof::is_blank(c) ? last : c;
    }
    return out;
}

} // namespace chrome_trace
