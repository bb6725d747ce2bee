#include "input/csv_cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

namespace host {
namespace {

constexpr const char* not_a_number = "is not a plain number that fits 64 bits";
constexpr const char* is_empty = "is empty";

bool is_not_finite(std::string_view cell) {
    cell.remove_prefix(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
    const std::string word = msprof::lower_case(cell.substr(0, 9));
    return word == "nan" || word == "inf" || word == "infinity";
}

bool is_nullable(const msprof_csv_column& column) {
    return (column.flags & (MSPROF_CSV_NULLABLE | MSPROF_CSV_OPTIONAL)) != 0;
}

bool is_unknown(std::string_view cell) { return cell.empty() || cell == "N/A"; }

// The digits of a number, and how many of them follow its point.
struct Digits {
    std::uint64_t value = 0;
    int whole = 0; // 0 if the cell is no such number
    int fraction = 0;
};

// Of a cell of one to eight bytes, all at once.
[[gnu::always_inline]] inline Digits scan_word(std::string_view cell) {
    constexpr std::uint64_t ones = 0x0101010101010101;
    const auto size = static_cast<int>(cell.size());
    std::uint64_t word = 0;
    std::memcpy(&word, cell.data(), sizeof word);
    word = (word ^ '0' * ones) << (64 - 8 * size); // zeros now lead the digits
    const std::uint64_t others = (((word + 0x76 * ones) | word) >> 7) & ones;
    if (others == 0) {
        return {msprof::detail::add_up_digits(word), size};
    }
    const std::uint64_t before = others - 1;
    word ^= others * ('.' ^ '0');
    if (((others & before) | (word & others * 0xFF)) != 0) { // not one point
        return {};
    }
    const int fraction = 7 - std::countr_zero(others) / 8;
    return {msprof::detail::add_up_digits((word & ~before) | (word & before) << 8),
            size - fraction - 1, fraction};
}

// Of a cell that may end in one blank.
[[gnu::always_inline]] inline Digits scan_words(std::string_view cell) {
    Digits digits;
    const char* at = msprof::detail::take_padded_digits(cell.data(), digits.value);
    digits.whole = static_cast<int>(at - cell.data());
    if (*at == '.') {
        at = msprof::detail::take_padded_digits(at + 1, digits.value);
        digits.fraction = static_cast<int>(at - cell.data()) - digits.whole - 1;
    }
    const char* const end = cell.data() + cell.size();
    const bool is_all = at == end || (at + 1 == end && msprof::is_blank(*at));
    return is_all && digits.whole + digits.fraction <= 19 ? digits : Digits();
}

// Most numbers are bare digits around a point. Empty for others, and for a negative scale.
[[gnu::always_inline]] inline std::optional<msprof::Decimal>
scan_plain(std::string_view cell, int scale, bool may_have_fraction) {
    using msprof::detail::powers_of_ten;
    auto [value, whole, fraction] = cell.size() - 1 < 8 ? scan_word(cell) : scan_words(cell);
    if (whole == 0 || whole + scale > 19 || scale < 0 || (fraction > 0 && !may_have_fraction)) {
        return std::nullopt;
    }
    if (fraction <= scale) {
        value *= powers_of_ten[static_cast<std::size_t>(scale - fraction)];
    } else {
        const std::uint64_t unit = powers_of_ten[static_cast<std::size_t>(fraction - scale)];
        value = (value + unit / 2) / unit;
    }
    if (value > msprof::detail::int_max) {
        return std::nullopt;
    }
    return msprof::Decimal{.value = static_cast<std::int64_t>(value), .last_digit = -fraction};
}

template <class Value> void remove_rows(std::vector<Value>& values, const std::vector<bool>& rows) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
        values[kept] = values[row];
        kept += rows[row] ? 0 : 1;
    }
    values.resize(kept);
}

} // namespace

void NumberStyle::add(const NumberStyle& other) {
    decimal_point |= other.decimal_point;
    decimal_comma |= other.decimal_comma;
    long_timestamps += other.long_timestamps;
    rounded_timestamps += other.rounded_timestamps;
}

void NumberStyle::judge(const char* path, Trouble& trouble) const {
    const Place file(path, null_int, MSPROF_AT_LINE);
    if (decimal_point && decimal_comma) {
        trouble.lost(file,
                     "numbers have both points and commas, so one of them separates thousands "
                     "and figures are wrong; save the file without thousands separators");
    }
    constexpr std::int64_t beyond_chance = 8;
    if (long_timestamps >= beyond_chance && rounded_timestamps == long_timestamps) {
        trouble.lost(file,
                     "every timestamp is rounded to 15 digits, as a spreadsheet does, so gaps "
                     "and overlaps are wrong; use the original export",
                     long_timestamps);
    }
}

CsvCells::CsvCells(std::span<const msprof_csv_column> columns, const CsvLayout& layout,
                   StringPool& strings, Trouble& trouble)
    : layout_(layout), may_have_decimal_commas_(layout.delimiter != ','), strings_(strings),
      trouble_(trouble) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
        targets_.push_back({columns[i], layout.sources[i]});
    }
}

inline CsvCells::Fault CsvCells::check_timestamp(const msprof::Decimal& number, int scale) {
    constexpr int coarsest_digit = 4; // exponent notation may drop a few true zeros
    if (number.last_digit > coarsest_digit && number.value != 0) {
        return "was rounded to a few digits, as a spreadsheet does; use the original export";
    }
    const auto unit =
        static_cast<std::int64_t>(msprof::detail::powers_of_ten[std::clamp(scale, 0, 3)]);
    if (scale <= 3 && number.value >= 1'000'000'000'000'000 * unit) {
        ++style_.long_timestamps;
        style_.rounded_timestamps +=
            number.last_digit >= 0 && number.value % (10 * unit) == 0 ? 1 : 0;
    }
    return nullptr;
}

CsvCells::Fault CsvCells::parse_number(const msprof_csv_column& column, std::string_view cell,
                                       std::int64_t& value) {
    const bool is_whole = column.type == MSPROF_CSV_INT;
    const int scale = is_whole ? 0 : column.scale;
    auto number = msprof::scan_decimal(cell, scale);
    if (may_have_decimal_commas_) {
        // A spreadsheet may hold long timestamps as text, and then leaves their points alone.
        style_.decimal_point |= number && cell.find('.') != std::string_view::npos &&
                                cell.size() <= std::strlen("-999.999");
        if (!number) {
            number = msprof::scan_decimal(cell, scale, ',');
            style_.decimal_comma |= number.has_value();
        }
        if (number && is_whole && number->last_digit == -3) {
            return "may have a thousands separator; save the file without them";
        }
    }
    if (!number) {
        return not_a_number;
    }
    if (is_whole && number->rounded) {
        return "is not a whole number";
    }
    value = number->value;
    return (column.flags & MSPROF_CSV_TIMESTAMP) != 0 ? check_timestamp(*number, scale) : nullptr;
}

inline CsvCells::Fault CsvCells::parse_real(std::string_view cell, double& value) {
    if (may_have_decimal_commas_) [[unlikely]] {
        style_.decimal_point |= cell.find('.') != std::string_view::npos;
        if (cell.find(',') != std::string_view::npos) {
            style_.decimal_comma = true;
            std::string& copy = decoded_.emplace_back(cell);
            std::ranges::replace(copy, ',', '.');
            cell = copy;
        }
    }
    cell.remove_prefix(cell.starts_with('+') ? 1 : 0);
    const auto [end, failure] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    return failure == std::errc() && end == cell.data() + cell.size() && std::isfinite(value)
               ? nullptr
               : not_a_number;
}

// Files joined end to end repeat their header.
bool CsvCells::is_header(const RowBounds& rows, std::size_t row) const {
    for (std::size_t column = 0; column < layout_.used; ++column) {
        const auto without_mark = [](std::string_view text) {
            return text.substr(text.starts_with("\uFEFF") ? 3 : 0);
        };
        if (decode(without_mark(rows.cell(row, column))) != without_mark(layout_.names[column])) {
            return false;
        }
    }
    return true;
}

void CsvCells::drop(const Target& target, const RowBounds& rows, std::size_t row, Fault fault) {
    if (!is_dropped_[row] && !is_header(rows, row)) {
        trouble_.lost({batch_.path, rows.lines[row], MSPROF_AT_LINE},
                      fmt::format("rows dropped: '{}' {}", label_of(target.request), fault));
    }
    is_dropped_[row] = true;
    has_dropped_ = true;
}

// A number in any form that a cell may have.
template <class Value, class Parse>
[[gnu::noinline]] void CsvCells::convert_cell(const Target& target, const RowBounds& rows,
                                              std::size_t row, Value& value, Parse parse) {
    bool was_quoted = false;
    const std::string_view text = bare(rows.cell(row, target.source), was_quoted);
    const Fault fault = is_unknown(text) ? is_empty : parse(text, value);
    if (fault == nullptr) {
        return;
    }
    value = Storage<Value>::null;
    if (!is_nullable(target.request) || (fault != is_empty && !is_not_finite(text))) {
        drop(target, rows, row, fault);
    } else if (fault != is_empty) {
        trouble_.warn(
            {batch_.path, rows.lines[row], MSPROF_AT_LINE},
            fmt::format("'{}' is nan or inf, and is left unknown", label_of(target.request)));
    }
}

void CsvCells::convert_numbers(Target& target, const RowBounds& block) {
    const RowBounds rows = block; // a copy, which stores to the values cannot alias
    const std::size_t source = target.source;
    const bool is_whole = target.request.type == MSPROF_CSV_INT;
    const int scale = is_whole ? 0 : target.request.scale;
    const bool may_have_fraction = !is_whole && !may_have_decimal_commas_;
    const bool is_timestamp = (target.request.flags & MSPROF_CSV_TIMESTAMP) != 0;
    std::int64_t* const values = target.ints.data();
    for (std::size_t row = 0; row < rows.rows.size(); ++row) {
        const std::string_view cell = rows.cell(row, source);
        if (const auto plain = scan_plain(cell, scale, may_have_fraction)) {
            values[row] = plain->value;
            if (is_timestamp) {
                check_timestamp(*plain, scale); // only an exponent can be a fault
            }
        } else if (is_unknown(cell) && is_nullable(target.request)) {
            values[row] = null_int;
        } else {
            convert_cell(target, block, row, values[row], [&](auto text, auto& value) {
                return parse_number(target.request, text, value);
            });
        }
    }
}

void CsvCells::convert_reals(Target& target, const RowBounds& rows) {
    for (std::size_t row = 0; row < rows.rows.size(); ++row) {
        convert_cell(target, rows, row, target.reals[row],
                     [&](auto text, auto& value) { return parse_real(text, value); });
    }
}

void CsvCells::convert_texts(Target& target, const RowBounds& rows) {
    for (std::size_t row = 0; row < rows.rows.size(); ++row) {
        const std::string_view cell = rows.cell(row, target.source);
        bool was_quoted = false;
        std::string_view text = bare(cell, was_quoted);
        if (is_unknown(text)) {
            text = "";
            if (!is_nullable(target.request)) {
                drop(target, rows, row, is_empty);
            }
        } else if (was_quoted && text.find("\"\"") != std::string_view::npos) {
            text = decoded_.emplace_back(decode(cell).append(Block::padding, '\0'));
            text.remove_suffix(Block::padding);
        }
        target.strings[row] = {text.data(), text.size()};
    }
}

// Returns the column's values.
const void* CsvCells::finish(Target& target) {
    if (has_dropped_) {
        remove_rows(target.ints, is_dropped_);
        remove_rows(target.reals, is_dropped_);
        remove_rows(target.strings, is_dropped_);
    }
    switch (target.request.type) {
    case MSPROF_CSV_TEXT:
        target.ids.resize(target.strings.size());
        if (target.source != CsvLayout::absent) {
            strings_.intern(target.strings, target.ids);
        }
        return target.ids.data();
    case MSPROF_CSV_STRING:
        return target.strings.data();
    case MSPROF_CSV_FLOAT:
        return target.reals.data();
    default:
        return target.ints.data();
    }
}

const msprof_csv_rows* CsvCells::convert(const char* path, const RowBounds& rows) {
    const std::size_t count = rows.rows.size();
    batch_.path = path;
    decoded_.clear();
    is_dropped_.assign(count, false);
    has_dropped_ = false;
    for (Target& target : targets_) {
        auto convert_column = &CsvCells::convert_numbers;
        if (target.request.type == MSPROF_CSV_TEXT || target.request.type == MSPROF_CSV_STRING) {
            target.strings.resize(count, {"", 0});
            convert_column = &CsvCells::convert_texts;
        } else if (target.request.type == MSPROF_CSV_FLOAT) {
            target.reals.resize(count, Storage<double>::null);
            convert_column = &CsvCells::convert_reals;
        } else {
            target.ints.resize(count, null_int);
        }
        if (target.source != CsvLayout::absent) {
            (this->*convert_column)(target, rows);
        }
    }
    lines_.assign(rows.lines.begin(), rows.lines.end());
    if (has_dropped_) {
        remove_rows(lines_, is_dropped_);
    }
    columns_.clear();
    for (Target& target : targets_) {
        columns_.push_back(finish(target));
    }
    batch_ = {path, columns_.data(), lines_.data(), lines_.size()};
    return lines_.empty() ? nullptr : &batch_;
}

} // namespace host
