// What a dynamic-shape GPU run recorded of each execution. The same work is in the event files and
// the stored totals, so none of it reaches the summaries.
#include <mindspore/json_document.hpp>
#include <mindspore/layout.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;
namespace json = mindspore::json;

constexpr Table dynamic_operators{{.name = "dynamic_operators",
                                   .about = "one execution of an operator whose shapes vary",
                                   .detail = true},
                                  column::Int{"step"},
                                  column::Text{"name"},
                                  column::Text{"type"},
                                  column::Text{"side"},
                                  column::Int{"duration_ns"},
                                  column::Text{"input_shapes"}};

constexpr Table dynamic_kernels{{.name = "dynamic_kernels",
                                 .about = "one launch of a kernel whose shapes vary",
                                 .detail = true},
                                column::Int{"step"},
                                column::Text{"name"},
                                column::Text{"operator"},
                                column::Int{"duration_ns"},
                                column::Text{"block"},
                                column::Text{"grid"},
                                column::Text{"launch_call"}};

// Calls visit(step, name, duration_ns, entry) for each entry of the lists, which are keyed by step.
// Returns how many there were.
template <class Visit>
std::int64_t for_each_entry(const Capture& capture, const File& file, const json::Value& steps,
                            Visit visit) {
    std::int64_t count = 0;
    json::for_each_member(steps, [&](std::string_view key, const json::Value& entries) {
        const Int step = mindspore::number_in("#", key);
        json::for_each_element(entries, [&](const json::Value& entry) {
            const std::string_view name = json::text(entry["op_name"]);
            const Int duration = json::scaled(entry["dur"], 1e3);
            if (step && duration && !name.empty()) {
                visit(step, name, duration, entry);
                ++count;
            } else {
                capture.error(file, "an entry lacks its step, name or duration");
            }
        });
    });
    return count;
}

void read_file(Capture& capture, const File& file) {
    const json::Document document(capture, file);
    auto& operators = capture.rows(dynamic_operators);
    std::string shapes;
    const std::int64_t executions = for_each_entry(
        capture, file, document["operator"],
        [&](Int step, std::string_view name, Int duration, const json::Value& entry) {
            shapes.clear();
            json::for_each_element(entry["shape_info"], [&](const json::Value& shape) {
                shapes.append(shapes.empty() ? "" : ";").append(json::text(shape));
            });
            operators.add(step, name, json::text(entry["op_type"]),
                          json::text(entry["op_side"]) == "cpu" ? "host" : "device", duration,
                          shapes);
        });
    auto& kernels = capture.rows(dynamic_kernels);
    const std::int64_t launches = for_each_entry(
        capture, file, document["kernel"],
        [&](Int step, std::string_view name, Int duration, const json::Value& entry) {
            kernels.add(step, name, json::text(entry["op_full_name"]), duration,
                        json::text(entry["block_dim"]), json::text(entry["grid_dim"]),
                        json::text(entry["op_type"]));
        });
    capture.count("executions", executions);
    capture.count("launches", launches);
}

struct DynamicShapes {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads the shapes and times of each step of a dynamic-shape GPU run",
                .looks_for = "dynamic_shape_info_N.json",
                .provides = {dynamic_operators, dynamic_kernels}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, {"dynamic_shape_info_#.json"});
    }

    static void run(Capture& capture) {
        for (const File& file : capture.files()) {
            read_file(capture, file);
        }
    }
};

} // namespace

MSPROF_PLUGIN(DynamicShapes)
