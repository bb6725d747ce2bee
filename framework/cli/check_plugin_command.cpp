#include "cli/commands.hpp"

namespace host {

ExitStatus check_plugin_command(const Options& /*options*/) {
    throw UsageError("not available yet");
}

} // namespace host
