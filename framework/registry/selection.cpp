#include "registry/selection.hpp"

#include "base/errors.hpp"
#include "base/json.hpp"
#include "input/readers.hpp"

#include <msprof/text.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace host {
namespace {

std::string from_environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

class Configuration {
public:
    explicit Configuration(std::string path) : path_(std::move(path)), document_(parse(read())) {
        // Mistakes show at once, not on the day that their cluster is first used.
        Selection unused;
        apply(document_, "", unused);
        for (const std::string& name : clusters()) {
            apply_cluster(name, unused);
        }
    }

    Names clusters() const {
        Names names;
        if (const json::value* all = document_.as_object().if_contains("clusters")) {
            for (const auto& entry : object(*all, "clusters")) {
                names.emplace_back(entry.key());
            }
        }
        return names;
    }

    void apply_defaults(Selection& selection) const { apply(document_, "", selection); }

    void apply_cluster(const std::string& name, Selection& selection) const {
        if (!contains(clusters(), name)) {
            refuse(unknown_name("cluster", name, clusters()));
        }
        apply(document_.at("clusters").at(name), "cluster " + name, selection);
    }

private:
    [[noreturn]] void refuse(const std::string& message) const {
        throw UsageError(path_ + ": " + message);
    }

    std::string read() const {
        constexpr std::size_t limit = 1 << 20;
        Diagnostics trouble;
        StringPool strings;
        std::string text(limit + 1, '\0');
        std::size_t size = text.size();
        const char* path = path_.c_str();
        if (peek({trouble, strings}, {&path, 1}, text.data(), size) != MSPROF_OK) {
            refuse(std::string(strings[trouble.to_table("", strings).view().texts("message")[0]]));
        }
        if (size > limit) {
            refuse("past the limit of 1 MiB for a configuration");
        }
        text.resize(size);
        return text.erase(0, text.starts_with("\uFEFF") ? 3 : 0);
    }

    json::value parse(const std::string& text) const {
        json::parse_options lenient;
        lenient.allow_comments = lenient.allow_trailing_commas = true;
        json::parser parser({}, lenient);
        json::error_code failure;
        const std::size_t size = parser.write(text, failure);
        if (failure) {
            // Within an unfinished comment, the size that the library gives lies outside the text.
            const std::string_view read = std::string_view(text).substr(0, size);
            refuse(fmt::format("line {}: not JSON in UTF-8 ({})",
                               1 + std::ranges::count(read, '\n'), failure.message()));
        }
        return parser.release();
    }

    const json::object& object(const json::value& value, std::string_view what) const {
        if (!value.is_object()) {
            refuse(fmt::format("{} must be an object", what));
        }
        return value.get_object();
    }

    Names strings(const json::value& value, std::string_view what) const {
        if (!value.is_array() || !std::ranges::all_of(value.get_array(), &json::value::is_string)) {
            refuse(fmt::format("'{}' must be an array of strings", what));
        }
        return json::value_to<Names>(value);
    }

    std::string option_text(const json::value& value) const {
        if (value.is_structured() || value.is_null()) {
            refuse("an option's value must be a string, a number, true or false");
        }
        if (value.is_double()) {
            return fmt::format("{:.15g}", value.get_double());
        }
        return value.is_string() ? std::string(value.get_string()) : json::serialize(value);
    }

    void apply(const json::value& section, const std::string& name, Selection& selection) const {
        const std::string origin = name.empty() ? "the configuration" : name;
        Names keys{"plugins", "disable", "plugin_path", "options"};
        keys.insert(keys.end(), name.empty() ? 1 : 0, "clusters");
        for (const auto& entry : object(section, origin)) {
            const std::string key = entry.key();
            if (!contains(keys, key)) {
                refuse(unknown_name("key", key, keys));
            } else if (key == "plugins") {
                selection.plugins = {strings(entry.value(), key), origin};
                if (selection.plugins.globs.empty()) {
                    refuse("'plugins' is empty; leave it out to enable all");
                }
            } else if (key == "disable") {
                selection.disabled_by_file = {strings(entry.value(), key), origin};
            } else if (key == "plugin_path") {
                auto at = selection.plugin_path.begin();
                for (const std::string& folder : strings(entry.value(), key)) {
                    at = selection.plugin_path.insert(
                             at, std::filesystem::absolute(path_).parent_path() / folder) +
                         1;
                }
            } else if (key == "options") {
                apply_options(entry.value(), selection);
            }
        }
    }

    void apply_options(const json::value& options, Selection& selection) const {
        for (const auto& plugin : object(options, "'options'")) {
            OptionValues& values = selection.options[plugin.key()];
            for (const auto& option : object(plugin.value(), "each entry of 'options'")) {
                values[option.key()] = option_text(option.value());
            }
        }
    }

    std::string path_;
    json::value document_;
};

void apply_configuration(const SelectionFlags& flags, Selection& selection) {
    selection.config = !flags.config.empty() ? flags.config : from_environment("MSPROF_CONFIG");
    if (selection.config.empty()) {
        if (!flags.cluster.empty()) {
            throw UsageError("--cluster needs a configuration: give --config or set MSPROF_CONFIG");
        }
        return;
    }
    const Configuration configuration(selection.config);
    configuration.apply_defaults(selection);
    selection.cluster = !flags.cluster.empty() ? flags.cluster : from_environment("MSPROF_CLUSTER");
    const std::string ambient = from_environment("SLURM_CLUSTER_NAME");
    if (selection.cluster.empty() && contains(configuration.clusters(), ambient)) {
        selection.cluster = ambient;
    }
    if (!selection.cluster.empty()) {
        configuration.apply_cluster(selection.cluster, selection);
    }
}

} // namespace

Selection resolve_selection(const SelectionFlags& flags) {
    Selection selection;
    apply_configuration(flags, selection);
    if (!flags.plugins.empty()) {
        selection.plugins = {flags.plugins, "--plugins"};
    }
    selection.disabled_by_flag = {flags.disable, "--disable"};

    Names folders = flags.plugin_path;
    const std::string listed = from_environment("MSPROF_PLUGIN_PATH");
    for (std::string_view rest = listed; !rest.empty();) {
        // An empty entry does not mean the current folder: loading a plugin runs its code.
        if (const std::string_view folder = msprof::take_first(rest, ':'); !folder.empty()) {
            folders.emplace_back(folder);
        }
    }
    selection.plugin_path.insert(selection.plugin_path.begin(), folders.begin(), folders.end());

    for (const std::string& setting : flags.settings) {
        std::string_view value = setting;
        std::string_view plugin = msprof::take_first(value, '=');
        const std::string_view option = msprof::take_last(plugin, '.');
        if (plugin.empty() || option.empty() || setting.find('=') == std::string::npos) {
            throw UsageError("--set takes PLUGIN.OPTION=VALUE, not '" + setting + "'");
        }
        selection.options[std::string(plugin)][std::string(option)] = value;
    }
    return selection;
}

} // namespace host
