#include "annotations.hpp"

#include <mindspore/names.hpp>

namespace memory_plan {
namespace {

Text shortened(const msprof::Context& context, Text name) {
    return name == Text::null ? name : context.intern(mindspore::short_name(context.text(name)));
}

} // namespace

Annotations::Annotations(const msprof::Capture& capture) {
    const msprof::Batch tensors = capture.table("operator_tensors");
    const auto names = tensors.texts("name");
    const auto directions = tensors.texts("direction");
    const auto positions = tensors.ints("position");
    const auto shapes = tensors.texts("shape");
    const auto formats = tensors.texts("format");
    const auto data_types = tensors.texts("data_type");
    const Text output = capture.intern("output");
    std::vector<Text> ambiguous;
    for (std::size_t row = 0; row < tensors.size(); ++row) {
        const Text name = shortened(capture, names[row]);
        Operator& known = operators_.try_emplace(name, Operator{names[row]}).first->second;
        auto& layouts = directions[row] == output ? known.outputs : known.inputs;
        if (known.full_name != names[row]) {
            ambiguous.push_back(name);
        } else if (positions[row] == std::ssize(layouts)) { // an operator's tasks repeat them
            layouts.push_back({shapes[row], formats[row], data_types[row]});
        }
    }
    for (const Text name : ambiguous) {
        operators_.erase(name);
    }

    const msprof::Batch points = capture.table("step_points");
    for (std::size_t row = 0; row < points.size(); ++row) {
        const bool is_start = capture.text(points.texts("point")[row]) == "fp_start";
        (is_start ? forward_start_ : backward_end_) = points.texts("name")[row];
    }
}

Marks Annotations::marks(const msprof::Context& context, const Graph& graph) const {
    const auto find = [&](Text from_trace, Text from_plan) -> Int {
        for (const Text name : {from_trace, from_plan}) {
            const auto node = std::ranges::find(graph.nodes, shortened(context, name), &Node::name);
            if (name != Text::null && node != graph.nodes.end()) {
                return node - graph.nodes.begin();
            }
        }
        return std::nullopt;
    };
    return {find(forward_start_, graph.forward_start_name),
            find(backward_end_, graph.backward_end_name)};
}

} // namespace memory_plan
