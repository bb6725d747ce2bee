// Tensors from framework_raw_N.csv.
#include "codes.hpp"
#include "data_types.hpp"

#include <mindspore/items.hpp>
#include <msprof/csv.hpp>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace shapes {
namespace {

using namespace msprof;
namespace json = boost::json;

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

} // namespace

Operators read_stored_tensors(const Capture& capture, const File& file) {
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

} // namespace shapes
