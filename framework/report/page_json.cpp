#include "report/page_json.hpp"

#include "report/formatting.hpp"

#include <algorithm>

namespace host {
namespace {

void append_page_text(std::string& out, std::string_view text) {
    std::string quoted;
    if (text.size() > PageJson::longest_text) {
        std::size_t end = PageJson::longest_text;
        while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) {
            --end;
        }
        append_json(quoted, std::string(text.substr(0, end)) + "…");
    } else {
        append_json(quoted, text);
    }
    std::string_view rest = quoted;
    for (std::size_t at = 0; (at = rest.find('<')) != std::string_view::npos;
         rest.remove_prefix(at + 1)) {
        out.append(rest.substr(0, at)).append("\\u003c");
    }
    out += rest;
}

Text text_at(const msprof_column& column, std::size_t row) {
    return column.type == MSPROF_TEXT && column.values != nullptr
               ? static_cast<const Text*>(column.values)[row]
               : Text::null;
}

} // namespace

void PageJson::separate() {
    if (!document_.empty() && document_.back() != '[' && document_.back() != '{' &&
        document_.back() != ':') {
        document_ += ',';
    }
}

PageJson& PageJson::raw(std::string_view value) {
    separate();
    document_ += value;
    return *this;
}

PageJson& PageJson::open(char bracket) { return raw({&bracket, 1}); }

PageJson& PageJson::close(char bracket) {
    document_ += bracket;
    return *this;
}

PageJson& PageJson::key(const char* name) { return text(name).close(':'); }

PageJson& PageJson::text(std::string_view value) {
    separate();
    append_page_text(document_, value);
    return *this;
}

PageJson& PageJson::integer(Int value) {
    if (!value) {
        return raw("null");
    }
    separate();
    append_number(document_, *value);
    return *this;
}

PageJson& PageJson::rounded(Float value) {
    if (!value || !std::isfinite(*value)) {
        return raw("null");
    }
    double digits = std::clamp(*value, -1e30, 1e30);
    std::int64_t exponent = 0;
    for (; std::abs(digits) >= 9999.5; digits /= 10) {
        ++exponent;
    }
    integer(std::llround(digits));
    if (exponent > 0) {
        document_ += 'e';
        append_number(document_, exponent);
    }
    return *this;
}

std::string PageJson::encode(const View& rows, std::size_t row) {
    std::string out = "[";
    for (const msprof_column& column : rows.columns) {
        out += out.size() > 1 ? "," : "";
        const Text name = text_at(column, row);
        if (name == Text::null) {
            append_json(out, column, row, strings_);
            continue;
        }
        const auto [entry, is_new] = name_indices_.try_emplace(name, std::ssize(name_indices_));
        if (is_new) {
            names_ += names_.empty() ? "" : ",";
            append_page_text(names_, strings_[name]);
        }
        append_number(out, entry->second);
    }
    return out + ']';
}

std::size_t PageJson::cost_bound(const View& rows, std::size_t row) const {
    constexpr std::size_t longest_number = 26;
    constexpr std::size_t longest_escape = 6;
    std::size_t bytes = 3 + longest_number * rows.columns.size();
    for (const msprof_column& column : rows.columns) {
        const Text name = text_at(column, row);
        if (name != Text::null && !name_indices_.contains(name)) {
            bytes += longest_escape * std::min(strings_[name].size(), longest_text);
        }
    }
    return bytes;
}

PageJson& PageJson::names() {
    open('[');
    document_ += names_;
    return close(']');
}

} // namespace host
