// The CSV reader and its numbers. The first byte chooses the columns' flags.
#include "reading.hpp"

#include <bit>

namespace {

std::array<msprof_csv_column, 5> columns_for(unsigned choice) {
    const auto flag = [choice](int bit, std::uint32_t value) {
        return (choice >> bit & 1) * value;
    };
    return {{{"name|op name", MSPROF_CSV_TEXT,
              flag(0, MSPROF_CSV_UNQUOTED) | flag(1, MSPROF_CSV_RAGGED), 0},
             {"count", MSPROF_CSV_INT, flag(2, MSPROF_CSV_NULLABLE), 0},
             {"start(us)", MSPROF_CSV_DECIMAL, MSPROF_CSV_OPTIONAL | flag(3, MSPROF_CSV_TIMESTAMP),
              static_cast<std::int32_t>(choice >> 6) * 3},
             {"share", MSPROF_CSV_FLOAT, flag(4, MSPROF_CSV_OPTIONAL), 0},
             {"shape", MSPROF_CSV_STRING, flag(5, MSPROF_CSV_OPTIONAL), 0}}};
}

template <class T> T cell(const msprof_csv_rows& rows, std::size_t column, std::size_t row) {
    return static_cast<const T*>(rows.columns[column])[row];
}

void keep_rows(fuzz::Reading& reading, const msprof_csv_rows& rows) {
    for (std::size_t row = 0; row < rows.count; ++row) {
        reading.keep(rows.numbers[row]);
        reading.keep(reading.strings[cell<host::Text>(rows, 0, row)]);
        reading.keep(cell<std::int64_t>(rows, 1, row));
        reading.keep(cell<std::int64_t>(rows, 2, row));
        reading.keep(std::bit_cast<std::int64_t>(cell<double>(rows, 3, row)));
        reading.keep(cell<msprof_string>(rows, 4, row));
    }
}

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const fuzz::Input input(data, size);
    const auto columns = columns_for(input.first);
    fuzz::read_both_ways(input, [&](fuzz::Reading& reading) {
        host::read_csv_header(reading.environment, reading.source(), columns,
                              [&](std::string_view name) { reading.keep(name); });
        return host::read_csv(
            reading.environment, reading.source(), columns,
            reading.sink<msprof_csv_rows>([&](const auto& rows) { keep_rows(reading, rows); }));
    });
    return 0;
}
