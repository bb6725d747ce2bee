// The GPU back end's totals by operator. Their times span the whole launch call; the `activity`
// columns are the kernels and copies within it.
#include <mindspore/layout.hpp>
#include <mindspore/stored_totals.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

constexpr Table operators{
    {.name = "operators"},      column::Text{"name"},         column::Text{"type"},
    column::Text{"side"},       column::Int{"count"},         column::Int{"total_ns"},
    column::Int{"mean_ns"},     column::Float{"share"},       column::Text{"short_name"},
    column::Int{"activity_ns"}, column::Int{"activity_count"}};

struct GpuOpInfo {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads MindSpore's GPU totals by operator",
                .looks_for = "gpu_op_detail_info_N.csv",
                .provides = {operators}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, {"gpu_op_detail_info_#.csv"});
    }

    static void run(Capture& capture) {
        const Csv format{csv::text("op_full_name").unquoted(),
                         csv::text("op_type"),
                         csv::integer("op_occurrences"),
                         csv::micros("op_total_time(us)").nullable(),
                         csv::micros("op_avg_time(us)").optional(),
                         csv::real("total_proportion").optional(),
                         csv::text("op_name").optional(),
                         csv::micros("cuda_activity_cost_time(us)").optional(),
                         csv::integer("cuda_activity_call_count").optional()};
        const Text device = capture.intern("device");
        for (const File& file : capture.files()) {
            if (mindspore::is_empty_table(capture, file)) {
                continue;
            }
            const auto checked = [&](Int figure) {
                return mindspore::unless_negative(capture, file, figure);
            };
            capture.read_into(operators, file, format, [&](auto& out, const auto& in) {
                for (const auto [name, type, count, total, mean, share, brief, busy, calls] : in) {
                    out.add(name, type, device, count, total, mean, share, brief, checked(busy),
                            checked(calls));
                }
            });
        }
    }
};

} // namespace

MSPROF_PLUGIN(GpuOpInfo)
