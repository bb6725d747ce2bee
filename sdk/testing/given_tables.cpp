// The reader behind msprof::testing::Case::give. RANK/TABLE.given is CSV, and holds rows of a
// standard table under the table's own column names.
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

constexpr std::string_view suffix = ".given";

void read_table(const Capture& capture, const File& file, const msprof_table& table) {
    std::vector<msprof_column> columns;
    CsvColumns format;
    std::string first_line = capture.peek(file, 4096);
    first_line.resize(std::min(first_line.size(), first_line.find('\n')));
    const std::span known(table.columns, table.column_count);
    for (std::string_view header = first_line; !header.empty();) {
        const std::string_view name = trim(take_first(header, ','));
        const auto column = std::ranges::find(known, name, &msprof_column::name);
        if (column == known.end()) {
            throw std::runtime_error(std::string(table.name) + " has no column '" +
                                     std::string(name) + "'");
        }
        static_assert(int{MSPROF_CSV_INT} == MSPROF_INT && int{MSPROF_CSV_FLOAT} == MSPROF_FLOAT &&
                      int{MSPROF_CSV_TEXT} == MSPROF_TEXT);
        columns.push_back(*column);
        format.columns.push_back({column->name, column->type, MSPROF_CSV_NULLABLE, 0});
    }
    const bool is_whole = capture.read(file, format, [&](const CsvBatch& rows) {
        for (std::size_t at = 0; at < columns.size(); ++at) {
            // Whatever its type, a column is a plain array.
            columns[at].values = rows.ints(at).values().data();
        }
        Context::check(capture.host().append(capture.handle(), table.name, columns.data(),
                                             columns.size(), rows.size()));
    });
    if (!is_whole) {
        throw std::runtime_error(std::string("a row given for ") + table.name + " is damaged");
    }
}

struct GivenTables {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Rows that a unit test gives",
                .looks_for = "RANK/TABLE.given",
                .provides = {tables::standard.begin(), tables::standard.end()},
                .derive = Derive::summaries};
    }

    static void discover(Discovery& found) {
        for (const File& file : found.files()) {
            if (std::string_view folder = file.folder; file.name.ends_with(suffix)) {
                found.claim(file, {.location = std::string(file.folder),
                                   .backend = "test",
                                   .rank = parse_integer(take_last(folder, '/'))});
            }
        }
    }

    static void run(Capture& capture) {
        for (const File& file : capture.files()) {
            const std::string_view name = file.name.substr(0, file.name.size() - suffix.size());
            const auto* table = std::ranges::find(tables::standard, name, &msprof_table::name);
            if (table == tables::standard.end()) {
                throw std::runtime_error("'" + std::string(name) + "' is no standard table");
            }
            read_table(capture, file, *table);
        }
    }
};

} // namespace

MSPROF_PLUGIN(GivenTables)
