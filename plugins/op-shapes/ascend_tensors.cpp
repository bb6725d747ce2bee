#include "codes.hpp"
#include "tensors.hpp"

#include <mindspore/framework.hpp>
#include <mindspore/items.hpp>
#include <msprof/csv.hpp>
#include <msprof/text.hpp>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

namespace shapes {
namespace {

using namespace msprof;
using mindspore::Framework;
using mindspore::SliceRun;
using Operators = std::vector<Operator>;
namespace json = boost::json;

Operator from_task(const mindspore::Task& task) {
    return {task.name, task.type, task.graph, task.stream, task.id, task.block_dim};
}

// The data types of a file, all of which are needed to tell what any one means.
class DataTypes {
public:
    DataTypes(const Context& context, Operators& operators)
        : context_(context), operators_(operators) {
        for (const Operator& op : operators) {
            for (const Tensor& tensor : op.tensors) {
                meanings_.try_emplace(tensor.data_type);
            }
        }
        meanings_.erase(Text::null);
    }

    bool has(std::initializer_list<std::string_view> names) const {
        return std::ranges::any_of(
            names, [&](auto name) { return meanings_.contains(context_.intern(name)); });
    }

    template <class Translate> void replace(Translate translate) {
        for (auto& [recorded, meaning] : meanings_) {
            meaning = context_.intern(translate(context_.text(recorded)));
        }
        for (Operator& op : operators_) {
            for (Tensor& tensor : op.tensors) {
                tensor.data_type = meanings_[tensor.data_type];
            }
        }
    }

private:
    Context context_;
    Operators& operators_;
    boost::unordered_flat_map<Text, Text> meanings_;
};

// ---- Text
// ----------------------------------------------------------------------------------------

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
        // Reading the names has reported lines without one.
        if (line ? !parse_tensors(capture, line->tensors, is_ge, operators.back())
                 : framework.form() != mindspore::FrameworkForm::text) {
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

Operators read_text(const Capture& capture, const Framework& framework) {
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

// ---- Binary
// --------------------------------------------------------------------------------------

Tensor decode_tensor(const Context& context, const char* fields) {
    const auto code = [&](std::size_t offset) { // one version adds 200
        const std::int64_t value = load<std::uint32_t>(fields, offset);
        return value >= 200 ? value - 200 : value;
    };
    const auto dimensions = load<std::array<std::int32_t, 8>>(fields, 12);
    std::size_t rank = dimensions.size();
    for (; rank > 0 && dimensions[rank - 1] == 0; --rank) {
    }
    std::string shape;
    for (const std::int32_t dimension : std::span(dimensions).first(rank)) {
        shape += std::to_string(dimension) + ',';
    }
    return {load<std::uint32_t>(fields, 0) == 1, intern_shape(context, shape),
            context.intern(name_of(binary_formats, code(4))),
            context.intern(name_of(data_types, code(8) - usual_base))};
}

Operators read_binary(const Capture& capture, const Framework& framework) {
    using Key = std::pair<std::uint64_t, std::uint32_t>; // the task and its graph
    boost::unordered_flat_map<Key, std::size_t> places;
    Operators operators;
    for (const mindspore::Task& task : framework.tasks()) {
        places.try_emplace(Key(mindspore::task_key(task.stream, task.id), *task.graph),
                           operators.size());
        operators.push_back(from_task(task));
    }
    using Found = std::pair<std::size_t, Tensor>;
    const auto parse = [&](const RecordBatch& records, std::size_t i, std::vector<Found>& found) {
        if (!mindspore::has_magic(capture, records, i)) {
            return;
        }
        const char* record = records[i];
        const auto stream = load<std::uint32_t>(record, 16);
        const auto id = load<std::uint32_t>(record, 20);
        const std::size_t count = load<std::uint8_t>(record, 24);
        const mindspore::Task* task = framework.find(stream, id);
        if (count > 5) {
            capture.error(records.place(i), "the record claims more tensors than it has room for");
        } else if (task == nullptr) {
            capture.note(records.place(i), "tensors belong to a task that has no name");
        } else {
            const auto exact =
                places.find(Key(mindspore::task_key(stream, id), load<std::uint32_t>(record, 4)));
            const std::size_t place =
                exact != places.end() ? exact->second : task - framework.tasks().data();
            for (std::size_t tensor = 0; tensor < count; ++tensor) {
                found.emplace_back(place, decode_tensor(capture, record + 28 + 44 * tensor));
            }
        }
    };
    for (const SliceRun& run : mindspore::slices(capture, tensor_files)) {
        mindspore::read_items<Found>(capture, run, Records{256}, parse, [&](const auto& found) {
            for (const auto& [place, tensor] : found) {
                operators[place].tensors.push_back(tensor);
            }
        });
    }
    return operators;
}

// ---- framework_raw_N.csv
// -------------------------------------------------------------------------

// Returns false if the cell is not a JSON object.
bool parse_op_info(const Context& context, std::string_view cell, Operator& op) {
    std::array<unsigned char, 8192> buffer; // NOLINT(*-member-init): scratch space
    json::monotonic_resource memory(buffer.data(), buffer.size());
    json::error_code failure;
    const json::value info = json::parse(cell, failure, &memory);
    if (!info.is_object()) {
        return cell.empty();
    }
    for (const auto& entry : info.get_object()) {
        const auto field = [&](const char* key) -> std::optional<std::string> {
            const json::value* value =
                entry.value().is_object() ? entry.value().get_object().if_contains(key) : nullptr;
            if (value == nullptr) {
                return std::nullopt;
            }
            return value->is_string() ? std::string(value->get_string()) : json::serialize(*value);
        };
        const auto name = [&](const char* key) {
            const auto text = field(key);
            return text ? context.intern(*text) : Text::null;
        };
        const auto shape = field("shape");
        op.tensors.push_back({entry.key().starts_with("output"),
                              shape ? intern_shape(context, *shape) : Text::null, name("format"),
                              name("data_type")});
    }
    return true;
}

// Some versions named the codes by the table of another. The floats give that away.
void correct_data_types(const Capture& capture, const File& file, Operators& operators) {
    constexpr std::string_view prefix = "NUMBER_TYPE_";
    DataTypes types(capture, operators);
    std::int64_t shift = 0;
    if (types.has({"NUMBER_TYPE_END"}) ||
        (types.has({unknown}) && !types.has({"NUMBER_TYPE_FLOAT16", "NUMBER_TYPE_FLOAT32"}) &&
         types.has({"NUMBER_TYPE_UINT8"}))) {
        shift = first_base - usual_base;
    } else if (types.has({"NUMBER_TYPE_FLOAT"}) && !types.has({"NUMBER_TYPE_FLOAT32"})) {
        shift = 1;
    }
    if (shift != 0) {
        capture.note(file,
                     "the data types were named by another version's table, and are corrected");
    }
    types.replace([&](std::string_view name) {
        const bool is_numbered = name.starts_with(prefix) || (shift < 0 && name == unknown);
        name.remove_prefix(name.starts_with(prefix) ? prefix.size() : 0);
        if (shift == 0 || !is_numbered) {
            return name;
        }
        // "END" follows the last type, and what was unknown follows that.
        const std::int64_t place = name == unknown
                                       ? std::ssize(data_types) + 1
                                       : std::ranges::find(data_types, name) - data_types.begin();
        return name_of(data_types, place + shift);
    });
}

Operators read_stored(const Capture& capture, const File& file) {
    const Csv format{
        csv::text("full_op_name|full_kernel_name"), csv::text("op_type|kernel_type").optional(),
        csv::integer("graph_id").optional(),        csv::integer("stream_id").nullable(),
        csv::integer("task_id").nullable(),         csv::integer("block_dim").optional(),
        csv::string("op_info").optional()};
    const auto parse = [&](const auto& rows, std::size_t i, Operators& operators) {
        const auto [name, type, graph, stream, task, block_dim, info] = rows[i];
        operators.push_back({name, type, graph, stream, task, block_dim});
        if (!parse_op_info(capture, info, operators.back())) {
            capture.error(rows.place(i), "op_info is not a whole JSON object");
        }
    };
    Operators operators;
    mindspore::read_items<Operator>(capture, file, format, parse, mindspore::append_to(operators));
    correct_data_types(capture, file, operators);
    return operators;
}

} // namespace

Operators read_ascend_operators(const Capture& capture) {
    const auto stored = mindspore::pick(capture, mindspore::stored_framework_files);
    if (stored && !mindspore::pick_filled(capture, mindspore::text_task_files)) {
        return read_stored(capture, *stored);
    }
    const Framework framework(capture);
    return framework.form() == mindspore::FrameworkForm::binary ? read_binary(capture, framework)
                                                                : read_text(capture, framework);
}

} // namespace shapes
