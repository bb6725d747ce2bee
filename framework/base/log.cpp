#include "base/log.hpp"

#include "base/names.hpp"

#include <msprof/text.hpp>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace host::log {
namespace {

spdlog::logger& logger() {
    static spdlog::logger instance = [] {
        spdlog::logger made("msprof-host", std::make_shared<spdlog::sinks::stderr_sink_mt>());
        made.set_pattern("%n: %v");
        return made;
    }();
    return instance;
}

void write(spdlog::level::level_enum level, std::string text, std::string_view message) {
    while (!message.empty()) {
        text += printable(msprof::take_first(message, '\n'));
        text += message.empty() ? "" : "\n";
    }
    logger().log(level, spdlog::string_view_t(text));
}

} // namespace

void set_verbose(bool verbose) {
    logger().set_level(verbose ? spdlog::level::debug : spdlog::level::info);
}
bool is_verbose() { return logger().should_log(spdlog::level::debug); }

void error(std::string_view message) { write(spdlog::level::err, "error: ", message); }
void warning(std::string_view message) { write(spdlog::level::warn, "warning: ", message); }
void detail(std::string_view message) { write(spdlog::level::debug, "", message); }

} // namespace host::log
