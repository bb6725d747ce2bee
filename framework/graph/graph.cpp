#include "graph/graph.hpp"

#include "base/threads.hpp"
#include "graph/plugin_run.hpp"
#include "report/report.hpp"
#include "tables/summaries.hpp"

#include <fmt/core.h>
#include <tbb/flow_graph.h>

#include <deque>

namespace host {
namespace {

// Whether a need takes in rows stored under this name.
bool takes(const Need& need, std::string_view table, const Manifest& plugin) {
    return need.table == table || (!plugin.is_job() && contains(ingredients_of(need.table), table));
}

bool is_live(const Need& need, const Manifest& plugin) {
    return need.streamed && (plugin.is_job() || ingredients_of(need.table).empty());
}

class Graph : public Exchange {
public:
    Graph(const Assignment& assignment, const Names& here, const Surroundings& surroundings,
          PartialWriter& out)
        : assignment_(assignment), strings_(surroundings.strings) {
        for (const Manifest* plugin : assignment.plugins) {
            Node& node = nodes_.emplace_back(Node{plugin});
            if (contains(here, plugin->name)) {
                node.run =
                    std::make_unique<PluginRun>(*plugin, assignment, surroundings, *this, out);
            }
        }
    }

    void run(const Partial& earlier) {
        for (Node& node : nodes_) {
            if (node.run && std::ranges::any_of(node.plugin->needs, &Need::streamed)) {
                node.run->begin();
            }
        }
        replay_report();
        for (Node& node : nodes_) {
            if (const auto outcome =
                    node.run ? std::nullopt : Outcome::read(earlier, node.plugin->name)) {
                node.status = outcome->status;
                replay(node, earlier);
            }
        }
        with_threads([this] { run_nodes(); });
    }

    void publish(const Manifest& provider, const std::string& table, const View& rows) override {
        deliver(&provider, table, rows);
    }

    bool is_kept(std::string_view table) const override {
        return any_need([&](const Node& node, const Need& need) {
            return node.run && takes(need, table, *node.plugin) && !is_live(need, *node.plugin);
        });
    }

    bool is_stored(std::string_view table) const override {
        return assignment_.plan.stored.contains(table) ||
               any_need([&](const Node& node, const Need& need) {
                   return !node.run && need.table == table;
               });
    }

    View gather(const Manifest& consumer, const std::string& table, Tables& storage) override {
        const Names ingredients = consumer.is_job() ? Names() : ingredients_of(table);
        if (!storage.contains(table) && !ingredients.empty()) {
            Tables parts;
            for (const std::string& name : ingredients) {
                concatenate(parts_of(consumer, table, name), parts[name]);
            }
            combine_summaries(parts, strings_);
            for (const std::string& name : ingredients) {
                if (consumer.need(name) != nullptr) {
                    sort(name, storage[name] = std::move(parts[name]));
                }
            }
        } else if (!storage.contains(table)) {
            const std::vector<const Table*> parts = parts_of(consumer, table, table);
            if (!consumer.is_job() && parts.size() == 1 && is_detail(table)) {
                return parts[0]->view();
            }
            Table& whole = storage[table];
            if (consumer.is_job()) {
                assignment_.report->for_each_batch(table,
                                                   [&](const View& rows) { whole.append(rows); });
            }
            concatenate(parts, whole);
            if (!consumer.is_job()) {
                sort(table, whole);
            }
        }
        return storage[table].view();
    }

private:
    struct Node {
        const Manifest* plugin;
        std::unique_ptr<PluginRun> run = nullptr; // null if it runs in another process
        Status status = Status::skipped;
        Tables kept = {};
    };

    template <class Predicate> bool any_need(const Predicate& holds) const {
        return std::ranges::any_of(nodes_, [&](const Node& node) {
            return std::ranges::any_of(node.plugin->needs,
                                       [&](const Need& need) { return holds(node, need); });
        });
    }

    bool is_streamed(std::string_view table) const {
        return any_need([&](const Node& node, const Need& need) {
            return node.run && need.table == table && is_live(need, *node.plugin);
        });
    }

    bool is_detail(const std::string& table) const {
        const TableSpec* spec = assignment_.plan.catalog.find(table);
        return spec == nullptr || spec->detail;
    }

    void sort(const std::string& name, Table& table) const {
        if (!is_detail(name)) {
            table.sort(assignment_.plan.catalog.find(name)->order, strings_);
        }
    }

    // What the finished providers of `table` kept under `name`.
    std::vector<const Table*> parts_of(const Manifest& consumer, const std::string& table,
                                       const std::string& name) const {
        std::vector<const Table*> parts;
        for (const Node& node : nodes_) {
            if (node.plugin != &consumer && node.plugin->feeds(table) &&
                node.status == Status::ok && node.kept.contains(name)) {
                parts.push_back(&node.kept.at(name));
            }
        }
        return parts;
    }

    static void concatenate(const std::vector<const Table*>& parts, Table& whole) {
        for (const Table* part : parts) {
            whole.append(part->view());
        }
    }

    void deliver(const Manifest* provider, const std::string& table, const View& rows) {
        for (Node& node : nodes_) {
            const Need* need =
                node.run && node.plugin != provider ? node.plugin->need(table) : nullptr;
            if (need != nullptr && is_live(*need, *node.plugin)) {
                node.run->consume(provider != nullptr ? provider->name.c_str() : "", table, rows);
            }
        }
    }

    void replay_report() {
        for (const TableSpec& table : assignment_.plan.catalog.tables()) {
            if (assignment_.report != nullptr && is_streamed(table.name)) {
                assignment_.report->for_each_batch(
                    table.name, [&](const View& rows) { deliver(nullptr, table.name, rows); });
            }
        }
    }

    void replay(Node& node, const Partial& earlier) {
        for (const Frame& frame : earlier.frames) {
            if (node.status != Status::ok || frame.kind != FrameKind::rows ||
                frame.plugin != node.plugin->name ||
                !(is_kept(frame.name) || is_streamed(frame.name))) {
                continue;
            }
            Table rows = frame.rows(strings_);
            deliver(node.plugin, frame.name, rows.view());
            if (is_kept(frame.name)) {
                node.kept[frame.name].append(std::move(rows));
            }
        }
    }

    // A result built on part of a table would look whole, so any provider's failure is enough.
    std::string obstacle_to(const Manifest& plugin) const {
        for (const Need& need : plugin.needs) {
            for (const Node& node : nodes_) {
                if (node.plugin != &plugin && node.plugin->feeds(need.table) &&
                    (!need.optional || need.streamed) && node.status != Status::ok) {
                    return fmt::format("needs '{}' from {}, which {}", need.table,
                                       node.plugin->name,
                                       node.status == Status::failed ? "failed" : "was skipped");
                }
            }
        }
        const Need* unmet = plugin.is_job() ? nullptr : unmet_need(plugin, assignment_.plugins);
        return unmet != nullptr ? fmt::format("needs '{}', which this capture lacks", unmet->table)
                                : "";
    }

    void run_nodes() {
        using Task = tbb::flow::continue_node<tbb::flow::continue_msg>;
        tbb::flow::graph graph;
        tbb::flow::broadcast_node<tbb::flow::continue_msg> start(graph);
        std::deque<std::pair<Node*, Task>> tasks;
        Task* last_streamer = nullptr;
        for (Node& node : nodes_) {
            if (!node.run) {
                continue;
            }
            Task& task = tasks
                             .emplace_back(&node, Task(graph,
                                                       [this, &node](tbb::flow::continue_msg) {
                                                           const std::string obstacle =
                                                               obstacle_to(*node.plugin);
                                                           node.status =
                                                               obstacle.empty()
                                                                   ? node.run->run(node.kept)
                                                                   : node.run->skip(obstacle);
                                                       }))
                             .second;
            // Streamed rows must arrive in plugin order, so their providers take turns.
            const bool streams =
                std::ranges::any_of(node.plugin->provides, [&](const TableSpec& table) {
                    return is_streamed(table.name);
                });
            for (auto& [other, before] : tasks) {
                if (other != &node && (depends_on(*node.plugin, *other->plugin) ||
                                       (streams && &before == last_streamer))) {
                    tbb::flow::make_edge(before, task);
                }
            }
            tbb::flow::make_edge(start, task);
            last_streamer = streams ? &task : last_streamer;
        }
        start.try_put({});
        graph.wait_for_all();
    }

    const Assignment& assignment_;
    StringPool& strings_;
    std::deque<Node> nodes_;
};

} // namespace

void run_graph(const Assignment& assignment, const Names& here, const Partial& earlier,
               const Surroundings& surroundings, PartialWriter& out) {
    Graph(assignment, here, surroundings, out).run(earlier);
}

} // namespace host
