#include "base/process.hpp"
#include "cli/analysis.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

namespace host {
namespace {

namespace fs = std::filesystem;

// A command line for a job script. Paths are made absolute, since sbatch options may move the job.
class CommandText {
public:
    explicit CommandText(const char* subcommand) : text_(shell_word(own_path()) + subcommand) {}

    void add(const std::string& flag, const std::string& value) {
        text_ += value.empty() ? "" : ' ' + shell_word(flag + '=' + value);
    }
    void add_path(const std::string& path) {
        text_ += ' ' + shell_word(fs::absolute(path).native());
    }
    void add_shell_text(const std::string& text) { text_ += ' ' + text; }

    std::string script() const { return "#!/bin/sh\nexec " + text_ + '\n'; }

private:
    std::string text_;
};

// The jobs get the configuration and cluster that hold here, whatever their own environment says.
void add_shared_options(CommandText& command, const Options& options) {
    const Selection selection = resolve_selection(options.selection);
    command.add("--config",
                selection.config.empty() ? "" : fs::absolute(selection.config).native());
    command.add("--cluster", selection.cluster);
    for (const std::string& folder : selection.plugin_path) {
        command.add("--plugin-path", fs::absolute(folder));
    }
    command.add("--output", fs::absolute(options.output.folder));
    command.add("--export", join(options.output.exports, ","));
    command.add("--steps", options.output.steps);
    command.add("--window", options.output.window);
    command.add("--timeout", fmt::format("{}", options.running.timeout.count()));
    const std::string threads = options.has_threads
                                    ? std::to_string(options.running.threads)
                                    : "\"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"";
    command.add_shell_text("--jobs=" + threads);
    if (options.running.containment != Containment::shared_worker) {
        command.add_shell_text(
            options.running.containment == Containment::isolated ? "--isolate" : "--in-process");
    }
}

std::string shard_script(const Options& options) {
    CommandText command("");
    add_shared_options(command, options);
    command.add("--plugins", join(options.selection.plugins, ","));
    command.add("--disable", join(options.selection.disable, ","));
    for (const std::string& setting : options.selection.settings) {
        command.add("--set", setting);
    }
    command.add("--ranks", options.ranks);
    command.add_shell_text(fmt::format("--shard=\"$SLURM_ARRAY_TASK_ID/{}\"", options.tasks));
    for (const std::string& input : options.inputs) {
        command.add_path(input);
    }
    return command.script();
}

std::string merge_script(const Options& options) {
    CommandText command(" merge");
    add_shared_options(command, options);
    command.add_path(options.output.folder);
    return command.script();
}

// The user's options go between those they may override and those that the job depends on.
std::string submit(const Options& options, const std::string& role, const std::string& log_name,
                   const std::string& essential, const std::string& script) {
    std::string logs;
    for (const char letter : (fs::absolute(options.output.folder) / "logs/").string()) {
        logs.append(letter == '%' ? 2 : 1, letter);
    }
    Names command{"sbatch", "--job-name=msprof-" + role, "--output=" + logs + log_name};
    command.insert(command.end(), options.sbatch_options.begin(), options.sbatch_options.end());
    command.insert(command.end(), {"--parsable", essential});
    const File input = File::scratch();
    const File output = File::scratch();
    input.append(script);
    ::lseek(input.descriptor(), 0, SEEK_SET);
    const int status = wait_for(spawn(command, input.descriptor(), output.descriptor()));
    const std::string printed = output.read_all();
    std::string_view rest = msprof::trim(printed);
    rest = msprof::take_last(rest, '\n');
    const std::string_view job = msprof::take_first(rest, ';');
    if (status != 0 || !msprof::parse_integer(job)) {
        throw std::runtime_error("sbatch did not accept the " + role + " job");
    }
    return std::string(job);
}

} // namespace

ExitStatus slurm_command(const Options& options) {
    if (options.output.folder.empty() || options.output.json) {
        throw UsageError(
            "slurm needs -o DIR, on a file system that all nodes share, and takes no --json");
    }
    // Mistakes in the input or options show now, not after a wait in the queue.
    const Analysis trial(options, options.inputs, demand_of(options.output));
    fs::create_directories(fs::path(options.output.folder) / "logs");
    const std::string array =
        submit(options, "shard", "shard-%A_%a.log", fmt::format("--array=0-{}", options.tasks - 1),
               shard_script(options));
    write_standard_output(fmt::format("Submitted job array {}: {} captures in {} shards\n", array,
                                      trial.captures().size(), options.tasks));
    // After any ending: the merge then names what is missing, where `afterok` would wait for ever.
    const std::string merge = submit(options, "merge", "merge-%j.log",
                                     "--dependency=afterany:" + array, merge_script(options));
    write_standard_output(fmt::format("Submitted job {}: the merge into {}\nIf a shard fails, run "
                                      "this command again: finished captures are kept.\n",
                                      merge, printable(options.output.folder)));
    return ExitStatus::complete;
}

} // namespace host
