#include "input/csv_layout.hpp"

#include "base/names.hpp"

#include <map>
#include <set>

namespace host {
namespace {

constexpr std::size_t repeated = CsvLayout::absent - 1;

std::string normalised(std::string_view name) {
    std::string key = msprof::lower_case(name);
    for (const std::string_view ignored : {" ", "_", "\t", "\u00A0", "\uFEFF"}) {
        for (std::size_t at = 0; (at = key.find(ignored, at)) != std::string::npos;) {
            key.erase(at, ignored.size());
        }
    }
    return key;
}

std::size_t find_source(const std::map<std::string, std::size_t>& positions,
                        std::string_view names) {
    while (!names.empty()) {
        const std::string_view name = msprof::take_first(names, '|');
        auto found = positions.find(normalised(name));
        if (found != positions.end() && found->second == repeated &&
            name.find_first_of("0123456789") != std::string_view::npos &&
            positions.contains(std::string(name))) {
            found = positions.find(std::string(name));
        }
        if (found != positions.end()) {
            return found->second;
        }
    }
    return CsvLayout::absent;
}

CsvLayout lay_out(std::string_view line, char delimiter,
                  std::span<const msprof_csv_column> columns) {
    constexpr std::size_t longest_name = 1000;
    CsvLayout layout{.delimiter = delimiter};
    std::vector<std::string_view> cells;
    split_row(line, delimiter, '\n', cells);
    std::map<std::string, std::size_t> positions;
    for (const std::string_view cell : cells) {
        layout.names.push_back(decode(cell.substr(0, longest_name)));
        // The exact spelling tells apart names such as "s_1_10" and "s_11_0".
        for (const std::string& key :
             std::set{normalised(layout.names.back()), layout.names.back()}) {
            const auto [entry, is_new] = positions.try_emplace(key, layout.names.size() - 1);
            entry->second = is_new ? entry->second : repeated;
        }
    }
    for (const msprof_csv_column& column : columns) {
        layout.sources.push_back(find_source(positions, column.names));
    }
    return layout;
}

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

} // namespace

std::string_view label_of(const msprof_csv_column& column) {
    std::string_view names = column.names;
    return msprof::take_first(names, '|');
}

std::optional<CsvLayout> HeaderSearch::try_line(std::string_view line) {
    std::optional<CsvLayout> best;
    std::size_t best_found = 0;
    for (const char delimiter : {',', '\t', ';'}) {
        CsvLayout layout = lay_out(line, delimiter, columns_);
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

std::optional<std::size_t> split_row(std::string_view text, char delimiter, char line_break,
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
            return at;
        }
        start = at + 1;
    }
    return std::nullopt;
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
