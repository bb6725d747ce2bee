#include "base/file.hpp"
#include "base/process.hpp"
#include "build_config.hpp"
#include "cli/commands.hpp"
#include "registry/registry.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace host {
namespace {

namespace fs = std::filesystem;

// A file of the project examples/LANGUAGE-reader, in which that name stands for the new one.
struct TemplateFile {
    std::string_view language;
    std::string_view path;
    std::string_view text;
};

constexpr TemplateFile template_files[] = {
#include "packaging/templates.inc"
};

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

void check_name(const std::string& name) {
    const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    const auto is_allowed = [&](char c) {
        return is_letter(c) || (c >= '0' && c <= '9') || c == '-' || c == '_';
    };
    if (name.empty() || name.size() > 64 || !is_letter(name[0]) ||
        !std::ranges::all_of(name, is_allowed)) {
        throw UsageError("'" + printable(name) +
                         "' cannot name a plugin: use a letter, then up to 63 letters, digits, "
                         "'-' or '_'");
    }
    const Names reserved{"all",           "benchmark",    "clean",    "clean-ctlist",
                         "clean-gcda",    "clean-gcno",   "coverage", "coverage-html",
                         "coverage-text", "coverage-xml", "dist",     "distcheck",
                         "install",       "phony",        "PHONY",    "reconfigure",
                         "scan-build",    "test",         "uninstall"};
    if (contains(reserved, name) || name.starts_with("meson-")) {
        throw UsageError(fmt::format("Meson keeps the name '{0}' for itself; try my-{0}", name));
    }
    if (contains(names_of(find_plugins({})), name)) {
        throw UsageError(fmt::format("an installed plugin is named '{0}'; try my-{0}", name));
    }
}

// Where this host's pkg-config file is; empty if pkg-config looks there by itself.
std::string sdk_folder() {
    const fs::path installed = installed_folder(build::pkg_config_folder);
    if (!fs::exists(installed / "msprof-host.pc")) {
        return fs::path(own_path()).parent_path().parent_path() / "sdk"; // a build tree
    }
    return installed == "/usr/share/pkgconfig" ? "" : installed;
}

std::string with_sdk_default(std::string_view meson_build, const std::string& folder) {
    const std::string quoted = replaced(replaced(folder, "\\", "\\\\"), "'", "\\'");
    return replaced(meson_build, "'warning_level=2'",
                    "'warning_level=2',\n                    'pkg_config_path=" + quoted + "'");
}

// What the user has to type to run this very program.
std::string own_command() {
    const char* listed = std::getenv("PATH");
    for (std::string_view rest = listed != nullptr ? listed : ""; !rest.empty();) {
        std::error_code failure;
        const fs::path found = fs::path(msprof::take_first(rest, ':')) / "msprof-host";
        if (fs::exists(found, failure)) {
            return fs::equivalent(found, own_path(), failure) ? "msprof-host"
                                                              : shell_word(own_path());
        }
    }
    return shell_word(own_path());
}

void write_project(const std::string& name, const std::string& language, const std::string& sdk) {
    const std::string example = language + "-reader";
    for (const TemplateFile& source : template_files) {
        if (source.language != language) {
            continue;
        }
        const fs::path path = fs::path(name) / replaced(source.path, example, name);
        const std::string text = replaced(source.text, example, name);
        fs::create_directories(path.parent_path());
        File file = File::create(path, path);
        file.append(source.path == "meson.build" && !sdk.empty() ? with_sdk_default(text, sdk)
                                                                 : text);
        file.close();
    }
}

} // namespace

ExitStatus new_plugin_command(const Options& options) {
    const std::string& name = options.plugin;
    check_name(name);
    if (fs::exists(fs::symlink_status(name)) || !fs::create_directory(name)) {
        throw UsageError("'" + name + "' exists already; choose another name, or move it");
    }
    const std::string sdk = sdk_folder();
    try {
        write_project(name, options.language, sdk);
    } catch (const std::exception&) {
        fs::remove_all(name);
        throw;
    }
    // Meson lets the variable override the project's own default.
    const bool is_overridden = !sdk.empty() && std::getenv("PKG_CONFIG_PATH") != nullptr;
    write_standard_output(fmt::format(
        "Wrote {0}/, a reader with a sample and a test. Next:\n"
        "  meson setup {0}/build {0}{1}\n"
        "  meson compile -C {0}/build\n"
        "  {2} --plugin-path {0}/build {0}/sample -o {0}/report\n"
        "  meson test -C {0}/build\n",
        name, is_overridden ? " --pkg-config-path " + shell_word(sdk) : "", own_command()));
    return ExitStatus::complete;
}

} // namespace host
