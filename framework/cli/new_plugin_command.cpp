#include "cli/commands.hpp"

namespace host {

ExitStatus new_plugin_command(const Options& /*options*/) { throw UsageError("not available yet"); }

} // namespace host
