#include "base/threads.hpp"
#include "merge/rows_codec.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

using namespace host;

namespace {

struct Row {
    std::string name;
    Int number;
    Float real;
};

std::vector<Row> random_rows(std::size_t count = 3000) {
    std::mt19937 random(4);
    std::vector<Row> rows(count);
    const std::array<Int, 6> numbers{Int(), INT64_MIN + 1, -1, 0, 1, INT64_MAX};
    const std::array<Float, 4> reals{Float(), -2.5, 0.125, 1e300};
    for (Row& row : rows) {
        for (std::size_t left = random() % 5; left > 0; --left) {
            row.name += std::array{"a", "b", "seven__", "é"}[random() % 4];
        }
        row.number = numbers[random() % numbers.size()];
        row.real = reals[random() % reals.size()];
    }
    return rows;
}

Table to_table(const std::vector<Row>& rows, StringPool& strings) {
    Table table;
    for (const Row& row : rows) {
        table.add({{"name", strings.intern(row.name)},
                   {"number", row.number},
                   {"real", row.real},
                   {"row", static_cast<std::int64_t>(table.size())}});
    }
    return table;
}

} // namespace

TEST_CASE("sorting is stable, by code point, with unknown values last") {
    limit_threads(3);
    const std::vector<Row> rows = random_rows(7 * many_rows); // so that some ties are large
    StringPool strings;
    Table table = to_table(rows, strings);
    table.sort("-number,name,real", strings);
    std::vector<std::int64_t> expected(rows.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, {}, [&](std::int64_t index) {
        const Row& row = rows[static_cast<std::size_t>(index)];
        return std::tuple(!row.number, -row.number.value_or(0), row.name.empty(), row.name,
                          !row.real, row.real.value_or(0));
    });
    CHECK(std::ranges::equal(table.values<std::int64_t>("row"), expected));
}

TEST_CASE("rows survive encoding, and no cut-off encoding is accepted") {
    const std::vector<Row> rows = random_rows();
    StringPool before;
    StringPool after;
    const std::string bytes = encode_rows(to_table(rows, before).view(), before);
    const Table table = decode_rows(bytes, after);
    const View view = table.view();
    REQUIRE(view.size == rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        REQUIRE(after[view.texts("name")[row]] == rows[row].name);
        REQUIRE(view.ints("number")[row] == rows[row].number);
        REQUIRE(view.floats("real")[row] == rows[row].real);
    }
    for (std::size_t size = 0; size < bytes.size(); size += 997) {
        CHECK_THROWS(decode_rows(bytes.substr(0, size), after));
    }
}

TEST_CASE("threads that intern the same names get the same ids") {
    constexpr std::size_t names = 50'000;
    limit_threads(3);
    StringPool strings;
    std::vector<Text> ids(4 * names);
    for_each_index(ids.size(), [&](std::size_t index, std::uint32_t) {
        ids[index] = strings.intern(std::to_string(index / 4));
    });
    CHECK(strings.size() < names + 1000);
    for (std::size_t index = 0; index < ids.size(); ++index) {
        REQUIRE(ids[index] == ids[index - index % 4]);
        REQUIRE(strings[ids[index]] == std::to_string(index / 4));
    }
    const StringPool fresh;
    CHECK(fresh.has_given(msprof::kind::other));
    CHECK_FALSE(fresh.has_given(Text{MSPROF_KIND_OTHER + 1}));
    CHECK(strings.intern("communication") == msprof::kind::communication);
}

#ifndef __SANITIZE_ADDRESS__ // where it takes a minute
TEST_CASE("more distinct names than the limit are refused") {
    StringPool strings;
    std::uint32_t next = 0;
    const auto add_one = [&] {
        const std::uint32_t n = next++;
        const std::array name{static_cast<char>(n & 127), static_cast<char>(n >> 7 & 127),
                              static_cast<char>(n >> 14 & 127), static_cast<char>(n >> 21)};
        strings.intern({name.data(), name.size()});
    };
    while (next + MSPROF_KIND_OTHER + 1 < StringPool::max_strings) {
        add_one();
    }
    CHECK_THROWS_AS(add_one(), std::length_error);
}
#endif
