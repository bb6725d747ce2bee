// Tensors from graph_desc_info, in the text Framework files.
#include "codes.hpp"
#include "data_types.hpp"

#include <mindspore/items.hpp>
#include <msprof/text.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

namespace shapes {
namespace {

using namespace msprof;
using mindspore::Framework;
using mindspore::SliceRun;

// Data types stay as the codes' text. Returns false if a tensor is cut off.
bool parse_tensors(const Context& context, std::string_view fields, bool is_ge, Operator& op) {
    while (!fields.empty()) {
        std::string_view value = take_first(fields, ' ');
        const std::string_view key = take_first(value, ':');
        if (key == "input_id" || key == "output_id") {
            op.tensors.push_back({.is_output = key == "output_id"});
        } else if (op.tensors.empty() || value.empty()) {
            continue;
        } else if (key.ends_with("_format")) {
            const Int code = is_ge ? parse_integer(value) : Int();
            op.tensors.back().format = context.intern(code ? ge_format(*code) : value);
        } else if (key.ends_with("_data_type")) {
            op.tensors.back().data_type = context.intern(value);
        } else if (key.ends_with("_shape") && value.size() > 1 && value.ends_with('"')) {
            op.tensors.back().shape = intern_shape(context, value);
        }
    }
    return std::erase_if(op.tensors,
                         [](const Tensor& tensor) { return tensor.shape == Text::null; }) == 0;
}

// The file does not state its base. Real networks have half or single floats, or failing that
// 32-bit integers, and those are plausible under only one base.
std::int64_t base_of(const DataTypes& codes, std::string_view file) {
    if (codes.has({"42", "43", "44"}) || file.find("vm_") != std::string_view::npos) {
        return usual_base;
    }
    return codes.has({"27", "28", "29", "31", "39", "40"}) ? first_base : usual_base;
}

Operators read_graph(const Capture& capture, const Framework& framework) {
    const std::string_view file = framework.graph_slices().front().front().name;
    const bool is_ge = file.find(".vm") == std::string_view::npos;
    const auto parse = [&](const LineBatch& lines, std::size_t i, Operators& operators) {
        const auto line = mindspore::parse_graph_line(lines[i]);
        if (line) {
            operators.push_back({capture.intern(line->name), capture.intern(line->type)});
        }
        const bool is_whole = line &&
                              parse_tensors(capture, line->tensors, is_ge, operators.back()) &&
                              !lines.is_open(i);
        // Reading the names has reported lines that end before their tensors.
        const bool is_reported =
            framework.form() == mindspore::FrameworkForm::text && (!line || line->tensors.empty());
        if (!is_whole && !is_reported) {
            capture.error(lines.place(i), "the line is cut off");
        }
    };
    Operators operators;
    for (const SliceRun& run : framework.graph_slices()) {
        mindspore::read_items<Operator>(capture, run, Lines{}, parse,
                                        mindspore::append_to(operators));
    }
    DataTypes codes(capture, operators);
    codes.replace([&, base = is_ge ? 0 : base_of(codes, file)](std::string_view code) {
        const std::int64_t place = mindspore::number_in("#", code).value_or(-1) - base;
        return is_ge ? name_of(ge_data_types, place) : name_of(data_types, place);
    });
    return operators;
}

} // namespace

Operators read_text_tensors(const Capture& capture, const Framework& framework) {
    const Operators graph =
        framework.graph_slices().empty() ? Operators() : read_graph(capture, framework);
    boost::unordered_flat_map<Text, const Operator*> by_name;
    for (const Operator& op : graph) {
        by_name.try_emplace(op.name, &op);
    }
    Operators operators;
    boost::unordered_flat_set<Text> with_task;
    for (const mindspore::Task& task : framework.tasks()) {
        operators.push_back(from_task(task));
        if (const auto found = by_name.find(task.name); found != by_name.end()) {
            operators.back().tensors = found->second->tensors;
        }
        with_task.insert(task.name);
    }
    std::ranges::copy_if(graph, std::back_inserter(operators),
                         [&](const Operator& op) { return !with_task.contains(op.name); });
    return operators;
}

} // namespace shapes
