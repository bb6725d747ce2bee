#include "plan.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <utility>

namespace memory_plan {
namespace {

// Finds tensors by id. The compiler numbers them in file order, so most need no hashing.
class TensorIndex {
public:
    // Keeps the first of the tensors that share an id.
    explicit TensorIndex(std::vector<Tensor>& tensors) : tensors_(tensors) {
        std::size_t kept = 0;
        for (const Tensor& tensor : tensors) {
            if (find(tensor.id, kept) == nullptr) {
                if (std::cmp_not_equal(tensor.id, kept)) {
                    displaced_.emplace(tensor.id, kept);
                }
                tensors[kept++] = tensor;
            }
        }
        tensors.resize(kept);
    }

    Tensor* find(std::int64_t id) const { return find(id, tensors_.size()); }

private:
    Tensor* find(std::int64_t id, std::size_t count) const {
        if (std::cmp_less(id, count) && tensors_[id].id == id) {
            return &tensors_[id];
        }
        const auto found = displaced_.find(id);
        return found == displaced_.end() ? nullptr : &tensors_[found->second];
    }

    std::vector<Tensor>& tensors_;
    boost::unordered_flat_map<std::int64_t, std::size_t> displaced_;
};

Life planned_life(const Tensor& tensor, std::int64_t last_position) {
    switch (tensor.lifetime) {
    case Lifetime::bounded:
        return {tensor.recorded_start, tensor.recorded_end};
    case Lifetime::from_start:
        return {0, tensor.recorded_end};
    case Lifetime::to_end:
        return {tensor.recorded_start, last_position};
    case Lifetime::whole_graph:
        return {0, last_position};
    default:
        return {};
    }
}

// Returns how many writes name no tensor.
std::int64_t find_producers(Graph& graph, const TensorIndex& index) {
    std::int64_t dangling = 0;
    std::vector<std::int32_t> last_writer(graph.tensors.size(), -1);
    for (const Write& write : graph.writes) {
        Tensor* const tensor = index.find(write.tensor_id);
        dangling += tensor == nullptr ? 1 : 0;
        if (tensor == nullptr || write.position >= graph.length() ||
            std::exchange(last_writer[tensor - graph.tensors.data()], write.position) ==
                write.position) {
            continue;
        }
        Node& node = graph.nodes[write.position];
        ++node.allocations;
        node.allocated += tensor->size;
        if (tensor->producer < 0 || (tensor->output < 0 && write.output >= 0)) {
            tensor->producer = write.position;
            tensor->output = write.output;
        }
    }
    return dangling;
}

// Returns how many lives reached past the last node.
std::int64_t add_up_usage(Graph& graph) {
    std::int64_t clamped = 0;
    std::vector<std::int64_t> changes(graph.nodes.size() + 1);
    for (Tensor& tensor : graph.tensors) {
        Life& life = tensor.life = planned_life(tensor, graph.length() - 1);
        if (!life.empty() && life.last >= graph.length()) {
            life.last = graph.length() - 1;
            ++clamped;
        }
        if (!life.empty()) {
            changes[life.first] += tensor.size;
            changes[life.last + 1] -= tensor.size;
        }
    }
    std::int64_t usage = graph.static_bytes;
    for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
        usage += changes[position];
        graph.nodes[position].usage = usage;
    }
    return clamped;
}

} // namespace

void Graph::evaluate(const msprof::Context& context, msprof::Place place) {
    const auto listed = std::ssize(tensors);
    const std::int64_t dangling = find_producers(*this, TensorIndex(tensors));
    const std::int64_t clamped = add_up_usage(*this);
    writes = {};
    if (!whole) {
        return;
    }
    const auto warn = [&](std::int64_t count, const char* message) {
        if (count != 0) {
            context.warn(place, message, count);
        }
    };
    warn(listed - std::ssize(tensors), "a tensor id is listed again; its first entry counts");
    warn(dangling, "a node writes a tensor that its graph does not list");
    warn(clamped, "a tensor's life ends after the graph's last node, and was clamped to it");
    peak_bytes = static_bytes;
    if (!nodes.empty()) {
        const auto peak = std::ranges::max_element(nodes, {}, &Node::usage);
        peak_bytes = peak->usage;
        peak_position = peak - nodes.begin();
    }
}

Int Plan::peak_bytes() const {
    Int peak;
    for (const Graph& graph : graphs) {
        peak = graph.tensors.empty() ? peak : std::max(peak, graph.peak_bytes);
    }
    return whole ? peak : std::nullopt;
}

} // namespace memory_plan
