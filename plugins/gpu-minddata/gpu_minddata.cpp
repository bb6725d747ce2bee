// The GPU's fetches from its queue of batches, on the GPU's clock.
#include <mindspore/fields.hpp>
#include <mindspore/layout.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

void parse_fetches(const Context& context, RowsOf<tables::input_waits>& rows,
                   const LineBatch& lines) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
        mindspore::Fields fields(lines[i]);
        const std::string_view node = fields.next_word();
        const Int start = fields.next_integer();
        const Int end = fields.next_integer();
        const Int size = fields.next_integer();
        if (!start || !end || !size || !fields.at_end() || lines.is_open(i) || *size >> 53 != 0) {
            mindspore::report_line(context, lines, i, "name start end queue_size");
        } else if (!mindspore::is_plausible(start, *end - *start)) {
            context.error(lines.place(i), "a fetch ends before it starts, or cannot be true");
        } else if (node.starts_with("GetNext")) {
            rows.add(node, start, *end - *start, size);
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
        mindspore::claim(found, {"minddata_getnext_profiling_#.txt"},
                         {.with = {"minddata_aicpu_#.txt"}});
    }

    static void run(Capture& capture) {
        if (mindspore::pick(capture, {"minddata_aicpu_#.txt"})) { // the same fetches, on Ascend
            return;
        }
        capture.read_into(
            tables::input_waits, capture.files().front(), Lines{},
            [&](auto& rows, const LineBatch& lines) { parse_fetches(capture, rows, lines); });
    }
};

} // namespace

MSPROF_PLUGIN(GpuMinddata)
