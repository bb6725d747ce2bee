#include "registry/registry.hpp"

#include "base/errors.hpp"
#include "base/file.hpp"
#include "build_config.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

namespace host {
namespace {

namespace fs = std::filesystem;

bool matches(const Names& globs, const std::string& name) {
    return std::ranges::any_of(globs, [&](const std::string& glob) {
        return glob == name || ::fnmatch(glob.c_str(), name.c_str(), 0) == 0;
    });
}

fs::path built_in_folder() {
    const fs::path build_tree = fs::path(own_path()).parent_path().parent_path();
    const fs::path installed = installed_folder(build::plugin_folder);
    return !fs::exists(installed) && fs::exists(build_tree / "meson-info") ? build_tree / "plugins"
                                                                           : installed;
}

void add_folder(const fs::path& folder, std::vector<PluginFile>& plugins) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (entry.path().extension() == ".so" &&
            std::ranges::find(plugins, entry.path().native(), &PluginFile::path) == plugins.end()) {
            plugins.push_back({entry.path().stem(), entry.path()});
        }
    }
}

std::string why_off(const PluginFile& plugin, const Selection& selection) {
    const bool flag_names_it = plugin.is_named && selection.plugins.origin == "--plugins";
    if (matches(selection.disabled_by_flag.globs, plugin.name)) {
        return "disabled by " + selection.disabled_by_flag.origin;
    }
    if (!flag_names_it && matches(selection.disabled_by_file.globs, plugin.name)) {
        return "disabled by " + selection.disabled_by_file.origin;
    }
    if (!selection.plugins.globs.empty() && !matches(selection.plugins.globs, plugin.name)) {
        return "not chosen by " + selection.plugins.origin;
    }
    return "";
}

void check_names(const Selection& selection, Names known) {
    known.erase(std::unique(known.begin(), known.end()), known.end());
    for (const auto* patterns :
         {&selection.plugins, &selection.disabled_by_flag, &selection.disabled_by_file}) {
        for (const std::string& glob : patterns->globs) {
            if (std::ranges::none_of(
                    known, [&](const std::string& name) { return matches({glob}, name); })) {
                throw UsageError(patterns->origin + ": " + unknown_name("plugin", glob, known));
            }
        }
    }
    for (const auto& [name, values] : selection.options) {
        if (!contains(known, name)) {
            throw UsageError("options for an " + unknown_name("plugin", name, known));
        }
    }
}

} // namespace

std::string installed_folder(const char* relative_to_prefix) {
    const fs::path prefix = build::prefix;
    const fs::path from_program =
        (prefix / relative_to_prefix).lexically_relative(prefix / build::program_folder);
    return (fs::path(own_path()).parent_path() / from_program).lexically_normal();
}

std::vector<PluginFile> find_plugins(const Selection& selection) {
    std::vector<PluginFile> plugins;
    for (const std::string& folder : selection.plugin_path) {
        if (!fs::is_directory(folder)) {
            throw UsageError("the plugin path '" + folder + "' is not a folder");
        }
        add_folder(fs::canonical(folder), plugins);
    }
    if (const fs::path folder = built_in_folder(); fs::is_directory(folder)) {
        add_folder(folder, plugins);
    }
    std::ranges::stable_sort(plugins, {}, &PluginFile::name);
    check_names(selection, names_of(plugins));

    const PluginFile* winner = nullptr;
    for (PluginFile& plugin : plugins) {
        plugin.is_shadowed = winner != nullptr && winner->name == plugin.name;
        winner = plugin.is_shadowed ? winner : &plugin;
        plugin.is_named = contains(selection.plugins.globs, plugin.name);
        plugin.why_off =
            plugin.is_shadowed ? "shadowed by " + winner->path : why_off(plugin, selection);
        if (const auto options = selection.options.find(plugin.name);
            options != selection.options.end()) {
            plugin.options = options->second;
        }
    }
    return plugins;
}

std::vector<PluginFile> only_enabled(std::vector<PluginFile> plugins) {
    std::erase_if(plugins, [](const PluginFile& plugin) { return !plugin.why_off.empty(); });
    return plugins;
}

} // namespace host
