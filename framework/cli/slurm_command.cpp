#include "cli/commands.hpp"

namespace host {

ExitStatus slurm_command(const Options& /*options*/) { throw UsageError("not available yet"); }

} // namespace host
