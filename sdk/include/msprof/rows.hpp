// Collecting rows in columns, so that the boundary is crossed once per batch.
#pragma once

#include <msprof/context.hpp>
#include <msprof/span.hpp>

#include <algorithm>
#include <tuple>
#include <utility>

namespace msprof {
namespace detail {

// An argument of Rows::add: anything that fits the column, or std::nullopt.
template <class Stored> class Cell {
public:
    Cell(std::nullopt_t /*unknown*/) : value_(Storage<Stored>::null) {}
    // A real number does not fit an int column: rounding a time is the caller's decision.
    template <class T>
        requires std::integral<T> || (std::floating_point<T> && std::floating_point<Stored>)
    Cell(T value) : value_(static_cast<Stored>(value)) {}
    template <class T>
    Cell(const std::optional<T>& value) : Cell(value ? Cell(*value) : Cell(std::nullopt)) {}

    Stored store(const Context& /*context*/) const { return value_; }

private:
    Stored value_;
};

template <> class Cell<Text> {
public:
    Cell(std::nullopt_t /*unknown*/) {}
    Cell(Text id) : id_(id) {}
    template <std::convertible_to<std::string_view> T> Cell(const T& text) : text_(text) {}

    Text store(const Context& context) const { return text_.empty() ? id_ : context.intern(text_); }

private:
    Text id_ = Text::null;
    std::string_view text_;
};

} // namespace detail

// Rows on their way to a table. They reach it on flush(). One thread at a time may use an object.
template <class... Stored> class Rows {
public:
    Rows(const Context& context, const Table<Stored...>& table)
        : context_(context), table_(&table) {}

    // One argument per column. Text is a Text id or any string; an empty string is unknown.
    [[gnu::always_inline]] void add(detail::Cell<Stored>... cells) {
        if (size_ == capacity_) [[unlikely]] {
            make_room();
        }
        const std::size_t row = size_++;
        store(std::index_sequence_for<Stored...>(), row, cells...);
    }

    // For tables::spans.
    [[gnu::always_inline]] void add(const Span& span)
        requires(sizeof...(Stored) == 16)
    {
        add(span.name, span.type, span.kind, span.lane, span.start_ns, span.duration_ns,
            span.operator_name, span.step, span.correlation, span.bytes, span.group,
            span.group_size, span.sequence, span.core, span.block, span.grid);
    }

    std::size_t size() const { return size_; }
    void clear() { size_ = 0; }

    // The stored values of one column, for patching rows before they are flushed.
    template <std::size_t Index> auto column() {
        return std::span(std::get<Index>(columns_).data(), size_);
    }

    // Appends the rows to the table and forgets them.
    void flush() {
        auto columns = table_->columns();
        std::size_t index = 0;
        std::apply([&](const auto&... values) { ((columns[index++].values = values.data()), ...); },
                   columns_);
        Context::check(context_.host().append(context_.handle(), table_->name(), columns.data(),
                                              columns.size(), std::exchange(size_, 0)));
    }

    // Makes add() flush when enough rows have gathered. Not for rows that are filled in parallel.
    void flush_when_full() { flushes_itself_ = true; }

private:
    template <std::size_t... Index>
    [[gnu::always_inline]] void store(std::index_sequence<Index...> /*columns*/, std::size_t row,
                                      const detail::Cell<Stored>&... cells) {
        ((std::get<Index>(columns_)[row] = cells.store(context_)), ...);
    }

    [[gnu::noinline]] void make_room() {
        constexpr std::size_t full =
            4096; // stays in cache while the host and its consumers read it
        if (flushes_itself_ && size_ >= full) {
            flush();
            return;
        }
        capacity_ = std::max<std::size_t>(64, capacity_ * 2);
        std::apply([&](auto&... columns) { (columns.resize(capacity_), ...); }, columns_);
    }

    Context context_;
    const Table<Stored...>* table_;
    std::tuple<std::vector<Stored>...> columns_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
    bool flushes_itself_ = false;
};

// The Rows type of a declared table: RowsOf<tables::spans>.
template <const auto& Declared>
using RowsOf = decltype(Rows(std::declval<const Context&>(), Declared));

} // namespace msprof
