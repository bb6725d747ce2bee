#include "tables/table.hpp"

#include <msprof/text.hpp>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <algorithm>
#include <bit>
#include <numeric>

namespace host {
namespace {

struct SortKey {
    const Column* column;
    bool descending;
};

// A row with the part of one sort key that fits in a word.
struct Ranked {
    std::uint64_t key;
    std::uint32_t row;
};
constexpr std::uint64_t unknown_key = ~std::uint64_t{0};

// Sorts by one word at a time and then looks further only within ties, so that comparisons touch
// neither columns nor strings.
class Sorter {
public:
    Sorter(std::vector<SortKey> keys, const StringPool& strings)
        : keys_(std::move(keys)), strings_(strings) {}

    void sort(std::span<Ranked> rows) const {
        std::vector<Tie> pending{{rows, 0, 0}};
        while (!pending.empty()) {
            const Tie tie = pending.back();
            pending.pop_back();
            refine(tie, pending);
        }
    }

private:
    struct Tie {
        std::span<Ranked> rows;
        std::size_t key;
        std::size_t offset; // into text
    };
    static constexpr std::size_t text_step = 7;

    static std::uint64_t word(std::int64_t value, std::size_t /*offset*/) {
        return (static_cast<std::uint64_t>(value) ^ (std::uint64_t{1} << 63)) - 1;
    }
    static std::uint64_t word(double value, std::size_t /*offset*/) {
        const auto bits = std::bit_cast<std::uint64_t>(value);
        return (bits >> 63) != 0 ? ~bits : bits | (std::uint64_t{1} << 63);
    }
    // Seven bytes of text, then how many of them there were.
    std::uint64_t word(Text value, std::size_t offset) const {
        const std::string_view part = strings_[value].substr(offset, text_step);
        std::uint64_t bytes = 0;
        std::ranges::copy(part, reinterpret_cast<char*>(&bytes));
        return __builtin_bswap64(bytes) | part.size();
    }

    void refine(const Tie& tie, std::vector<Tie>& pending) const {
        const SortKey& key = keys_[tie.key];
        std::visit(
            [&](const auto& values) {
                for (Ranked& ranked : tie.rows) {
                    const auto value = values[ranked.row];
                    const std::uint64_t rising = is_null(value) ? 0 : word(value, tie.offset);
                    ranked.key = is_null(value)
                                     ? unknown_key
                                     : (key.descending ? unknown_key - 1 - rising : rising);
                }
            },
            key.column->values);
        boost::sort::pdqsort_branchless(tie.rows.begin(), tie.rows.end(), [](Ranked a, Ranked b) {
            return a.key < b.key || (a.key == b.key && a.row < b.row);
        });
        for (auto first = tie.rows.begin(); first != tie.rows.end();) {
            const auto last = std::find_if(first, tie.rows.end(),
                                           [&](Ranked next) { return next.key != first->key; });
            const std::span equal(first, last);
            if (equal.size() > 1 && texts_differ(*key.column, equal)) {
                pending.push_back({equal, tie.key, tie.offset + text_step});
            } else if (equal.size() > 1 && tie.key + 1 < keys_.size()) {
                pending.push_back({equal, tie.key + 1, 0});
            }
            first = last;
        }
    }

    static bool texts_differ(const Column& column, std::span<Ranked> rows) {
        const auto* ids = std::get_if<std::vector<Text>>(&column.values);
        return ids != nullptr && std::ranges::any_of(rows, [&](Ranked ranked) {
                   return (*ids)[ranked.row] != (*ids)[rows[0].row];
               });
    }

    std::vector<SortKey> keys_;
    const StringPool& strings_;
};

void pad(Column& column, std::size_t size) {
    std::visit([&]<class T>(std::vector<T>& values) { values.resize(size, Storage<T>::null); },
               column.values);
}

} // namespace

const char* name_of(Type type) {
    if (type == Type::integer) {
        return "int";
    }
    return type == Type::real ? "float" : "text";
}

std::optional<Type> type_named(std::string_view name) {
    for (const Type type : {Type::integer, Type::real, Type::text}) {
        if (name == name_of(type)) {
            return type;
        }
    }
    return std::nullopt;
}

msprof::Column<std::int64_t> View::ints(std::string_view name) const {
    return msprof::Batch(batch()).ints(name);
}
msprof::Column<double> View::floats(std::string_view name) const {
    return msprof::Batch(batch()).floats(name);
}
msprof::Column<Text> View::texts(std::string_view name) const {
    return msprof::Batch(batch()).texts(name);
}

bool Column::is_all_null() const {
    return std::visit(
        []<class T>(const std::vector<T>& cells) { return std::ranges::all_of(cells, is_null<T>); },
        values);
}

View Table::view() const {
    View view{.size = size_};
    for (const Column& column : columns_) {
        view.columns.push_back(
            {column.name.c_str(), static_cast<std::uint32_t>(column.type()),
             std::visit([](const auto& cells) -> const void* { return cells.data(); },
                        column.values)});
    }
    return view;
}

Column& Table::column(std::string_view name, Type type) {
    const auto found = std::ranges::find(columns_, name, &Column::name);
    if (found == columns_.end()) {
        Column& added = columns_.emplace_back(Column{.name = std::string(name)});
        with_stored_type(type, [&]<class T>(T) { added.values.emplace<std::vector<T>>(); });
        pad(added, size_);
        return added;
    }
    if (found->type() != type) {
        throw std::runtime_error("column '" + found->name + "' is both " + name_of(found->type()) +
                                 " and " + name_of(type));
    }
    return *found;
}

void Table::append(const View& rows) {
    for (const msprof_column& source : rows.columns) {
        if (source.values != nullptr) {
            std::visit(
                [&]<class T>(std::vector<T>& values) {
                    const auto* first = static_cast<const T*>(source.values);
                    values.insert(values.end(), first, first + rows.size);
                },
                column(source.name, static_cast<Type>(source.type)).values);
        }
    }
    resize(size_ + rows.size);
}

void Table::append(Table&& rows) {
    Table taken = std::move(rows);
    if (columns_.empty() && size_ == 0) {
        *this = std::move(taken);
    } else {
        append(taken.view());
    }
}

void Table::add(std::initializer_list<Cell> row) {
    View view{.size = 1};
    for (const Cell& cell : row) {
        view.columns.push_back(
            {cell.name, static_cast<std::uint32_t>(cell.value.index() + 1),
             std::visit([](const auto& value) -> const void* { return &value; }, cell.value)});
    }
    append(view);
}

void Table::resize(std::size_t size) {
    size_ = size;
    for (Column& column : columns_) {
        pad(column, size);
    }
}

void Table::keep_rows(const std::vector<std::uint32_t>& rows) {
    for (Column& column : columns_) {
        std::visit(
            [&]<class T>(std::vector<T>& values) {
                std::vector<T> kept(rows.size());
                std::ranges::transform(rows, kept.begin(), [&](auto row) { return values[row]; });
                values = std::move(kept);
            },
            column.values);
    }
    size_ = rows.size();
}

void Table::sort(std::string_view order, const StringPool& strings) {
    std::vector<SortKey> keys;
    while (!order.empty()) {
        const std::string_view key = msprof::take_first(order, ',');
        const bool descending = key.starts_with('-');
        const auto found =
            std::ranges::find(columns_, key.substr(descending ? 1 : 0), &Column::name);
        if (found != columns_.end()) {
            keys.push_back({&*found, descending});
        }
    }
    if (keys.empty() || size_ < 2) {
        return;
    }
    std::vector<Ranked> ranked(size_);
    for (std::uint32_t row = 0; row < size_; ++row) {
        ranked[row].row = row;
    }
    Sorter(std::move(keys), strings).sort(ranked);
    std::vector<std::uint32_t> rows(size_);
    std::ranges::transform(ranked, rows.begin(), &Ranked::row);
    if (!std::ranges::is_sorted(rows)) {
        keep_rows(rows);
    }
}

} // namespace host
