#include "registry/manifest.hpp"

#include "base/errors.hpp"
#include "base/json.hpp"

#include <msprof/decimal.hpp>

#include <fmt/core.h>

#include <charconv>

namespace host {
namespace {

template <class Item, class Convert>
json::array to_array(const std::vector<Item>& items, Convert convert) {
    json::array array;
    for (const Item& item : items) {
        array.push_back(convert(item));
    }
    return array;
}

template <class Convert> auto from_array(const json::value& array, Convert convert) {
    std::vector<decltype(convert(array))> items;
    for (const json::value& item : array.as_array()) {
        items.push_back(convert(item));
    }
    return items;
}

json::value table_to_json(const TableSpec& table) {
    return json::object{{"name", table.name},
                        {"about", table.about},
                        {"order", table.order},
                        {"detail", table.detail},
                        {"ranked", table.ranked},
                        {"columns", to_array(table.columns, [](const ColumnSpec& column) {
                             return json::object{{"name", column.name},
                                                 {"type", name_of(column.type)}};
                         })}};
}

std::string identifier_at(const json::value& object, const char* what) {
    std::string name = string_at(object, "name");
    check_identifier(what, name);
    return name;
}

TableSpec table_from_json(const json::value& table) {
    return {identifier_at(table, "table"),
            string_at(table, "about"),
            string_at(table, "order"),
            table.at("detail").as_bool(),
            table.at("ranked").as_bool(),
            from_array(table.at("columns"), [](const json::value& column) {
                return ColumnSpec{identifier_at(column, "column"),
                                  type_named(string_at(column, "type")).value()};
            })};
}

json::value manifest_to_json(const Manifest& plugin) {
    return json::object{
        {"name", valid_utf8(plugin.name)},
        {"version", plugin.version},
        {"summary", plugin.summary},
        {"looks_for", plugin.looks_for},
        {"flags", plugin.flags},
        {"reader", plugin.is_reader},
        {"needs", to_array(plugin.needs,
                           [](const Need& need) {
                               return json::object{{"table", need.table},
                                                   {"optional", need.optional},
                                                   {"streamed", need.streamed}};
                           })},
        {"provides", to_array(plugin.provides, table_to_json)},
        {"options", to_array(plugin.options,
                             [](const OptionSpec& option) {
                                 return json::object{{"name", option.name},
                                                     {"type", option.type},
                                                     {"default", option.default_value},
                                                     {"help", option.help},
                                                     {"value", valid_utf8(option.value)}};
                             })},
        {"exports",
         to_array(plugin.exports, [](const std::string& format) { return json::string(format); })}};
}

Manifest manifest_from_json(const json::value& plugin) {
    return {.name = string_at(plugin, "name"),
            .version = string_at(plugin, "version"),
            .summary = string_at(plugin, "summary"),
            .looks_for = string_at(plugin, "looks_for"),
            .flags = plugin.at("flags").to_number<std::uint32_t>(),
            .is_reader = plugin.at("reader").as_bool(),
            .needs = from_array(plugin.at("needs"),
                                [](const json::value& need) {
                                    return Need{string_at(need, "table"),
                                                need.at("optional").as_bool(),
                                                need.at("streamed").as_bool()};
                                }),
            .provides = from_array(plugin.at("provides"), table_from_json),
            .options = from_array(plugin.at("options"),
                                  [](const json::value& option) {
                                      return OptionSpec{
                                          string_at(option, "name"),
                                          option.at("type").to_number<std::uint32_t>(),
                                          string_at(option, "default"), string_at(option, "help"),
                                          string_at(option, "value")};
                                  }),
            .exports = from_array(plugin.at("exports"), [](const json::value& format) {
                return std::string(format.as_string());
            })};
}

} // namespace

const TableSpec* Manifest::provided(std::string_view table) const {
    const auto found = std::ranges::find(provides, table, &TableSpec::name);
    return found == provides.end() ? nullptr : &*found;
}

const Need* Manifest::need(std::string_view table) const {
    const auto found = std::ranges::find(needs, table, &Need::table);
    return found == needs.end() ? nullptr : &*found;
}

bool Manifest::feeds(std::string_view table) const {
    if (table == "operators" || table == "operator_types") {
        return (flags & MSPROF_DERIVE_OPERATORS) != 0 || provided("operator_runs") != nullptr ||
               provided("operators") != nullptr || provided("operator_types") != nullptr;
    }
    return provided(table) != nullptr ||
           (table == "kernels" && (flags & MSPROF_DERIVE_KERNELS) != 0);
}

void Manifest::set_options(const OptionValues& values) {
    for (const auto& [key, text] : values) {
        const auto option = std::ranges::find(options, key, &OptionSpec::name);
        if (option == options.end()) {
            throw UsageError(name + ": " + unknown_name("option", key, names_of(options)));
        }
        if (!parse_option(option->type, text)) {
            throw UsageError(fmt::format("{}.{} takes a value of type {}, not '{}'", name, key,
                                         option_type_name(option->type), text));
        }
        option->value = text;
    }
}

std::optional<msprof_value> parse_option(std::uint32_t type, const std::string& text) {
    msprof_value value{.text = text.c_str()};
    bool is_valid = type == MSPROF_TEXT;
    if (type == MSPROF_BOOL) {
        is_valid = text == "true" || text == "false";
        value.integer = text == "true" ? 1 : 0;
    } else if (type == MSPROF_INT) {
        const Int number = msprof::parse_integer(text);
        is_valid = number.has_value();
        value.integer = number.value_or(0);
    } else if (type == MSPROF_FLOAT) {
        const auto [end, failure] =
            std::from_chars(text.data(), text.data() + text.size(), value.real);
        is_valid =
            failure == std::errc() && end == text.data() + text.size() && std::isfinite(value.real);
    }
    return is_valid ? std::optional(value) : std::nullopt;
}

const char* option_type_name(std::uint32_t type) {
    return type == MSPROF_BOOL ? "bool" : name_of(static_cast<Type>(type));
}

std::string to_json(const std::vector<Manifest>& manifests) {
    return json::serialize(to_array(manifests, manifest_to_json));
}

std::vector<Manifest> manifests_from_json(std::string_view text) {
    return from_array(json::parse(text), manifest_from_json);
}

} // namespace host
