#include "report/report_json.hpp"

#include "base/errors.hpp"
#include "build_config.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>
#include <simdjson.h>

namespace host {
namespace {

namespace ondemand = simdjson::ondemand;

void write_table(const Report& report, const TableSpec& table, const Sink& sink) {
    std::string head = fmt::format("\n \"{}\": {{\"about\": ", table.name);
    append_json(head, table.about);
    head += ", \"columns\": [";
    for (const ColumnSpec& column : table.columns) {
        head += fmt::format(R"({}{{"name": "{}", "type": "{}"}})",
                            &column == table.columns.data() ? "" : ", ", column.name,
                            name_of(column.type));
    }
    sink(head + "], \"rows\": [");
    write_json_rows(report.table(table.name).view(), *report.strings, sink);
    sink("]}");
}

void append_cell(Column& column, ondemand::value cell, StringPool& strings) {
    std::visit(
        [&]<class T>(std::vector<T>& values) {
            if (cell.is_null()) {
                values.push_back(Storage<T>::null);
            } else if constexpr (std::is_same_v<T, Text>) {
                values.push_back(strings.intern(std::string_view(cell)));
            } else {
                values.push_back(static_cast<T>(cell));
            }
        },
        column.values);
}

void read_rows(ondemand::array rows, Table& table, StringPool& strings) {
    std::size_t count = 0;
    for (ondemand::array row : rows) {
        auto column = table.columns().begin();
        for (const ondemand::value cell : row) {
            if (column == table.columns().end()) {
                throw std::runtime_error("a row is longer than its table's columns");
            }
            append_cell(*column++, cell, strings);
        }
        if (column != table.columns().end()) {
            throw std::runtime_error("a row is shorter than its table's columns");
        }
        ++count;
    }
    table.resize(count);
}

void read_table(std::string_view name, ondemand::object stored, bool with_rows, Report& report) {
    check_identifier("table", name);
    if (report.spec(name) != nullptr) {
        throw std::runtime_error(fmt::format("the table '{}' appears twice", name));
    }
    TableSpec& spec = report.specs.emplace_back(TableSpec{.name = std::string(name)});
    // After any other error the parser must not be used again.
    if (auto about = stored["about"]; about.error() != simdjson::NO_SUCH_FIELD) {
        spec.about = std::string_view(about);
    }
    Table& table = report.tables[spec.name];
    for (ondemand::object column : stored["columns"].get_array()) {
        const std::string_view column_name = column["name"];
        const auto type = type_named(std::string_view(column["type"]));
        check_identifier("column", column_name);
        if (!type || spec.find(column_name) != nullptr || spec.columns.size() > 1500) {
            throw std::runtime_error(
                fmt::format("the column '{}' is repeated or of an unknown type", column_name));
        }
        spec.columns.push_back({std::string(column_name), *type});
        table.column(column_name, *type);
    }
    if (spec.columns.empty()) {
        throw std::runtime_error(fmt::format("the table '{}' has no columns", name));
    }
    if (with_rows) {
        read_rows(stored["rows"], table, *report.strings);
    }
    if (const Catalog known; known.find(name) != nullptr) {
        TableSpec(*known.find(name)).widen(spec); // throws if a standard column has another type
    }
}

} // namespace

void write_report_json(const Report& report, const Sink& sink) {
    // The many small pieces of a small report leave in one write.
    std::string pending;
    const Sink buffered = [&](std::string_view text) {
        constexpr std::size_t large = 64 << 10;
        if (pending.size() + text.size() < large) {
            pending += text;
        } else {
            sink(std::exchange(pending, {}));
            sink(text);
        }
    };
    buffered(
        fmt::format(R"({{"format": {}, "tool": "msprof-host {}", "complete": {}, "tables": {{)",
                    report_format, build::version, report.complete));
    const char* separator = "";
    for (const TableSpec& table : report.specs) {
        if (!table.detail) {
            buffered(std::exchange(separator, ","));
            write_table(report, table, buffered);
        }
    }
    sink(pending + "\n}}\n");
}

bool looks_like_report(const std::string& path) {
    std::string head(256, '\0');
    head.resize(File::open(path).read_at(0, head.data(), head.size()));
    return path == "report.json" || path.ends_with("/report.json") ||
           (head.find("\"format\"") != std::string::npos &&
            head.find("\"msprof-host") != std::string::npos);
}

Report read_report_json(const std::string& path, const TableFilter& wants_rows) {
    const File file = File::open(path);
    simdjson::padded_string text(file.size());
    const std::string_view bytes(text.data(), file.read_at(0, text.data(), text.size()));
    const std::string_view content = bytes.substr(bytes.starts_with("\uFEFF") ? 3 : 0);
    try {
        if (!msprof::trim(content).ends_with('}')) {
            throw std::runtime_error("it is cut off");
        }
        ondemand::parser parser;
        ondemand::document document =
            parser.iterate(content, content.size() + simdjson::SIMDJSON_PADDING);
        const std::int64_t format = document["format"];
        if (format > report_format) {
            throw UsageError(
                fmt::format("{} is a report of format {}, which needs a newer msprof-host; "
                            "this one reads format {}",
                            path, format, report_format));
        }
        Report report;
        report.complete = document["complete"];
        for (ondemand::field table : document["tables"].get_object()) {
            const std::string_view name = table.unescaped_key();
            read_table(name, table.value(), !wants_rows || is_host_table(name) || wants_rows(name),
                       report);
        }
        return report;
    } catch (const UsageError&) {
        throw;
    } catch (const std::exception& failure) {
        throw UsageError(
            fmt::format("{} is not a whole msprof-host report: {}", path, failure.what()));
    }
}

} // namespace host
