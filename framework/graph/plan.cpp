#include "graph/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace host {
namespace {

bool can_feed(const Manifest& provider, const Need& need, const Manifest& consumer) {
    return provider.feeds(need.table) &&
           (consumer.is_job() ? &provider != &consumer : !provider.is_job());
}

bool is_met(const Need& need, const Manifest& plugin, const Plugins& providers) {
    return (plugin.is_job() && is_host_table(need.table)) ||
           std::ranges::any_of(providers, [&](const Manifest* provider) {
               return can_feed(*provider, need, plugin);
           });
}

bool has_work(const Manifest& plugin, const Plugins& providers) {
    return unmet_need(plugin, providers) == nullptr &&
           (plugin.needs.empty() || std::ranges::any_of(plugin.needs, [&](const Need& need) {
                return is_met(need, plugin, providers);
            }));
}

const Manifest* first_dependency(const Manifest& plugin, const Plugins& among) {
    const auto found = std::ranges::find_if(
        among, [&](const Manifest* other) { return depends_on(plugin, *other); });
    return found == among.end() ? nullptr : *found;
}

// Every waiting plugin waits for another, so following them leads into a cycle.
Plugins find_cycle(const Plugins& waiting) {
    Plugins path{waiting.front()};
    for (;;) {
        const Manifest* next = first_dependency(*path.back(), waiting);
        if (const auto seen = std::ranges::find(path, next); seen != path.end()) {
            return {seen, path.end()};
        }
        path.push_back(next);
    }
}

std::string explain_cycle(const Plugins& cycle) {
    Names links;
    for (std::size_t i = 0; i < cycle.size(); ++i) {
        const Manifest& provider = *cycle[(i + 1) % cycle.size()];
        const auto need = std::ranges::find_if(
            cycle[i]->needs, [&](const Need& one) { return can_feed(provider, one, *cycle[i]); });
        links.push_back(
            fmt::format("{} needs '{}' from {}", cycle[i]->name, need->table, provider.name));
    }
    return "its needs form a cycle: " + join(links);
}

class Planner {
public:
    explicit Planner(const std::vector<Manifest>& plugins) {
        for (const Manifest& plugin : plugins) {
            waiting_.push_back(&plugin);
        }
        std::ranges::sort(waiting_, {}, [](const Manifest* plugin) {
            return std::pair(plugin->is_job(), plugin->name);
        });
    }

    Plan run() {
        while (!waiting_.empty()) {
            const auto ready = std::ranges::find_if(waiting_, [&](const Manifest* plugin) {
                return first_dependency(*plugin, waiting_) == nullptr;
            });
            if (ready != waiting_.end()) {
                const Manifest* plugin = *ready;
                waiting_.erase(ready);
                admit(*plugin);
                continue;
            }
            const Plugins cycle = find_cycle(waiting_);
            for (const Manifest* plugin : cycle) {
                plan_.refusals.push_back({plugin->name, {Status::failed, explain_cycle(cycle)}});
                std::erase(waiting_, plugin);
            }
        }
        std::ranges::stable_partition(plan_.plugins, std::not_fn(&Manifest::is_job));
        return std::move(plan_);
    }

private:
    void admit(const Manifest& plugin) {
        if (const Need* need = unmet_need(plugin, admitted_)) {
            plan_.refusals.push_back(
                {plugin.name,
                 {Status::skipped,
                  fmt::format("needs the table '{}', which no enabled plugin provides",
                              need->table)}});
            return;
        }
        try {
            for (const TableSpec& table : plugin.provides) {
                plan_.catalog.declare(table);
            }
        } catch (const std::runtime_error& clash) {
            plan_.refusals.push_back({plugin.name, {Status::failed, clash.what()}});
            return;
        }
        admitted_.push_back(&plugin);
        plan_.plugins.push_back(plugin);
    }

    Plugins waiting_;
    Plugins admitted_;
    Plan plan_;
};

} // namespace

bool depends_on(const Manifest& consumer, const Manifest& provider) {
    return std::ranges::any_of(
        consumer.needs, [&](const Need& need) { return can_feed(provider, need, consumer); });
}

const Need* unmet_need(const Manifest& plugin, const Plugins& providers) {
    const auto found = std::ranges::find_if(plugin.needs, [&](const Need& need) {
        return !need.optional && !is_met(need, plugin, providers);
    });
    return found == plugin.needs.end() ? nullptr : &*found;
}

Plan make_plan(const std::vector<Manifest>& plugins, const Demand& demand) {
    Plan plan = Planner(plugins).run();
    plan.exports = demand.exports;
    for (const Manifest& plugin : plan.plugins) {
        for (const Need& need : plugin.needs) {
            plan.needed.insert(need.table);
            if (plugin.is_job()) {
                plan.stored.insert(need.table);
            }
        }
    }
    for (const TableSpec& table : plan.catalog.tables()) {
        if (table.detail && table.name != "operator_runs" && demand.wants_detail(table.name)) {
            plan.stored.insert(table.name);
        }
    }
    return plan;
}

Plugins Plan::for_capture(const Names& readers) const {
    Plugins chosen;
    for (const Manifest& plugin : plugins) {
        if (plugin.is_reader ? contains(readers, plugin.name)
                             : !plugin.is_job() && has_work(plugin, chosen)) {
            chosen.push_back(&plugin);
        }
    }
    return chosen;
}

Plugins Plan::for_job(const Plugins& succeeded) const {
    Plugins providers = succeeded;
    Plugins chosen;
    for (const Manifest& plugin : plugins) {
        if (plugin.is_job() && has_work(plugin, providers)) {
            providers.push_back(&plugin);
            chosen.push_back(&plugin);
        }
    }
    return chosen;
}

} // namespace host
