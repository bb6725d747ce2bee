#include "check/sample_checks.hpp"
#include "check/symbols.hpp"
#include "cli/commands.hpp"
#include "discovery/survey.hpp"
#include "registry/loader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace host {
namespace {

namespace fs = std::filesystem;
using namespace check;

Verdict check_abi(const std::string& path) {
    const msprof_plugin entry = load_plugin(path);
    return {Result::pass, fmt::format("built for {}.{}; this host has {}.{}", entry.abi_major,
                                      entry.abi_minor, MSPROF_ABI_MAJOR, MSPROF_ABI_MINOR)};
}

Verdict check_symbols(const std::string& path) {
    std::optional<Names> strays = exported_symbols(path);
    if (!strays) {
        return {Result::skip, "its section headers were stripped"};
    }
    if (std::erase(*strays, "msprof_plugin_entry") == 0) {
        return {Result::fail, "it does not export msprof_plugin_entry"};
    }
    const std::size_t count = strays->size();
    if (count == 0) {
        return {Result::pass, "it exports only msprof_plugin_entry"};
    }
    strays->resize(std::min<std::size_t>(count, 3));
    return {Result::fail,
            fmt::format("it also exports {}{}; link it with `pkg-config --libs msprof-host`",
                        join(*strays), count > 3 ? fmt::format(" and {} more", count - 3) : "")};
}

// The plugin, the plugins that feed it, those that feed them, and so on.
Names with_providers(const Manifest& plugin, const std::vector<Manifest>& all) {
    Plugins chosen{&plugin};
    Names names{plugin.name};
    for (std::size_t next = 0; next < chosen.size(); ++next) {
        for (const Manifest& other : all) {
            if (!contains(names, other.name) && depends_on(*chosen[next], other)) {
                chosen.push_back(&other);
                names.push_back(other.name);
            }
        }
    }
    return names;
}

class Checker {
public:
    Checker(const Options& options, const fs::path& file)
        : file_{.name = file.stem(), .path = file}, trial_{.options = options} {
        // The plugin's neighbours are not opened: its folder is not among those searched here.
        Selection selection = resolve_selection(options.selection);
        file_.options = selection.options[file_.name];
        selection.options.erase(file_.name);
        std::erase(selection.plugins.globs, file_.name);
        others_ = only_enabled(find_plugins(selection));
        std::erase_if(others_, [&](const PluginFile& other) { return other.name == file_.name; });
        RunSettings& running = trial_.options.running;
        if (running.containment == Containment::in_process) {
            throw UsageError("checks need child processes; use --in-process with the main command");
        }
    }

    bool run() {
        const Seconds timeout = trial_.options.running.timeout;
        const bool loads = record("abi", in_child([&] { return check_abi(file_.path); }, timeout));
        record("symbols", in_child([&] { return check_symbols(file_.path); }, timeout));
        if (!loads) {
            obstacle_ = "it does not load";
        }
        const bool is_sound = record("declarations", unless_hindered([&] { return declare(); }));
        if (obstacle_.empty() && (!is_sound || trial_.options.inputs.empty())) {
            obstacle_ =
                is_sound ? "give a sample with --input DIR" : "its declarations are refused";
        }
        if (!record("tables", on_sample(check_tables)) && obstacle_.empty()) {
            obstacle_ = "it does not work on the sample as it is";
        }
        record("options", is_sound ? check_options() : Verdict{Result::skip, obstacle_});
        record("threads", on_sample(check_threads));
        record("empty-input", on_sample(check_empty_input));
        record("cut-input", on_sample(check_cut_input));
        write_standard_output(fmt::format("{}: {} passed, {} skipped, {} failed, {} crashed\n",
                                          printable(file_.name), counts_[0], counts_[1], counts_[2],
                                          counts_[3]));
        return counts_[2] + counts_[3] == 0;
    }

private:
    // Prints the verdict at once, since the next check may take long. Returns whether it is a pass.
    bool record(const char* name, const Verdict& verdict) {
        constexpr std::array labels{"pass", "skip", "FAIL", "CRASH"};
        const auto index = static_cast<std::size_t>(verdict.result);
        ++counts_.at(index);
        write_standard_output(
            fmt::format("{:<7}{:<14}{}\n", labels.at(index), name, printable(verdict.detail)));
        return verdict.result == Result::pass;
    }

    Verdict unless_hindered(const std::function<Verdict()>& body) const {
        return obstacle_.empty() ? body() : Verdict{Result::skip, obstacle_};
    }

    Verdict on_sample(Verdict (*body)(const Trial&)) const {
        return unless_hindered([&] { return body(trial_); });
    }

    // Reads the declarations, sets them beside those of the other plugins, and prepares the trial.
    Verdict declare() {
        Supervisor supervisor(trial_.options.running);
        StringPool strings;
        const Survey own = survey({file_}, nullptr, supervisor, strings);
        if (own.plugins.empty()) {
            return blame(own.failures.at(0).outcome.message, supervisor.has_lost(file_.name));
        }
        const Manifest& plugin = trial_.plugin = own.plugins[0];
        std::vector<Manifest> all = survey(others_, nullptr, supervisor, strings).plugins;
        const Plan before = make_plan(all, {});
        all.push_back(plugin);
        const Plan plan = make_plan(all, {});
        for (const auto& [name, outcome] : plan.refusals) {
            if (name == plugin.name) {
                return {Result::fail, outcome.message + (outcome.status == Status::skipped
                                                             ? "; add one with --plugin-path"
                                                             : "")};
            }
            if (contains(names_of(before.plugins), name)) {
                return {Result::fail, fmt::format("it makes {} fail: {}", name, outcome.message)};
            }
        }
        SelectionFlags& flags = trial_.options.selection;
        flags.plugins = with_providers(plugin, plan.plugins);
        flags.plugin_path.insert(flags.plugin_path.begin(), fs::path(file_.path).parent_path());
        return {Result::pass, "they are valid, and agree with those of the other plugins"};
    }

    Verdict check_options() const {
        const std::vector<OptionSpec>& options = trial_.plugin.options;
        if (const auto bare = std::ranges::find(options, "", &OptionSpec::help);
            bare != options.end()) {
            return {Result::fail, "the option '" + bare->name + "' has no help"};
        }
        return options.empty() ? Verdict{Result::pass, "it has none"}
                               : on_sample(check_option_values);
    }

    PluginFile file_;
    std::vector<PluginFile> others_;
    Trial trial_;
    std::string obstacle_; // why the remaining checks cannot be made
    std::array<int, 4> counts_{};
};

} // namespace

ExitStatus check_plugin_command(const Options& options) {
    const fs::path file = fs::absolute(options.plugin);
    if (!fs::is_regular_file(file) || file.extension() != ".so") {
        throw UsageError("'" + options.plugin + "' is no plugin file; give the path of NAME.so");
    }
    for (const std::string& input : options.inputs) {
        if (!fs::exists(input)) {
            throw UsageError("the sample '" + input + "' does not exist");
        }
    }
    return Checker(options, file).run() ? ExitStatus::complete : ExitStatus::incomplete;
}

} // namespace host
