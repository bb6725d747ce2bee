// Reads the task log of an invented accelerator. It emits spans, and the host does the rest.
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

Text kind_of(std::string_view queue) {
    if (queue == "network") {
        return kind::communication;
    }
    return queue == "dma" ? kind::copy : kind::compute;
}

struct Reader {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Task logs of an invented accelerator",
                .looks_for = "rank<N>.cpp-reader.log",
                .provides = {tables::spans},
                .derive = Derive::summaries};
    }

    // Is shown every input file. Here each log is a capture of its own.
    static void discover(Discovery& found) {
        for (const File& file : found.files()) {
            std::string_view rest = file.name;
            const std::string_view first = take_first(rest, '.');
            if (first.starts_with("rank") && rest == "cpp-reader.log") {
                found.claim(file, {.location = std::string(file.path),
                                   .backend = "cpp-reader",
                                   .rank = parse_integer(first.substr(4))});
            }
        }
    }

    // The host inflates, splits and converts the file, and calls the lambda on many threads.
    static void run(Capture& capture) {
        const Csv log{csv::text("task"),       csv::text("type"),        csv::text("queue"),
                      csv::micros("begin_us"), csv::micros("length_us"), csv::integer("step")};
        capture.read_into(tables::spans, capture.files()[0], log, [&](auto& spans, auto rows) {
            for (const auto [task, type, queue, begin_ns, length_ns, step] : rows) {
                spans.add(Span{.name = task,
                               .type = type,
                               .kind = kind_of(capture.text(queue)),
                               .lane = queue,
                               .start_ns = begin_ns,
                               .duration_ns = length_ns,
                               .step = step});
            }
        });
    }
};

} // namespace

MSPROF_PLUGIN(Reader)
