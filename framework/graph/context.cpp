#include "graph/context.hpp"

#include "tables/fold.hpp"

#include <fmt/core.h>

using namespace host;

namespace {

[[noreturn]] void not_now(const char* function) {
    throw std::logic_error(fmt::format("called `{}` in a phase that does not allow it", function));
}

} // namespace

msprof_context::msprof_context(const Manifest& manifest, const Surroundings& surroundings)
    : plugin(manifest), strings(surroundings.strings),
      reading{diagnostics, surroundings.strings, surroundings.bytes_read},
      root_(surroundings.root) {
    for (const OptionSpec& option : plugin.options) {
        options_.push_back(parse_option(option.type, option.value).value());
    }
}

void msprof_context::fail(std::string_view reason) {
    const std::lock_guard lock(mutex_);
    if (!has_failed_.exchange(true)) {
        failure_ = reason.substr(0, 2000);
    }
}

bool msprof_context::call(const char* callback, const std::function<msprof_status()>& body) {
    try {
        const msprof_status status = body();
        if (status != MSPROF_OK && status != MSPROF_DAMAGED) {
            fail(fmt::format("`{}` failed without giving a reason", callback));
        }
    } catch (const std::exception& failure) {
        fail(failure.what());
    } catch (...) {
        fail(fmt::format("`{}` let an exception escape", callback));
    }
    return !has_failed();
}

void msprof_context::count(std::string_view name, std::int64_t amount) {
    const std::lock_guard lock(mutex_);
    std::int64_t& value = counters_[std::string(name)];
    value = checked_sum(value, amount);
}

const msprof_value* msprof_context::option(std::string_view name) const {
    for (std::size_t i = 0; i < options_.size(); ++i) {
        if (plugin.options[i].name == name) {
            return &options_[i];
        }
    }
    throw std::logic_error(
        fmt::format("asked for the option '{}', which it does not declare", name));
}

void msprof_context::claim(const msprof_claim& /*claim*/) { not_now("claim"); }
void msprof_context::identify(const Identity& /*identity*/) { not_now("identify"); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): overriders take the rows over
void msprof_context::append(std::string_view /*table*/, View /*rows*/) { not_now("append"); }
bool msprof_context::is_wanted(std::string_view /*table*/) const { not_now("wanted"); }
const msprof_batch* msprof_context::table(std::string_view /*name*/) { not_now("table"); }
void msprof_context::write(std::string_view /*name*/, std::string_view /*bytes*/) {
    not_now("write");
}

Status msprof_context::conclude(Outcome outcome, PartialWriter& out) {
    if (has_failed() && outcome.status == Status::ok) {
        outcome = {Status::failed, failure_};
    }
    if (outcome.status == Status::ok) {
        Table counters;
        for (const auto& [name, value] : counters_) {
            counters.add({{"name", strings.intern(name)}, {"value", value}});
        }
        out.write_rows(plugin.name, "counters", counters.view(), strings);
        out.write_rows(plugin.name, "diagnostics", diagnostics.to_table(root_, strings).view(),
                       strings);
    }
    outcome.write(out, plugin.name);
    return outcome.status;
}
