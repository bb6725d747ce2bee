#include "export.hpp"

#include <charconv>

namespace memory_plan {
namespace {

using msprof::Capture;

// The details list every live tensor at every position. Longer graphs are thinned.
constexpr std::int64_t most_nodes = 2000;

// Builds JSON text, spaced as Python spaces it.
class Json {
public:
    explicit Json(const msprof::Context& context) : context_(context) {}

    std::string text;

    Json& open(char bracket) { return raw({&bracket, 1}); }
    Json& close(char bracket) {
        text += bracket;
        return *this;
    }
    Json& key(std::string_view name) {
        string(name).text += ": ";
        return *this;
    }
    Json& integer(Int value) { return raw(value ? std::to_string(*value) : "null"); }
    Json& gibibytes(Int bytes) {
        std::array<char, 32> digits{};
        const char* const end = std::to_chars(digits.begin(), digits.end(),
                                              static_cast<double>(bytes.value_or(0)) * 0x1p-30)
                                    .ptr;
        return raw(bytes ? std::string_view(digits.data(), end) : "null");
    }
    Json& string(Text id) { return string(context_.text(id)); }
    Json& string(std::string_view value) {
        constexpr std::string_view hex = "0123456789abcdef";
        open('"');
        for (const char c : value) {
            if (static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\') {
                text += {'\\', 'u', '0', '0', hex[c >> 4], hex[c & 15]};
            } else {
                text += c;
            }
        }
        return close('"');
    }
    Json& raw(std::string_view value) {
        if (!text.empty() && text.back() != '[' && text.back() != '{' && text.back() != ' ') {
            text += ", ";
        }
        text += value;
        return *this;
    }

private:
    const msprof::Context& context_;
};

bool is_exported(const Graph& graph) { return graph.whole && !graph.tensors.empty(); }

void add_layout(Json& json, const Layout& layout) {
    json.key("shape").string(layout.shape).key("format").string(layout.format);
    json.key("data_type").string(layout.data_type);
}

class Details {
public:
    Details(const Capture& capture, const std::string& name, const Annotations& annotations)
        : capture_(capture), name_(name), annotations_(annotations), json_(capture) {}

    void write(const Plan& plan) {
        json_.open('{');
        for (const Graph& graph : plan.graphs) {
            if (is_exported(graph)) {
                add_graph(graph);
            }
        }
        capture_.write(name_, json_.close('}').text);
    }

private:
    void add_graph(const Graph& graph) {
        const bool is_thinned = graph.length() > most_nodes;
        const std::int64_t stride = std::max<std::int64_t>(graph.length() / most_nodes, 1);
        if (is_thinned) {
            capture_.note(capture_.files().front(),
                          "the exported details of a graph with over 2,000 nodes are thinned: live "
                          "tensors at the first position only, and every (n / 2,000)th node");
        }
        json_.key(std::to_string(graph.id)).open('{').key("graph_id").integer(graph.id);
        json_.key("static_mem").gibibytes(graph.static_bytes).key("nodes").open('[');
        for (std::int64_t position = 0; position < graph.length(); position += stride) {
            add_node(graph, position);
        }
        const Marks marks = annotations_.marks(capture_, graph);
        const auto id_at = [&](Int position) {
            return position ? graph.nodes[*position].id : Int();
        };
        json_.close(']').key("fp_start").integer(id_at(marks.forward_start));
        json_.key("bp_end").integer(id_at(marks.backward_end)).key("lines").open('[');
        for (std::int64_t position = 0; position < graph.length(); position += stride) {
            json_.gibibytes(graph.nodes[position].usage);
        }
        json_.close(']').key("breakdowns").open('[');
        add_breakdowns(graph, is_thinned ? 1 : graph.length());
        json_.close(']').close('}');
    }

    void add_node(const Graph& graph, std::size_t position) {
        const Node& node = graph.nodes[position];
        const Operator& known = annotations_.of(node);
        json_.open('{').key("name").string(node.name).key("fullname").string(known.full_name);
        json_.key("node_id").integer(node.id).key("allocations").integer(node.allocations);
        json_.key("size").gibibytes(node.allocated);
        json_.key("allocated").gibibytes(graph.change_at(position));
        for (const auto& [key, layouts] :
             {std::pair{"inputs", &known.inputs}, {"outputs", &known.outputs}}) {
            json_.key(key).open('[');
            for (const Layout& layout : *layouts) {
                add_layout(json_.open('{'), layout);
                json_.close('}');
            }
            json_.close(']');
        }
        json_.close('}');
    }

    std::string describe(const Graph& graph, const Tensor& tensor) const {
        const Node& node = graph.nodes[tensor.producer];
        const bool from_start =
            tensor.lifetime == Lifetime::from_start || tensor.lifetime == Lifetime::whole_graph;
        const bool to_end =
            tensor.lifetime == Lifetime::to_end || tensor.lifetime == Lifetime::whole_graph;
        Json json(capture_);
        json.open('{').key("tensor_name");
        json.string(std::string(capture_.text(node.name)) + ':' + std::to_string(tensor.output));
        json.key("tensor_id").integer(tensor.id).key("size").gibibytes(tensor.size);
        add_layout(json.key("type").string("output"), annotations_.of(node).output(tensor.output));
        json.key("life_long").string(tensor.lifetime_name);
        json.key("life_start").integer(from_start ? 0 : tensor.recorded_start);
        json.key("life_end").integer(to_end ? graph.length() : tensor.recorded_end);
        return std::move(json.close('}').text);
    }

    // Sweeps over the positions, formatting each output once, so the cost is that of the bytes.
    void add_breakdowns(const Graph& graph, std::int64_t positions) {
        std::vector<std::vector<const Tensor*>> born(positions);
        for (const Tensor& tensor : graph.tensors) {
            if (tensor.output >= 0 && !tensor.life.empty() && tensor.life.first < positions) {
                born[tensor.life.first].push_back(&tensor);
            }
        }
        std::vector<std::pair<std::int64_t, std::string>> live; // last position and text
        for (std::int64_t position = 0; position < positions; ++position) {
            std::erase_if(live, [&](const auto& entry) { return entry.first < position; });
            for (const Tensor* tensor : born[position]) {
                live.emplace_back(tensor->life.last, describe(graph, *tensor));
            }
            json_.open('[');
            for (const auto& entry : live) {
                json_.raw(entry.second);
            }
            json_.close(']');
            // The last character stays, since it decides whether a comma follows.
            capture_.write(name_, std::string_view(json_.text).substr(0, json_.text.size() - 1));
            json_.text = "]";
        }
    }

    const Capture& capture_;
    const std::string& name_;
    const Annotations& annotations_;
    Json json_;
};

} // namespace

void write_summary(const Capture& capture, const std::string& name, const Plan& plan) {
    std::int64_t tensors = 0;
    std::int64_t static_bytes = 0;
    for (const Graph& graph : plan.graphs) {
        if (is_exported(graph)) {
            tensors += std::ssize(graph.tensors);
            static_bytes = std::min(static_bytes + graph.static_bytes, INT64_MAX / 2);
        }
    }
    Json json(capture);
    json.open('{').key("capacity").gibibytes(plan.capacity_bytes.value_or(0));
    json.key("allocations").integer(tensors).key("deallocations").integer(tensors);
    json.key("peak_mem").gibibytes(plan.peak_bytes()).key("static_mem").gibibytes(static_bytes);
    capture.write(name, json.close('}').text);
}

void write_details(const Capture& capture, const std::string& name, const Plan& plan,
                   const Annotations& annotations) {
    Details(capture, name, annotations).write(plan);
}

} // namespace memory_plan
