#include "input/csv_layout.hpp"

#include "base/names.hpp"

#include <unordered_map>

namespace host {
namespace {

constexpr std::size_t repeated = CsvLayout::absent - 1;

// Where the quoted cell that opens at `open` closes, or npos.
std::size_t closing_quote(std::string_view text, std::size_t open, char delimiter,
                          char line_break) {
    for (std::size_t at = text.find('"', open + 1); at != std::string_view::npos;
         at = text.find('"', at + 1)) {
        std::size_t next = at + 1;
        if (next < text.size() && text[next] == '"') {
            ++at;
            continue;
        }
        while (next < text.size() && text[next] != delimiter && text[next] != line_break &&
               msprof::is_blank(text[next])) {
            ++next;
        }
        if (next == text.size() || text[next] == delimiter || text[next] == line_break) {
            return at;
        }
    }
    return std::string_view::npos;
}

bool split_row(std::string_view text, char delimiter, char line_break,
               std::vector<std::string_view>& cells) {
    constexpr std::size_t max_cells = 1 << 20;
    cells.clear();
    for (std::size_t start = 0; cells.size() < max_cells;) {
        std::size_t at = std::min(text.find_first_not_of(' ', start), text.size());
        if (at < text.size() && text[at] == '"') {
            at = closing_quote(text, at, delimiter, line_break);
            if (at == std::string_view::npos) {
                break;
            }
        }
        while (at < text.size() && text[at] != delimiter && text[at] != line_break) {
            ++at;
        }
        cells.push_back(text.substr(start, at - start));
        if (at == text.size() || text[at] == line_break) {
            return at == text.size();
        }
        start = at + 1;
    }
    return false;
}

std::string normalised(std::string_view name) {
    std::string key = msprof::lower_case(name);
    std::erase_if(key, [](char byte) { return byte == ' ' || byte == '_' || byte == '\t'; });
    for (const std::string_view ignored : {"\u00A0", "\uFEFF"}) {
        for (std::size_t at = 0; (at = key.find(ignored, at)) != std::string::npos;) {
            key.erase(at, ignored.size());
        }
    }
    return key;
}

// A header's cells, by name.
class Positions {
public:
    explicit Positions(const std::vector<std::string>& names) : names_(names) {
        for (std::size_t i = 0; i < names.size(); ++i) {
            by_key_.emplace(normalised(names[i]), i);
        }
    }

    // Of the first of the alternatives that is there.
    std::size_t find(std::string_view alternatives) const {
        while (!alternatives.empty()) {
            const std::string_view name = msprof::take_first(alternatives, '|');
            const auto [first, last] = by_key_.equal_range(normalised(name));
            if (first == last) {
                continue;
            }
            if (std::next(first) == last) {
                return first->second;
            }
            // The exact spelling tells apart names such as "s_1_10" and "s_11_0".
            const auto is_exact = [&](const auto& entry) { return names_[entry.second] == name; };
            const bool is_numbered = name.find_first_of("0123456789") != std::string_view::npos;
            return is_numbered && std::count_if(first, last, is_exact) == 1
                       ? std::find_if(first, last, is_exact)->second
                       : repeated;
        }
        return CsvLayout::absent;
    }

private:
    const std::vector<std::string>& names_;
    std::unordered_multimap<std::string, std::size_t> by_key_;
};

CsvLayout lay_out(std::string_view line, char delimiter, char line_break,
                  std::span<const msprof_csv_column> columns) {
    constexpr std::size_t longest_name = 1000;
    CsvLayout layout{.delimiter = delimiter, .line_break = line_break};
    std::vector<std::string_view> cells;
    split_row(line, delimiter, line_break, cells);
    for (const std::string_view cell : cells) {
        layout.names.push_back(decode(cell.substr(0, longest_name)));
    }
    const Positions positions(layout.names);
    for (const msprof_csv_column& column : columns) {
        const std::size_t source = layout.sources.emplace_back(positions.find(column.names));
        if (source < layout.names.size()) {
            layout.used = std::max(layout.used, source + 1);
            layout.greedy = (column.flags & MSPROF_CSV_UNQUOTED) != 0 ? source : layout.greedy;
            layout.may_be_ragged |= (column.flags & MSPROF_CSV_RAGGED) != 0;
        }
    }
    return layout;
}

} // namespace

bool CsvLayout::split(std::string_view text, std::vector<std::string_view>& cells) const {
    if (!split_row(text, delimiter, line_break, cells)) {
        return false;
    }
    while (cells.size() > names.size() && decode(cells.back()).empty()) {
        cells.pop_back();
    }
    if (cells.size() > names.size() && greedy != absent) {
        const auto first = cells.begin() + static_cast<std::ptrdiff_t>(greedy);
        const auto last = first + static_cast<std::ptrdiff_t>(cells.size() - names.size());
        *first = {first->data(), last->data() + last->size()};
        cells.erase(first + 1, last + 1);
    }
    return true;
}

std::string_view label_of(const msprof_csv_column& column) {
    std::string_view names = column.names;
    return msprof::take_first(names, '|');
}

std::optional<CsvLayout> HeaderSearch::try_line(std::string_view line, char line_break) {
    std::optional<CsvLayout> best;
    std::size_t best_found = 0;
    for (const char delimiter : {',', '\t', ';'}) {
        if (delimiter != ',' && line.find(delimiter) == std::string_view::npos) {
            continue;
        }
        CsvLayout layout = lay_out(line, delimiter, line_break, columns_);
        std::size_t found = 0;
        Names faults;
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            const std::string label(label_of(columns_[i]));
            if (layout.sources[i] == repeated) {
                faults.push_back("has the column '" + label + "' twice");
            } else if (layout.sources[i] != CsvLayout::absent) {
                ++found;
            } else if ((columns_[i].flags & MSPROF_CSV_OPTIONAL) == 0) {
                faults.push_back("lacks the column '" + label + "'");
            }
        }
        if (faults.empty() && found > best_found) {
            best = std::move(layout);
            best_found = found;
        } else if (found > most_found_ || complaint_.empty()) {
            most_found_ = found;
            faults.resize(std::min<std::size_t>(faults.size(), 5));
            complaint_ = "no usable header: the nearest line " +
                         (faults.empty() ? "has none of the columns" : join(faults));
        }
    }
    return best;
}

std::string decode(std::string_view cell) {
    bool was_quoted = false;
    cell = bare(cell, was_quoted);
    std::string text(cell);
    char* kept = text.data();
    bool follows_quote = false; // the second of a pair is dropped
    for (const char c : cell) {
        const bool is_quote = was_quoted && c == '"';
        *kept = c;
        kept += is_quote && follows_quote ? 0 : 1;
        follows_quote = is_quote && !follows_quote;
    }
    text.resize(static_cast<std::size_t>(kept - text.data()));
    return text;
}

} // namespace host
