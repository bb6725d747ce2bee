// Which plugins can run, in what order, and which tables have to be kept.
#pragma once

#include "merge/outcome.hpp"
#include "registry/manifest.hpp"

#include <set>

namespace host {

using Plugins = std::vector<const Manifest*>;
using TableNames = std::set<std::string, std::less<>>;

// What the outputs will read, besides the tables of report.json.
struct Demand {
    std::function<bool(std::string_view table)> wants_detail = [](std::string_view) {
        return false;
    };
    Names exports = {}; // formats that plugins write
};

struct Refusal {
    std::string plugin;
    Outcome outcome;
};

struct Plan {
    // "Plugin order": providers before the plugins that need them, otherwise by name; job plugins
    // last.
    std::vector<Manifest> plugins;
    std::vector<Refusal> refusals; // cycles, clashing columns, needs that nothing enabled provides
    Catalog catalog;
    TableNames needed; // by any plugin
    TableNames stored; // detail tables that must outlive the worker that made them
    Names exports;

    // The readers named and every analysis that then has its needs met.
    Plugins for_capture(const Names& readers) const;
    // The job plugins whose needs are met, given the plugins that succeeded on some capture.
    Plugins for_job(const Plugins& succeeded) const;
};

Plan make_plan(const std::vector<Manifest>& plugins, const Demand& demand);

// Whether `consumer` has to wait for `provider`.
bool depends_on(const Manifest& consumer, const Manifest& provider);

// A need that is not optional and that none of `providers` meets, or null.
const Need* unmet_need(const Manifest& plugin, const Plugins& providers);

} // namespace host
