// The shapes, formats and data types of operators' inputs and outputs.
#include "tensors.hpp"

#include <mindspore/framework.hpp>
#include <mindspore/items.hpp>
#include <mindspore/layout.hpp>
#include <mindspore/tables.hpp>
#include <msprof/plugin.hpp>

namespace shapes {
namespace {

using namespace msprof;
using mindspore::tables::operator_tensors;

const mindspore::Patterns execution_files{"gpu_framework_#.txt", "cpu_framework_#.txt"};

constexpr Table operator_shapes{
    {.name = "operator_shapes",
     .about = "an operator's task, or the operator with one set of shapes",
     .order = "name,graph,stream,task"},
    column::Text{"name"},
    column::Text{"type"},
    column::Text{"subgraph"},
    column::Int{"graph"},
    column::Int{"stream"},
    column::Int{"task"},
    column::Int{"block_dim"},
    column::Int{"count"},
    column::Text{"input_shapes"},
    column::Text{"input_formats"},
    column::Text{"input_data_types"},
    column::Text{"output_shapes"},
    column::Text{"output_formats"},
    column::Text{"output_data_types"}};

// "TYPE;NAME;GRAPH;input_1:(32, 16);input_2:();", where early versions have no graph.
std::optional<Operator> parse_execution(const Context& context, std::string_view line) {
    if (!line.ends_with(';')) {
        return std::nullopt;
    }
    const std::string_view type = take_first(line, ';');
    const std::string_view name = take_first(line, ';');
    if (type.empty() || name.empty()) {
        return std::nullopt;
    }
    Operator op{.name = context.intern(name), .type = context.intern(type), .count = 0};
    while (!line.empty()) {
        std::string_view field = take_first(line, ';');
        if (const Int graph = mindspore::number_in("#", field)) {
            op.graph = graph;
        } else if (!field.empty()) {
            const bool is_output = take_first(field, ':').starts_with("output");
            op.tensors.push_back({is_output, intern_shape(context, field)});
        }
    }
    return op;
}

// The file has a line for each execution, and few distinct ones.
Operators read_executions(const Capture& capture, const File& file) {
    struct Distinct {
        Text line;
        std::size_t first;
        std::int64_t count;
    };
    struct Counted {
        // Boost's own hash of text is several times slower.
        boost::unordered_flat_map<std::string_view, std::size_t, std::hash<std::string_view>>
            places;
        std::vector<Distinct> lines;
    };
    const auto count = [&](Counted& counted, const LineBatch& lines) {
        counted.places.clear();
        counted.lines.clear();
        for (std::size_t i = 0; i < lines.size(); ++i) {
            if (lines.is_open(i)) { // it may have lost whole inputs
                capture.error(lines.place(i), "the line is cut off");
                continue;
            }
            const auto [place, is_new] = counted.places.try_emplace(lines[i], counted.lines.size());
            if (is_new) {
                counted.lines.push_back({capture.intern(lines[i]), i, 0});
            }
            ++counted.lines[place->second].count;
        }
    };
    Operators operators;
    boost::unordered_flat_map<Text, std::size_t> places;
    capture.read(file, Lines{}, Counted(), count,
                 [&](const Counted& counted, const LineBatch& lines) {
                     for (const Distinct& distinct : counted.lines) {
                         if (!places.contains(distinct.line)) {
                             auto op = parse_execution(capture, lines[distinct.first]);
                             if (!op) {
                                 capture.error(lines.place(distinct.first), "the line is cut off",
                                               distinct.count);
                                 continue;
                             }
                             places[distinct.line] = operators.size();
                             operators.push_back(std::move(*op));
                         }
                         *operators[places[distinct.line]].count += distinct.count;
                     }
                 });
    return operators;
}

Operators read_ascend_operators(const Capture& capture) {
    const auto stored = mindspore::pick(capture, mindspore::stored_framework_files);
    if (stored && !mindspore::pick_filled(capture, mindspore::text_task_files)) {
        return read_stored_tensors(capture, *stored);
    }
    const mindspore::Framework framework(capture);
    return framework.form() == mindspore::FrameworkForm::binary
               ? read_binary_tensors(capture, framework)
               : read_text_tensors(capture, framework);
}

// One field of an operator's inputs or outputs, between semicolons.
std::string listed(const Context& context, const Operator& op, bool outputs, Text Tensor::* field) {
    std::string list;
    for (const Tensor& tensor : op.tensors) {
        if (tensor.is_output == outputs) {
            list.append(context.text(tensor.*field)).append(";");
        }
    }
    return list.find_first_not_of(';') == std::string::npos ? "" : list.substr(0, list.size() - 1);
}

void add_rows(Capture& capture, const Operators& operators) {
    struct Part {
        RowsOf<operator_shapes> shapes;
        RowsOf<operator_tensors> tensors;
    };
    const bool wants_tensors = capture.is_wanted(operator_tensors.name());
    const std::array directions{capture.intern("input"), capture.intern("output")};
    const auto add = [&](Part& part, const Operator& op) {
        std::string_view name = capture.text(op.name);
        const std::string_view scope = take_first(name, '/');
        const auto list = [&](bool outputs, Text Tensor::* field) {
            return listed(capture, op, outputs, field);
        };
        part.shapes.add(op.name, op.type, scope == "Default" || scope == "Gradients" ? scope : "",
                        op.graph, op.stream, op.task, op.block_dim, op.count,
                        list(false, &Tensor::shape), list(false, &Tensor::format),
                        list(false, &Tensor::data_type), list(true, &Tensor::shape),
                        list(true, &Tensor::format), list(true, &Tensor::data_type));
        if (!wants_tensors) {
            return;
        }
        std::array<std::int64_t, 2> positions{};
        for (const Tensor& tensor : op.tensors) {
            const std::size_t side = tensor.is_output ? 1 : 0;
            part.tensors.add(op.name, directions[side], positions[side]++, tensor.shape,
                             tensor.format, tensor.data_type);
        }
    };
    constexpr std::size_t step = 2048;
    capture.parallel((operators.size() + step - 1) / step,
                     Part{Rows(capture, operator_shapes), Rows(capture, operator_tensors)},
                     [&](Part& part, std::size_t index) {
                         for (std::size_t i = index * step;
                              i < std::min(operators.size(), (index + 1) * step); ++i) {
                             add(part, operators[i]);
                         }
                     },
                     [](Part& part, std::size_t /*index*/) {
                         part.shapes.flush();
                         part.tensors.flush();
                     });
}

struct OpShapes {
    static About about() {
        return {.version = "0.1.0",
                .summary = "The shapes, formats and data types of MindSpore's operators",
                .looks_for = "Framework.*, framework_raw_N.csv, gpu_framework_N.txt, "
                             "cpu_framework_N.txt",
                .provides = {operator_shapes, operator_tensors}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, mindspore::framework_files + execution_files,
                         {.with = tensor_files});
    }

    void run(Capture& capture) {
        add_rows(capture, read_ascend_operators(capture));
        for (const std::string_view pattern : execution_files) {
            if (const auto file = mindspore::pick(capture, {pattern})) {
                add_rows(capture, read_executions(capture, *file));
            }
        }
    }
};

} // namespace
} // namespace shapes

MSPROF_PLUGIN(shapes::OpShapes)
