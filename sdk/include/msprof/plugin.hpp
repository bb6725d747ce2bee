// The one header a C++ plugin includes. A plugin is a class and one MSPROF_PLUGIN line:
//
//   struct Fans {
//       static msprof::About about();
//       static void discover(msprof::Discovery&);                // readers only
//       explicit Fans(msprof::Capture&);                         // optional
//       void consume(msprof::Capture&, const msprof::Batch&);    // for streamed needs
//       void run(msprof::Capture&);
//       void write_export(msprof::Capture&, std::string_view format);   // for exports
//   };
//   MSPROF_PLUGIN(Fans)
//
// Taking msprof::Job& in place of msprof::Capture& makes it a job plugin. Any exception fails the
// plugin for that capture, with what() as the reason.
#pragma once

#include <msprof/csv.hpp>
#include <msprof/decimal.hpp>
#include <msprof/formats.hpp>
#include <msprof/phases.hpp>
#include <msprof/standard_tables.hpp>
#include <msprof/text.hpp>

namespace msprof {

// Declare it once, list it in About::options, and read it with Context::option.
template <class T> struct Option {
    static_assert(std::is_same_v<T, bool> || std::is_same_v<T, std::int64_t> ||
                      std::is_same_v<T, double> || std::is_same_v<T, std::string_view>,
                  "an option is a bool, std::int64_t, double or std::string_view");

    const char* name;
    const char* default_value; // as a user would type it
    const char* help;

    constexpr operator msprof_option() const {
        if constexpr (std::is_same_v<T, bool>) {
            return {name, MSPROF_BOOL, default_value, help};
        } else if constexpr (std::is_same_v<T, std::string_view>) {
            return {name, MSPROF_TEXT, default_value, help};
        } else {
            return {name, Storage<T>::type, default_value, help};
        }
    }

    static T load(const msprof_value& value) {
        if constexpr (std::is_same_v<T, std::string_view>) {
            return value.text;
        } else if constexpr (std::is_same_v<T, double>) {
            return value.real;
        } else {
            return static_cast<T>(value.integer);
        }
    }
};

// Need{"spans"}.streamed().optional()
struct Need {
    const char* table;
    std::uint32_t flags = 0;

    constexpr Need optional() const { return {table, flags | MSPROF_NEED_OPTIONAL}; }
    constexpr Need streamed() const { return {table, flags | MSPROF_NEED_STREAMED}; }
    constexpr operator msprof_need() const { return {table, flags}; }
};

// Which summaries the host folds from this plugin's spans.
enum class Derive : std::uint8_t {
    nothing = 0,
    operators = MSPROF_DERIVE_OPERATORS,
    kernels = MSPROF_DERIVE_KERNELS,
    summaries = MSPROF_DERIVE_OPERATORS | MSPROF_DERIVE_KERNELS
};

struct About {
    const char* version;
    const char* summary;
    const char* looks_for = "";
    std::vector<msprof_need> needs = {};
    std::vector<msprof_table> provides = {};
    Derive derive = Derive::nothing;
    std::vector<msprof_option> options = {};
    std::vector<const char*> exports = {};
};

namespace detail {

template <class Plugin, class Scope>
concept RunsOn = requires(Plugin plugin, Scope& scope) { plugin.run(scope); };

template <class Plugin> class Glue {
    static_assert(
        requires {
            { Plugin::about() } -> std::same_as<About>;
        }, "a plugin needs: static msprof::About about()");
    static_assert(RunsOn<Plugin, Capture> || RunsOn<Plugin, Job>,
                  "a plugin needs: void run(msprof::Capture&) or void run(msprof::Job&)");

    using Scope = std::conditional_t<RunsOn<Plugin, Capture>, Capture, Job>;
    static constexpr bool discovers = requires(Discovery& found) { Plugin::discover(found); };
    static constexpr bool consumes =
        requires(Plugin plugin, Scope& scope, const Batch& batch) { plugin.consume(scope, batch); };
    static constexpr bool exports = requires(Plugin plugin, Scope& scope, std::string_view format) {
        plugin.write_export(scope, format);
    };

    static_assert(
        discovers || !requires { &Plugin::discover; },
        "expected: static void discover(msprof::Discovery&)");
    static_assert(
        consumes || !requires { &Plugin::consume; },
        "expected: void consume(msprof::Capture&, const msprof::Batch&)");
    static_assert(
        exports || !requires { &Plugin::write_export; },
        "expected: void write_export(msprof::Capture&, std::string_view format)");

    static Plugin construct(Scope& scope) {
        if constexpr (!std::is_aggregate_v<Plugin> && std::constructible_from<Plugin, Scope&>) {
            return Plugin(scope);
        } else {
            return Plugin{};
        }
    }

    struct State {
        explicit State(const Context& context) : scope(context), plugin(construct(scope)) {}
        Scope scope;
        Plugin plugin;
    };

    template <class Body> static msprof_status with(void* erased, Body body) {
        State& state = *static_cast<State*>(erased);
        return state.scope.guard([&] { body(state.plugin, state.scope); });
    }

    static void add_callbacks(msprof_plugin& entry) {
        if constexpr (discovers) {
            entry.discover = [](const msprof_host* host, msprof_context* handle,
                                const msprof_file* files, std::size_t count) {
                const Context context(host, handle);
                return context.guard([&] {
                    Discovery discovery(context, to_files(files, count));
                    Plugin::discover(discovery);
                });
            };
        }
        entry.begin = [](const msprof_host* host, msprof_context* handle, void** state) {
            const Context context(host, handle);
            return context.guard([&] { *state = std::make_unique<State>(context).release(); });
        };
        if constexpr (consumes) {
            entry.consume = [](const msprof_host*, msprof_context*, void* state,
                               const msprof_batch* batch) {
                return with(state, [&](Plugin& plugin, Scope& scope) {
                    plugin.consume(scope, Batch(*batch));
                });
            };
        }
        entry.run = [](const msprof_host*, msprof_context*, void* state) {
            return with(state, [](Plugin& plugin, Scope& scope) {
                plugin.run(scope);
                scope.flush();
            });
        };
        if constexpr (exports) {
            entry.write_export = [](const msprof_host*, msprof_context*, void* state,
                                    const char* format) {
                return with(state, [&](Plugin& plugin, Scope& scope) {
                    plugin.write_export(scope, format);
                });
            };
        }
        entry.end = [](void* state) { delete static_cast<State*>(state); };
    }

public:
    static const msprof_plugin* entry() {
        static const About about = Plugin::about();
        static const msprof_plugin plugin = [] {
            msprof_plugin entry{};
            entry.struct_size = sizeof entry;
            entry.abi_major = MSPROF_ABI_MAJOR;
            entry.abi_minor = MSPROF_ABI_MINOR;
            entry.version = about.version;
            entry.summary = about.summary;
            entry.looks_for = about.looks_for;
            entry.flags = static_cast<std::uint32_t>(about.derive) |
                          (std::is_same_v<Scope, Job> ? MSPROF_PLUGIN_JOB : 0);
            entry.needs = about.needs.data();
            entry.need_count = about.needs.size();
            entry.provides = about.provides.data();
            entry.provide_count = about.provides.size();
            entry.options = about.options.data();
            entry.option_count = about.options.size();
            entry.exports = about.exports.data();
            entry.export_count = about.exports.size();
            add_callbacks(entry);
            return entry;
        }();
        return &plugin;
    }
};

} // namespace detail
} // namespace msprof

#define MSPROF_PLUGIN(Class)                                                                       \
    extern "C" const msprof_plugin* msprof_plugin_entry() {                                        \
        return ::msprof::detail::Glue<Class>::entry();                                             \
    }
