// The GPU's fetches from its queue of batches, on the GPU's clock.
#include <mindspore/layout.hpp>
#include <mindspore/lines.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

constexpr std::string_view fetch_file = "minddata_getnext_profiling_#.txt";
constexpr std::string_view ascend_file = "minddata_aicpu_#.txt"; // has the same fetches

void parse_fetches(const Context& context, RowsOf<tables::input_waits>& rows,
                   const LineBatch& lines) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
        mindspore::Scanner fields(lines[i]);
        const std::string_view node = fields.word();
        const std::int64_t start = fields.number(mindspore::latest_start_ns);
        const std::int64_t end = fields.number();
        const std::int64_t size = fields.number(UINT32_MAX);
        if (!fields.finished() || lines.is_open(i)) {
            mindspore::report_line(context, lines, i, "name start end queue_size");
        } else if (end < start || end - start > mindspore::longest_duration_ns) {
            context.error(lines.place(i), "a fetch ends before it starts, or cannot be true");
        } else if (node.starts_with("GetNext")) {
            rows.add(node, start, end - start, size);
        } else {
            context.note(lines.place(i), "a node other than GetNext was passed over");
        }
    }
}

struct GpuMinddata {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads how long a GPU waited for each batch from MindData",
                .looks_for = "minddata_getnext_profiling_N.txt",
                .provides = {tables::input_waits}};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, {fetch_file}, {.with = {ascend_file}});
    }

    static void run(Capture& capture) {
        if (mindspore::pick_filled(capture, {ascend_file})) {
            return;
        }
        capture.read_into(
            tables::input_waits, *mindspore::pick(capture, {fetch_file}), Lines{},
            [&](auto& rows, const LineBatch& lines) { parse_fetches(capture, rows, lines); });
    }
};

} // namespace

MSPROF_PLUGIN(GpuMinddata)
