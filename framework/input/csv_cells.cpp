#include "input/csv_cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace host {
namespace {

constexpr const char* not_a_number = "is not a plain number that fits 64 bits";

bool is_not_finite(std::string_view cell) {
    cell.remove_prefix(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
    const std::string word = msprof::lower_case(cell.substr(0, 9));
    return word == "nan" || word == "inf" || word == "infinity";
}

bool is_nullable(const msprof_csv_column& column) {
    return (column.flags & (MSPROF_CSV_NULLABLE | MSPROF_CSV_OPTIONAL)) != 0;
}

// Most cells of whole numbers are a few bare digits. False for any other.
bool read_short_integer(std::string_view cell, std::int64_t& value) {
    std::uint64_t digits = 0;
    if (cell.empty() || cell.size() >= 8 ||
        msprof::detail::take_digits(cell.begin(), cell.end(), digits) != cell.end()) {
        return false;
    }
    value = static_cast<std::int64_t>(digits);
    return true;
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
    : may_have_decimal_commas_(layout.delimiter != ','), strings_(strings), trouble_(trouble) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
        targets_.push_back({columns[i], layout.sources[i], {}});
    }
}

void CsvCells::begin(const char* path, std::size_t most_rows) {
    batch_.path = path;
    numbers_.clear();
    decoded_.clear();
    for (Target& target : targets_) {
        if (target.storage.size() < most_rows) {
            target.storage.resize(most_rows);
            for (std::size_t row = 0; row < most_rows && target.source == CsvLayout::absent;
                 ++row) {
                store_null(target, row);
            }
        }
    }
}

void CsvCells::store_null(Target& target, std::size_t row) {
    switch (target.request.type) {
    case MSPROF_CSV_TEXT:
    case MSPROF_CSV_STRING:
        target.storage[row] = {"", 0};
        break;
    case MSPROF_CSV_FLOAT:
        target.values<double>()[row] = Storage<double>::null;
        break;
    default:
        target.values<std::int64_t>()[row] = null_int;
    }
}

inline const char* CsvCells::check_timestamp(const msprof::Decimal& number, int scale) {
    constexpr int coarsest_digit = 4; // exponent notation may drop a few true zeros
    if (number.last_digit > coarsest_digit && number.value != 0) {
        return "was rounded to a few digits, as a spreadsheet does; use the original export";
    }
    std::int64_t unit = 1;
    for (int i = 0; i < std::min(scale, 3); ++i) {
        unit *= 10;
    }
    if (scale <= 3 && number.value >= 1'000'000'000'000'000 * unit) {
        ++style_.long_timestamps;
        style_.rounded_timestamps +=
            number.last_digit >= 0 && number.value % (10 * unit) == 0 ? 1 : 0;
    }
    return nullptr;
}

[[gnu::flatten]] inline const char* CsvCells::convert_number(Target& target,
                                                             std::string_view cell) {
    const bool is_whole = target.request.type == MSPROF_CSV_INT;
    const int scale = is_whole ? 0 : target.request.scale;
    auto number = msprof::scan_decimal(cell, scale);
    if (may_have_decimal_commas_) [[unlikely]] {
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
    target.values<std::int64_t>()[numbers_.size()] = number->value;
    return (target.request.flags & MSPROF_CSV_TIMESTAMP) != 0 ? check_timestamp(*number, scale)
                                                              : nullptr;
}

inline const char* CsvCells::convert_real(Target& target, std::string_view cell) {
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
    double& value = target.values<double>()[numbers_.size()];
    const auto [end, failure] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    return failure == std::errc() && end == cell.data() + cell.size() && std::isfinite(value)
               ? nullptr
               : not_a_number;
}

[[gnu::always_inline]] inline const char* CsvCells::convert(Target& target, std::string_view cell,
                                                            std::int64_t line) {
    const std::size_t row = numbers_.size();
    bool was_quoted = false;
    std::string_view text = bare(cell, was_quoted);
    if (text.empty() || text == "N/A") {
        store_null(target, row);
        return is_nullable(target.request) ? nullptr : "is empty";
    }
    const std::uint32_t type = target.request.type;
    if (type == MSPROF_CSV_TEXT || type == MSPROF_CSV_STRING) {
        if (was_quoted && text.find("\"\"") != std::string_view::npos) {
            text = decoded_.emplace_back(decode(cell).append(Block::padding, '\0'));
            text.remove_suffix(Block::padding);
        }
        target.storage[row] = {text.data(), text.size()};
        return nullptr;
    }
    const char* fault =
        type == MSPROF_CSV_FLOAT ? convert_real(target, text) : convert_number(target, text);
    if (fault != nullptr && is_nullable(target.request) && is_not_finite(text)) [[unlikely]] {
        trouble_.warn(
            {batch_.path, line, MSPROF_AT_LINE},
            fmt::format("'{}' is nan or inf, and is left unknown", label_of(target.request)));
        store_null(target, row);
        return nullptr;
    }
    return fault;
}

std::string CsvCells::add(const char* text, const std::uint32_t* bounds, std::int64_t line) {
    for (Target& target : targets_) {
        if (target.source == CsvLayout::absent) {
            continue;
        }
        const std::uint32_t first = bounds[target.source] + 1;
        const std::string_view cell(text + first, bounds[target.source + 1] - first);
        if (target.request.type == MSPROF_CSV_INT &&
            read_short_integer(cell, target.values<std::int64_t>()[numbers_.size()])) {
            continue;
        }
        if (const char* fault = convert(target, cell, line)) {
            return fmt::format("'{}' {}", label_of(target.request), fault);
        }
    }
    numbers_.push_back(line);
    return {};
}

const msprof_csv_rows* CsvCells::finish() {
    columns_.clear();
    for (Target& target : targets_) {
        const bool is_text = target.request.type == MSPROF_CSV_TEXT;
        target.ids.resize(is_text ? numbers_.size() : 0);
        if (is_text && target.source != CsvLayout::absent) {
            strings_.intern(std::span(target.storage).first(numbers_.size()), target.ids);
        }
        columns_.push_back(is_text ? static_cast<const void*>(target.ids.data())
                                   : target.storage.data());
    }
    batch_ = {batch_.path, columns_.data(), numbers_.data(), numbers_.size()};
    return numbers_.empty() ? nullptr : &batch_;
}

} // namespace host
