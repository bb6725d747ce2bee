// The GPU back end's totals by kernel name. The operator, stream and dimensions are those of the
// name's first launch; gpu-events divides the launches among their true operators.
#include <mindspore/kernels.hpp>
#include <mindspore/layout.hpp>
#include <mindspore/stored_totals.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

constexpr Table kernels{
    {.name = "kernels"},        column::Text{"name"},    column::Text{"operator"},
    column::Int{"stream"},      column::Text{"block"},   column::Text{"grid"},
    column::Int{"count"},       column::Int{"total_ns"}, column::Int{"mean_ns"},
    column::Int{"min_ns"},      column::Int{"max_ns"},   column::Text{"kind"},
    column::Text{"launch_call"}};

struct GpuCudaActivity {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads MindSpore's GPU totals by kernel",
                .looks_for = "gpu_activity_data_N.csv",
                .provides = {kernels}};
    }

    static void discover(Discovery& found) { mindspore::claim(found, {"gpu_activity_data_#.csv"}); }

    static void run(Capture& capture) {
        const Csv format{csv::text("name"),
                         csv::text("op_full_name").unquoted().optional(),
                         csv::integer("stream_id").optional(),
                         csv::text("block_dim").optional(),
                         csv::text("grid_dim").optional(),
                         csv::integer("occurrences"),
                         csv::micros("total_duration(us)").nullable(),
                         csv::micros("avg_duration(us)").optional(),
                         csv::micros("min_duration(us)").optional(),
                         csv::micros("max_duration(us)").optional(),
                         csv::text("type").optional()};
        for (const File& file : capture.files()) {
            if (mindspore::is_empty_table(capture, file)) {
                continue;
            }
            const auto checked = [&](Int figure) {
                return mindspore::unless_negative(capture, file, figure);
            };
            capture.read_into(kernels, file, format, [&](auto& out, const auto& in) {
                for (const auto [name, op, stream, block, grid, count, total, mean, min, max,
                                 call] : in) {
                    if (!mindspore::is_sum_row(capture, file, name)) {
                        out.add(name, op, stream, block, grid, count, total, mean, checked(min),
                                checked(max), mindspore::kind_of_kernel(capture.text(name)), call);
                    }
                }
            });
        }
    }
};

} // namespace

MSPROF_PLUGIN(GpuCudaActivity)
