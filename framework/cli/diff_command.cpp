#include "cli/commands.hpp"

namespace host {

ExitStatus diff_command(const Options& /*options*/) { throw UsageError("not available yet"); }

} // namespace host
