// The compiler's allocation plan. Its "time" is a node's position in execution order.
#pragma once

#include <msprof/context.hpp>

#include <string_view>
#include <vector>

namespace memory_plan {

using msprof::Int;
using msprof::Text;

enum class Lifetime : std::uint8_t { bounded, from_start, to_end, whole_graph, unknown };

// Positions, both included. Empty if first > last.
struct Life {
    std::int64_t first = 0;
    std::int64_t last = -1;

    bool empty() const { return first > last; }
    bool covers(std::int64_t position) const { return first <= position && position <= last; }
};

struct Tensor {
    std::int64_t id = 0;
    std::int64_t size = 0;
    std::int64_t recorded_start = 0;
    std::int64_t recorded_end = 0;
    Text type = Text::null;
    Text lifetime_name = Text::null;
    Lifetime lifetime = Lifetime::unknown;

    // Set by Graph::evaluate.
    Life life;
    std::int32_t producer = -1; // the position of the node whose output or workspace it is
    std::int32_t output = -1;   // which of that node's outputs
};

struct Node {
    Text name = Text::null;
    std::int64_t id = 0;

    // Set by Graph::evaluate. The first two count its distinct outputs and workspaces.
    std::int64_t allocations = 0;
    std::int64_t allocated = 0;
    std::int64_t usage = 0;
};

// Says that a node writes a tensor. Those of one node are adjacent.
struct Write {
    std::int64_t tensor_id;
    std::int32_t position;
    std::int32_t output; // -1 for a workspace
};

struct Graph {
    std::int64_t id = 0;
    std::int64_t static_bytes = 0;
    std::vector<Node> nodes;
    std::vector<Tensor> tensors;
    std::vector<Write> writes;
    Text forward_start_name = Text::null;
    Text backward_end_name = Text::null;
    // If not, tensors may be missing, so usage and the peak are unknown.
    bool whole = true;

    // Set by evaluate. The peak is the first position with the highest usage.
    Int peak_bytes;
    Int peak_position;

    // Works out lives, producers and usage, in time linear in nodes plus tensors.
    void evaluate(const msprof::Context& context, msprof::Place place);

    std::int64_t length() const { return std::ssize(nodes); }
    std::int64_t change_at(std::size_t position) const {
        return nodes[position].usage - (position == 0 ? static_bytes : nodes[position - 1].usage);
    }
};

struct Plan {
    Int capacity_bytes;
    std::vector<Graph> graphs;
    bool whole = true;

    // The highest usage in any graph that has tensors, once they are evaluated.
    Int peak_bytes() const;
};

// Decodes a `Memory` message. Damage is reported; all that comes
// before it is kept.
Plan decode(const msprof::Context& context, const msprof::File& file, std::string_view bytes);

} // namespace memory_plan
