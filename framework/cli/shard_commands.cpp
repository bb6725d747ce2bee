#include "cli/commands.hpp"

namespace host {

ExitStatus shard_command(const Options& /*options*/) { throw UsageError("not available yet"); }
ExitStatus merge_command(const Options& /*options*/) { throw UsageError("not available yet"); }

} // namespace host
