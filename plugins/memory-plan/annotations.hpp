// What other plugins know about a plan's nodes, which it names only by their short names.
#pragma once

#include "plan.hpp"

#include <msprof/phases.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

namespace memory_plan {

struct Layout {
    Text shape = Text::null;
    Text format = Text::null;
    Text data_type = Text::null;
};

struct Operator {
    Text full_name = Text::null;
    std::vector<Layout> inputs;
    std::vector<Layout> outputs;

    Layout output(std::int32_t index) const {
        return index >= 0 && index < std::ssize(outputs) ? outputs[index] : Layout();
    }
};

// The positions where a step's forward pass starts and its backward pass ends.
struct Marks {
    Int forward_start;
    Int backward_end;
};

class Annotations {
public:
    Annotations() = default;
    explicit Annotations(const msprof::Capture& capture);

    // Blank if the name is unknown, or several operators have it.
    const Operator& of(const Node& node) const {
        const auto found = operators_.find(node.name);
        return found == operators_.end() ? unknown_ : found->second;
    }

    Marks marks(const msprof::Context& context, const Graph& graph) const;

private:
    boost::unordered_flat_map<Text, Operator> operators_; // by short name
    Operator unknown_;
    Text forward_start_ = Text::null;
    Text backward_end_ = Text::null;
};

} // namespace memory_plan
