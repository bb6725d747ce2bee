#include "tables/table.hpp"

#include "base/threads.hpp"

#include <algorithm>

namespace host {
namespace {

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

View View::part(std::size_t first, std::size_t count) const {
    View rows{columns, count};
    for (msprof_column& column : rows.columns) {
        with_stored_type(static_cast<Type>(column.type), [&]<class T>(T) {
            const auto* values = static_cast<const T*>(column.values);
            column.values = values != nullptr ? values + first : nullptr;
        });
    }
    return rows;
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

void Table::reserve(std::size_t size) {
    for (Column& column : columns_) {
        std::visit([&](auto& values) { values.reserve(size); }, column.values);
    }
}

void Table::keep_rows(const std::vector<std::uint32_t>& rows) {
    for_each_part(columns_.size(), rows.size(), [&](std::size_t column) {
        std::visit(
            [&]<class T>(std::vector<T>& values) {
                std::vector<T> kept(rows.size());
                std::ranges::transform(rows, kept.begin(), [&](auto row) { return values[row]; });
                values = std::move(kept);
            },
            columns_[column].values);
    });
    size_ = rows.size();
}

} // namespace host
