#include "registry/loader.hpp"

#include <boost/dll/shared_library.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace host {
namespace {

// The loader's own words, less Boost's wrapping and the folder, which must not reach a report.
std::string cause_of(const std::exception& failure, const std::string& path) {
    std::string cause = failure.what();
    constexpr std::string_view lead = "(dlerror: ";
    if (const std::size_t at = cause.find(lead); at != std::string::npos) {
        cause = cause.substr(at + lead.size(), cause.rfind("): ") - at - lead.size());
    }
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    for (std::size_t at = 0; folder.size() > 1 && (at = cause.find(folder)) != std::string::npos;) {
        cause.erase(at, folder.size());
    }
    return cause;
}

template <class T> std::span<const T> list_of(const char* what, const T* items, std::size_t count) {
    if (count > (items != nullptr ? 1000 : 0)) {
        throw std::runtime_error(fmt::format("its list of {} is null or absurdly long", what));
    }
    return {items, count};
}

void require(bool condition, const std::string& complaint) {
    if (!condition) {
        throw std::runtime_error(complaint);
    }
}

void check_role(const msprof_plugin& entry, const Manifest& plugin) {
    const bool derives = (plugin.flags & (MSPROF_DERIVE_OPERATORS | MSPROF_DERIVE_KERNELS)) != 0;
    require(entry.run != nullptr, "it has no `run` callback");
    require(!plugin.version.empty(), "it states no version");
    require(!derives || plugin.provided("spans") != nullptr,
            "it derives summaries but provides no spans");
    require(plugin.exports.empty() || entry.write_export != nullptr,
            "it declares an export but has no `write_export`");
    require(entry.consume != nullptr || std::ranges::none_of(plugin.needs, &Need::streamed),
            "it streams a table but has no `consume`");
    require(plugin.need("operator_runs") == nullptr,
            "`operator_runs` is not kept; need `operators`");
    const bool acts_on_a_capture = plugin.is_reader || derives || !plugin.exports.empty() ||
                                   plugin.provided("operator_runs") != nullptr;
    require(!plugin.is_job() || !acts_on_a_capture,
            "a job plugin cannot discover files, derive summaries or export");
    for (const TableSpec& table : plugin.provides) {
        require(table.find("rank") == nullptr &&
                    (plugin.is_job() || table.find("capture") == nullptr),
                "table '" + table.name + "' declares `capture` or `rank`, which the host adds");
    }
}

} // namespace

msprof_plugin load_plugin(const std::string& path) {
    const msprof_plugin* (*entry_point)() = nullptr;
    try {
        namespace mode = boost::dll::load_mode;
        // Kept for good: unloading a library under its own live threads crashes.
        const boost::dll::shared_library library(path, mode::rtld_now | mode::rtld_local |
                                                           mode::type(RTLD_NODELETE));
        entry_point = &library.get<const msprof_plugin*()>("msprof_plugin_entry");
    } catch (const std::system_error& failure) {
        throw std::runtime_error("cannot be loaded as a plugin: " + cause_of(failure, path));
    }
    const msprof_plugin* declared = entry_point();
    require(declared != nullptr, "msprof_plugin_entry returned NULL");
    require(declared->abi_major == MSPROF_ABI_MAJOR && declared->abi_minor <= MSPROF_ABI_MINOR,
            fmt::format("built for plugin ABI {}.{}, but this host has ABI {}.{}",
                        declared->abi_major, declared->abi_minor, MSPROF_ABI_MAJOR,
                        MSPROF_ABI_MINOR));
    constexpr std::size_t first_size = offsetof(msprof_plugin, end) + sizeof(msprof_plugin::end);
    require(declared->struct_size >= first_size,
            "its struct_size is too small for a msprof_plugin");
    msprof_plugin entry{};
    std::memcpy(&entry, declared, std::min(declared->struct_size, sizeof entry));
    return entry;
}

Manifest describe(const msprof_plugin& entry, const std::string& name, const std::string& path) {
    Manifest plugin{.name = name,
                    .path = path,
                    .version = text_from(entry.version),
                    .summary = text_from(entry.summary),
                    .looks_for = text_from(entry.looks_for),
                    .flags = entry.flags,
                    .is_reader = entry.discover != nullptr};
    for (const msprof_need& need : list_of("needs", entry.needs, entry.need_count)) {
        check_identifier("table", text_from(need.table));
        require(plugin.need(need.table) == nullptr, fmt::format("it needs '{}' twice", need.table));
        plugin.needs.push_back({need.table, (need.flags & MSPROF_NEED_OPTIONAL) != 0,
                                (need.flags & MSPROF_NEED_STREAMED) != 0});
    }
    for (const msprof_table& declared : list_of("tables", entry.provides, entry.provide_count)) {
        TableSpec table = to_spec(declared);
        require(plugin.provided(table.name) == nullptr, "it provides '" + table.name + "' twice");
        plugin.provides.push_back(std::move(table));
    }
    for (const msprof_option& option : list_of("options", entry.options, entry.option_count)) {
        const std::string key = text_from(option.name);
        const std::string value = text_from(option.default_value);
        check_identifier("option", key);
        require(!contains(names_of(plugin.options), key),
                "it declares the option '" + key + "' twice");
        require(parse_option(option.type, value).has_value(),
                "the default of option '" + key + "' is not of its type");
        plugin.options.push_back({key, option.type, value, text_from(option.help), value});
    }
    for (const char* format : list_of("exports", entry.exports, entry.export_count)) {
        check_identifier("export", plugin.exports.emplace_back(text_from(format)));
    }
    check_role(entry, plugin);
    return plugin;
}

} // namespace host
