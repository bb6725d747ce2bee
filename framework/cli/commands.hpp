#pragma once

#include "base/errors.hpp"
#include "cli/options.hpp"

namespace host {

using Command = ExitStatus (*)(const Options&);

ExitStatus analyse_command(const Options& options);
ExitStatus shard_command(const Options& options);
ExitStatus merge_command(const Options& options);
ExitStatus slurm_command(const Options& options);
ExitStatus query_command(const Options& options);
ExitStatus diff_command(const Options& options);
ExitStatus list_plugins_command(const Options& options);
ExitStatus plugin_info_command(const Options& options);
ExitStatus check_plugin_command(const Options& options);
ExitStatus new_plugin_command(const Options& options);

// Fills `options` and returns what to run; null if help or the version was printed.
Command parse_command_line(Names arguments, Options& options);

} // namespace host
