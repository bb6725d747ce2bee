#include "base/file.hpp"
#include "base/log.hpp"
#include "base/threads.hpp"
#include "build_config.hpp"
#include "cli/commands.hpp"

#include <msprof/text.hpp>

#include <CLI/CLI.hpp>

namespace host {
namespace {

constexpr const char* examples = R"(Examples:
  msprof-host profiler/                      where did the time go?
  msprof-host traces/ -o out                 also write out/report.html and out/report.json
  msprof-host traces/ -o out --export trace  and a timeline of all ranks for Perfetto
  msprof-host query out operators --where 'type~matmul' --sort total_ns --limit 10
  msprof-host diff yesterday/ today/ --fail-above 3
  msprof-host plugins new my-reader

Exit status: 0 complete, 1 no result, 2 wrong usage or nothing recognised,
3 a report was made but something failed or was lost, 4 diff found a slow-down.)";

class Parser {
public:
    explicit Parser(Options& options) : options_(options) {
        options_.running.threads = available_threads();
        app_.set_version_flag("--version", std::string("msprof-host ") + build::version);
        app_.get_formatter()->column_width(32);
        app_.require_subcommand(0, 1);
        app_.add_option("INPUT", options_.inputs, "Folders or files; formats are detected")
            ->type_name("");
        add_analysis(app_);
        add_output(app_);
        app_.add_option("--shard", options_.shard,
                        "Analyse share I (from 0) of N, into the -o folder")
            ->type_name("I/N")
            ->group("Running");
        add_merge();
        add_slurm();
        add_query();
        add_diff();
        add_plugins();
        app_.footer(examples);
    }

    Command parse(Names arguments) {
        // What follows `--` in `slurm` is for sbatch.
        const auto divider = std::ranges::find(arguments, "--");
        if (divider != arguments.end() &&
            std::find(arguments.begin(), divider, "slurm") != divider) {
            options_.sbatch_options.assign(divider + 1, arguments.end());
            arguments.erase(divider, arguments.end());
        }
        std::ranges::reverse(arguments);
        try {
            app_.parse(arguments);
        } catch (const CLI::Success& request) {
            std::ostringstream text;
            app_.exit(request, text);
            write_standard_output(text.str());
            return nullptr;
        } catch (const CLI::ParseError& failure) {
            throw UsageError(failure.what() + std::string("; see msprof-host --help"));
        }
        if (command_ != nullptr) {
            return command_;
        }
        if (options_.inputs.empty()) {
            throw UsageError("give a folder or file to analyse; see msprof-host --help");
        }
        return options_.shard.empty() ? analyse_command : shard_command;
    }

private:
    // A flag that may be repeated, before or after the subcommand, taking one argument each time.
    static CLI::Option* add_list(CLI::App& app, const char* name, Names& list, const char* type,
                                 const char* help) {
        const bool splits = std::string_view(type) == "LIST";
        return app
            .add_option_function<Names>(
                name,
                [&list, splits](const Names& given) {
                    for (std::string_view rest : given) {
                        do {
                            list.emplace_back(splits ? msprof::trim(msprof::take_first(rest, ','))
                                                     : std::exchange(rest, {}));
                        } while (!rest.empty());
                    }
                },
                help)
            ->allow_extra_args(false)
            ->type_name(type);
    }

    CLI::App& add_command(CLI::App& parent, const char* name, const char* help, Command command) {
        return *parent.add_subcommand(name, help)->callback([this, command] {
            command_ = command;
        });
    }

    void add_input(CLI::App& app, const char* name, const char* help) {
        app.add_option_function<std::string>(
               name, [this](const std::string& path) { options_.inputs.push_back(path); }, help)
            ->required()
            ->type_name("");
    }

    void add_plugin_sources(CLI::App& app) {
        SelectionFlags& flags = options_.selection;
        for (CLI::Option* option :
             {add_list(app, "--plugin-path", flags.plugin_path, "DIR",
                       "More plugins; also MSPROF_PLUGIN_PATH"),
              app.add_option("--config", flags.config,
                             "Plugin sets per cluster; also MSPROF_CONFIG")
                  ->type_name("FILE"),
              app.add_option("--cluster", flags.cluster, "Which set to use; also MSPROF_CLUSTER")
                  ->type_name("NAME")}) {
            option->group("Plugins");
        }
    }

    void add_selection(CLI::App& app) {
        SelectionFlags& flags = options_.selection;
        for (CLI::Option* option :
             {add_list(app, "--plugins", flags.plugins, "LIST",
                       "Names or globs; default: all that apply"),
              add_list(app, "--disable", flags.disable, "LIST", "Names or globs to leave out"),
              add_list(app, "--set", flags.settings, "PLUGIN.OPTION=VALUE",
                       "See `plugins info NAME`")}) {
            option->group("Plugins");
        }
        add_plugin_sources(app);
    }

    void add_running(CLI::App& app) {
        RunSettings& running = options_.running;
        CLI::Option* isolate = app.add_flag_callback(
            "--isolate", [&] { running.containment = Containment::isolated; },
            "One process for each plugin");
        for (CLI::Option* option :
             {isolate,
              app.add_flag_callback(
                     "--in-process", [&] { running.containment = Containment::in_process; },
                     "No workers, for a debugger")
                  ->excludes(isolate),
              app.add_option("-j,--jobs", running.threads, "Threads in all; default: every core")
                  ->type_name("N")
                  ->check(CLI::Range(1U, 4096U).description(""))
                  ->each([this](const std::string&) { options_.has_threads = true; }),
              app.add_option_function<double>(
                     "--timeout", [&](double seconds) { running.timeout = Seconds(seconds); },
                     "For each plugin and capture; default: 1800")
                  ->type_name("SECONDS")
                  ->check(CLI::Range(1e-3, 1e9).description("")),
              app.add_flag_callback(
                  "-v,--verbose", [] { log::set_verbose(true); },
                  "Show what was found, what ran and for how long")}) {
            option->group("Running");
        }
    }

    void add_analysis(CLI::App& app) {
        app.add_option("--ranks", options_.ranks, "Only these, as in 0,2-5")->type_name("LIST");
        add_selection(app);
        add_running(app);
    }

    void add_output(CLI::App& app) {
        OutputOptions& output = options_.output;
        for (CLI::Option* option :
             {app.add_option("-o,--output", output.folder,
                             "Write report.json and report.html there")
                  ->type_name("DIR"),
              add_list(app, "--export", output.exports, "LIST",
                       "Also csv, sqlite, trace, or a plugin's format"),
              app.add_option("--steps", output.steps,
                             "Export the trace of these steps only, as in 3-5")
                  ->type_name("LIST"),
              app.add_option("--window", output.window,
                             "Export the trace of this time only, as in 1.5s-2s")
                  ->type_name("FROM-TO"),
              app.add_flag("--json", output.json,
                           "Print the JSON report in place of the summary")}) {
            option->group("Output");
        }
    }

    void add_merge() {
        CLI::App& merge = add_command(
            app_, "merge", "Join the partial results of --shard into one report", merge_command);
        merge.add_option("PART", options_.inputs, "The shards' -o folders, or files in them")
            ->required()
            ->type_name("");
        add_output(merge);
        add_plugin_sources(merge);
        add_running(merge);
    }

    void add_slurm() {
        CLI::App& slurm = add_command(
            app_, "slurm", "Submit a job array of shards, and their merge", slurm_command);
        slurm.add_option("INPUT", options_.inputs, "Folders or files")->required()->type_name("");
        slurm.add_option("--tasks", options_.tasks, "How many shards")
            ->required()
            ->type_name("N")
            ->check(CLI::Range(1U, 1'000'000U).description(""));
        add_analysis(slurm);
        add_output(slurm);
        slurm.footer("Options after -- go to sbatch:\n  msprof-host slurm --tasks 16 traces/ -o "
                     "out -- --partition=cpu -c 8");
    }

    void add_query() {
        Query& query = options_.query;
        CLI::App& app =
            add_command(app_, "query", "Filter, sort or run SQL on any table", query_command);
        add_input(app, "REPORT", "An output folder, a report.json, or raw input");
        CLI::Option* sql = app.add_option("--sql", query.sql, "One SELECT, in SQLite's dialect")
                               ->type_name("TEXT");
        for (CLI::Option* option :
             {app.add_option("TABLE", query.table, "Such as operators")->type_name(""),
              add_list(app, "--where", query.conditions, "EXPR",
                       "col=a,b  col!=a,b  col~a,b  col>n  col<n"),
              add_list(app, "--sort", query.sort, "COLUMN[:asc|:desc]", "Descending unless :asc"),
              app.add_option("--limit", query.limit, "At most this many rows")
                  ->type_name("N")
                  ->check(CLI::NonNegativeNumber.description("")),
              app.add_option("--offset", query.offset, "Skip this many rows")
                  ->type_name("N")
                  ->check(CLI::NonNegativeNumber.description(""))}) {
            option->excludes(sql);
        }
        app.add_option("--format", query.format, "Default: table")
            ->type_name("")
            ->check(CLI::IsMember({"table", "csv", "json"}));
        add_analysis(app);
        app.footer("Examples:\n  msprof-host query out kernels --where 'name~gemm' --sort total_ns "
                   "--limit 5\n"
                   "  msprof-host query traces/ --sql 'SELECT lane, sum(duration_ns) FROM spans "
                   "GROUP BY 1'");
    }

    void add_diff() {
        CLI::App& diff = add_command(app_, "diff", "Show what got slower or faster", diff_command);
        add_input(diff, "BASE", "An output folder, a report.json, or raw input");
        add_input(diff, "NEW", "The same");
        diff.add_option_function<double>(
                "--fail-above", [this](double percent) { options_.fail_above = percent; },
                "End with status 4 if a step got slower by more than this")
            ->type_name("PERCENT")
            ->check(CLI::NonNegativeNumber.description(""));
        diff.add_flag("--json", options_.output.json, "Print JSON in place of the summary");
        diff.add_option("-o,--output", options_.output.folder,
                        "Write the comparison there, with a page")
            ->type_name("DIR");
        add_analysis(diff);
        diff.footer("Example:\n  msprof-host diff yesterday/ today/ --fail-above 3");
    }

    void add_plugins() {
        CLI::App& plugins =
            *app_.add_subcommand("plugins", "List, describe, check or start a plugin")
                 ->require_subcommand(1);
        add_selection(plugins);
        CLI::App& list = add_command(plugins, "list", "Every plugin found, and why any is off",
                                     list_plugins_command);
        CLI::App& info = add_command(plugins, "info", "A plugin's files, tables and options",
                                     plugin_info_command);
        info.add_option("NAME", options_.plugin)->required()->type_name("");
        CLI::App& check = add_command(plugins, "check", "Test a plugin against the contract",
                                      check_plugin_command);
        check.add_option("FILE", options_.plugin, "The plugin's .so file")
            ->required()
            ->type_name("");
        add_list(check, "--input", options_.inputs, "DIR", "A sample that it works on");
        for (CLI::App* app : {&list, &info, &check}) {
            add_selection(*app);
            add_running(*app);
        }
        CLI::App& create =
            add_command(plugins, "new", "Start a reader in the folder NAME/", new_plugin_command);
        create.add_option("NAME", options_.plugin)->required()->type_name("");
        create.add_option("--lang", options_.language, "Default: cpp")
            ->type_name("")
            ->check(CLI::IsMember({"cpp", "c"}));
    }

    Options& options_;
    CLI::App app_{"Where did the accelerator's time go? Reads Ascend, GPU and CPU profiles.",
                  "msprof-host"};
    Command command_ = nullptr;
};

} // namespace

Command parse_command_line(Names arguments, Options& options) {
    return Parser(options).parse(std::move(arguments));
}

} // namespace host
