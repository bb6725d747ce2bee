// The JSON inside report.html.
#pragma once

#include "tables/table.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

namespace host {

// For a column that no standard table has, and to which a plugin may have given any type. One of
// another type reads as unknown.
template <class Stored> msprof::Column<Stored> column_of(const View& rows, std::string_view name) {
    for (const msprof_column& column : rows.columns) {
        if (column.name == name && column.type == Storage<Stored>::type &&
            column.values != nullptr) {
            return msprof::Column<Stored>({static_cast<const Stored*>(column.values), rows.size});
        }
    }
    return {};
}

// Places the commas. No '<' is ever written, so no text can end the script element.
class PageJson {
public:
    // Longer text is cut, and ends in an ellipsis.
    static constexpr std::size_t longest_text = 1500;

    explicit PageJson(const StringPool& strings) : strings_(strings) {}

    PageJson& open(char bracket);
    PageJson& close(char bracket);
    PageJson& key(const char* name);
    PageJson& flag(bool value) { return raw(value ? "true" : "false"); }
    PageJson& text(std::string_view value);
    PageJson& integer(Int value);
    // Four significant digits of a whole number, in at most 8 bytes: enough to draw it.
    PageJson& rounded(Float value);
    // A value that is JSON already.
    PageJson& raw(std::string_view value);

    // A row as an array, in which text is an index into names(). The row is not written.
    std::string encode(const View& rows, std::size_t row);
    // The most by which encoding and writing that row can raise size().
    std::size_t cost_bound(const View& rows, std::size_t row) const;
    PageJson& names();

    std::size_t size() const { return document_.size() + names_.size(); }
    const std::string& document() const { return document_; }

private:
    void separate();

    const StringPool& strings_;
    std::string document_;
    std::string names_;
    boost::unordered_flat_map<Text, std::int64_t> name_indices_;
};

} // namespace host
