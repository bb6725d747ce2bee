#include "base/log.hpp"
#include "base/threads.hpp"
#include "cli/commands.hpp"

#include <csignal>

int main(int argc, char** argv) {
    using namespace host;
    (void)std::signal(SIGXFSZ, SIG_IGN); // a file size limit is then an error like a full disk
    ExitStatus status = ExitStatus::complete;
    try {
        Options options;
        if (const Command command = parse_command_line({argv + 1, argv + argc}, options)) {
            limit_threads(options.running.threads);
            status = command(options);
        }
    } catch (const UsageError& failure) {
        log::error(failure.what());
        status = ExitStatus::usage;
    } catch (const std::exception& failure) {
        log::error(failure.what());
        status = ExitStatus::fatal;
    }
    return static_cast<int>(status);
}
