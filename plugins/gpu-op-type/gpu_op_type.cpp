// The GPU back end's totals by operator type.
#include <mindspore/layout.hpp>
#include <mindspore/stored_totals.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

constexpr const char* file_name = "gpu_op_type_info_#.csv";

struct GpuOpType {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads MindSpore's GPU totals by operator type",
                .looks_for = "gpu_op_type_info_N.csv",
                .provides = {tables::operator_types}};
    }

    static void discover(Discovery& found) { mindspore::claim(found, {file_name}); }

    static void run(Capture& capture) {
        const Csv format{csv::text("op_type"), csv::integer("type_occurrences"),
                         csv::micros("total_time(us)").nullable(),
                         csv::micros("avg_time(us)").optional(),
                         csv::real("total_proportion").optional()};
        const Text device = capture.intern("device");
        for (const File& file : capture.files()) {
            if (mindspore::is_empty_table(capture, file)) {
                continue;
            }
            capture.read_into(tables::operator_types, file, format, [&](auto& out, const auto& in) {
                for (const auto [type, count, total, mean, share] : in) {
                    if (!mindspore::is_sum_row(capture, file, type)) {
                        out.add(type, device, count, total, mean, share);
                    }
                }
            });
        }
    }
};

} // namespace

MSPROF_PLUGIN(GpuOpType)
