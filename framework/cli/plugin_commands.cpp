#include "cli/commands.hpp"
#include "discovery/survey.hpp"
#include "report/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace host {
namespace {

Survey describe_all(const std::vector<PluginFile>& files, const Options& options) {
    Supervisor supervisor(options.running);
    StringPool strings;
    return survey(files, nullptr, supervisor, strings);
}

const char* role_of(const Manifest& plugin) {
    if (plugin.is_reader) {
        return "reader";
    }
    return plugin.is_job() ? "job" : "analysis";
}

std::string describe_needs(const Manifest& plugin) {
    Names needs;
    for (const Need& need : plugin.needs) {
        needs.push_back(need.table + (need.optional ? " (optional)" : ""));
    }
    return join(needs);
}

std::string describe_table(const TableSpec& table) {
    std::string text = fmt::format("  {}{}: {}\n", table.name, table.detail ? " (detail)" : "",
                                   printable(table.about));
    std::string line = "   ";
    for (const ColumnSpec& column : table.columns) {
        const std::string word = fmt::format(" {}:{}", column.name, name_of(column.type));
        if (line.size() + word.size() > 100) {
            text += std::exchange(line, "   ") + '\n';
        }
        line += word;
    }
    return text + line + '\n';
}

std::string describe_plugin(const Manifest& plugin, const PluginFile& file) {
    Names derived;
    for (const char* table : {"operators", "operator_types", "kernels"}) {
        if (plugin.feeds(table) && plugin.provided(table) == nullptr) {
            derived.emplace_back(table);
        }
    }
    TextTable facts("ll");
    for (const Names& fact : std::initializer_list<Names>{{"role", role_of(plugin)},
                                                          {"file", file.path},
                                                          {"off", file.why_off},
                                                          {"looks for", plugin.looks_for},
                                                          {"needs", describe_needs(plugin)},
                                                          {"summarised in", join(derived)},
                                                          {"exports", join(plugin.exports)}}) {
        if (!fact[1].empty()) {
            facts.add(fact);
        }
    }
    std::string text =
        printable(fmt::format("{} {}: {}", plugin.name, plugin.version, plugin.summary)) + '\n' +
        facts.render("  ");
    text += plugin.provides.empty() ? "" : "\nProvides\n";
    for (const TableSpec& table : plugin.provides) {
        text += describe_table(table);
    }
    TextTable options("lll");
    for (const OptionSpec& option : plugin.options) {
        const std::string changed =
            option.value == option.default_value ? "" : " (default " + option.default_value + ')';
        options.add({fmt::format("{}={}{}", option.name, option.value, changed),
                     option_type_name(option.type), option.help});
    }
    if (!plugin.options.empty()) {
        text += fmt::format("\nOptions, for --set {}.OPTION=VALUE\n{}", printable(plugin.name),
                            options.render("  "));
    }
    return text;
}

} // namespace

ExitStatus list_plugins_command(const Options& options) {
    const std::vector<PluginFile> files = find_plugins(resolve_selection(options.selection));
    Survey found = describe_all(only_enabled(files), options);
    std::ranges::copy(make_plan(found.plugins, {}).refusals, std::back_inserter(found.failures));
    TextTable table("lllll");
    table.add({"PLUGIN", "STATE", "VERSION", "ROLE", "ABOUT"});
    ExitStatus status = ExitStatus::complete;
    for (const PluginFile& file : files) {
        const auto refusal = std::ranges::find(found.failures, file.name, &Refusal::plugin);
        if (!file.why_off.empty()) {
            table.add({file.name, "off", "", "",
                       (file.is_shadowed ? file.path + " is " : "") + file.why_off});
        } else if (refusal != found.failures.end()) {
            table.add(
                {file.name, name_of(refusal->outcome.status), "", "", refusal->outcome.message});
            status = refusal->outcome.status == Status::failed ? ExitStatus::incomplete : status;
        } else {
            const Manifest& plugin = *std::ranges::find(found.plugins, file.name, &Manifest::name);
            table.add({file.name, "on", plugin.version, role_of(plugin), plugin.summary});
        }
    }
    write_standard_output(table.render());
    return status;
}

ExitStatus plugin_info_command(const Options& options) {
    const std::vector<PluginFile> files = find_plugins(resolve_selection(options.selection));
    const auto file = std::ranges::find(files, options.plugin, &PluginFile::name);
    if (file == files.end()) {
        throw UsageError(unknown_name("plugin", options.plugin, names_of(files)));
    }
    const Survey found = describe_all({*file}, options);
    if (found.plugins.empty()) {
        throw std::runtime_error(file->path + ": " + found.failures.at(0).outcome.message);
    }
    write_standard_output(describe_plugin(found.plugins[0], *file));
    return ExitStatus::complete;
}

} // namespace host
