// The memory that MindSpore's compiler planned for each graph.
#include "export.hpp"

#include <mindspore/layout.hpp>
#include <mindspore/output.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;
using namespace memory_plan;

constexpr std::string_view plan_file = "memory_usage_#.pb";

constexpr Option<std::int64_t> largest_tensors{
    "largest_tensors", "50", "How many of the tensors live at each graph's peak the report lists"};

constexpr Table memory_graphs{
    {.name = "memory_graphs", .about = "a graph's memory plan", .order = "graph"},
    column::Int{"graph"},
    column::Int{"nodes"},
    column::Int{"tensors"},
    column::Int{"static_bytes"},
    column::Int{"peak_bytes"},
    column::Int{"peak_position"},
    column::Text{"peak_node"},
    column::Int{"forward_start_position"},
    column::Int{"backward_end_position"}};

constexpr Table memory_nodes{
    {.name = "memory_nodes"},       column::Int{"graph"},       column::Int{"position"},
    column::Text{"name"},           column::Int{"usage_bytes"}, column::Int{"change_bytes"},
    column::Int{"allocated_bytes"}, column::Int{"allocations"}, column::Int{"node_id"},
    column::Text{"operator"},       column::Text{"mark"}};

constexpr auto tensor_table(TableInfo info) {
    return Table{info,
                 column::Int{"graph"},
                 column::Int{"tensor"},
                 column::Int{"size_bytes"},
                 column::Text{"producer"},
                 column::Int{"producer_position"},
                 column::Int{"output"},
                 column::Text{"type"},
                 column::Text{"lifetime"},
                 column::Int{"first_position"},
                 column::Int{"last_position"},
                 column::Int{"at_peak"},
                 column::Text{"shape"},
                 column::Text{"format"},
                 column::Text{"data_type"}};
}
constexpr auto memory_tensors = tensor_table(
    {.name = "memory_tensors", .about = "a tensor in a graph's memory plan", .detail = true});
constexpr auto memory_largest_tensors =
    tensor_table({.name = "memory_largest_tensors",
                  .about = "one of the largest tensors live at a graph's peak",
                  .order = "graph,-size_bytes,tensor"});

class MemoryPlan {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads MindSpore's memory plan: usage, the peak and what is live at it",
                .looks_for = "memory_usage_N.pb",
                .needs = {Need{"operator_tensors"}.optional(), Need{"step_points"}.optional()},
                .provides = {memory_graphs, memory_nodes, memory_tensors, memory_largest_tensors,
                             tables::memory_peaks},
                .options = {largest_tensors},
                .exports = {mindspore::export_format}};
    }

    static void discover(Discovery& found) { mindspore::claim(found, {plan_file}); }

    void run(Capture& capture) {
        const File& file = capture.files().front();
        const auto bytes = read_bytes(capture, file);
        plan_ = bytes ? decode(capture, file, *bytes) : Plan{.whole = false};
        annotations_ = Annotations(capture);
        for (Graph& graph : plan_.graphs) {
            graph.evaluate(capture, file);
            add_nodes(capture, graph);
            add_tensors(capture, graph);
        }
        if (plan_.peak_bytes()) {
            capture.rows(tables::memory_peaks)
                .add("planned", std::nullopt, plan_.peak_bytes(), std::nullopt,
                     plan_.capacity_bytes);
        }
    }

    void write_export(Capture& capture, std::string_view /*format*/) const {
        const Int id = mindspore::number_in(plan_file, capture.files().front().name);
        const std::string ending = std::to_string(*id) + ".json";
        write_summary(capture, "memory_usage_summary_" + ending, plan_);
        write_details(capture, "memory_usage_details_" + ending, plan_, annotations_);
    }

private:
    void add_nodes(Capture& capture, const Graph& graph) const {
        const auto if_whole = [&](std::int64_t value) { return graph.whole ? value : Int(); };
        const Marks marks = annotations_.marks(capture, graph);
        capture.rows(memory_graphs)
            .add(graph.id, if_whole(graph.length()), if_whole(std::ssize(graph.tensors)),
                 graph.static_bytes, graph.peak_bytes, graph.peak_position,
                 graph.peak_position ? graph.nodes[*graph.peak_position].name : Text::null,
                 marks.forward_start, marks.backward_end);
        auto& rows = capture.rows(memory_nodes);
        for (std::int64_t position = 0; position < graph.length(); ++position) {
            const Node& node = graph.nodes[position];
            rows.add(graph.id, position, node.name, if_whole(node.usage),
                     if_whole(graph.change_at(position)), if_whole(node.allocated),
                     if_whole(node.allocations), node.id, annotations_.of(node).full_name,
                     position == marks.forward_start  ? "forward_start"
                     : position == marks.backward_end ? "backward_end"
                                                      : "");
        }
    }

    void add_tensors(Capture& capture, const Graph& graph) const {
        const bool lists_all = capture.is_wanted(memory_tensors.name());
        auto& all = capture.rows(memory_tensors);
        std::vector<const Tensor*> at_peak;
        for (const Tensor& tensor : graph.tensors) {
            if (lists_all) {
                add_tensor(all, graph, tensor);
            }
            if (graph.peak_position && tensor.life.covers(*graph.peak_position)) {
                at_peak.push_back(&tensor);
            }
        }
        const auto shown =
            std::clamp<std::int64_t>(capture.option(largest_tensors), 0, std::ssize(at_peak));
        std::ranges::nth_element(at_peak, at_peak.begin() + shown, {}, [](const Tensor* tensor) {
            return std::pair(-tensor->size, tensor->id);
        });
        for (const Tensor* tensor : std::span(at_peak).first(shown)) {
            add_tensor(capture.rows(memory_largest_tensors), graph, *tensor);
        }
    }

    void add_tensor(RowsOf<memory_tensors>& rows, const Graph& graph, const Tensor& tensor) const {
        const auto known = [](std::int64_t index) { return index >= 0 ? index : Int(); };
        const Node* const node = tensor.producer >= 0 ? &graph.nodes[tensor.producer] : nullptr;
        const Layout layout =
            node != nullptr ? annotations_.of(*node).output(tensor.output) : Layout();
        const Life life = tensor.life.empty() ? Life{-1, -1} : tensor.life;
        rows.add(graph.id, tensor.id, tensor.size, node != nullptr ? node->name : Text::null,
                 known(tensor.producer), known(tensor.output), tensor.type, tensor.lifetime_name,
                 known(life.first), known(life.last),
                 graph.peak_position ? Int(life.covers(*graph.peak_position)) : std::nullopt,
                 layout.shape, layout.format, layout.data_type);
    }

    Plan plan_;
    Annotations annotations_;
};

} // namespace

MSPROF_PLUGIN(MemoryPlan)
