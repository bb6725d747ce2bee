#include "details.hpp"

#include <charconv>

namespace cann {
namespace {

namespace field = task_column;

// Shapes are quoted twice.
Text unquoted(const Context& context, Text shapes) {
    const std::string_view text = context.text(shapes);
    if (text.size() < 2 || !text.starts_with('"') || !text.ends_with('"')) {
        return shapes;
    }
    return text.size() == 2 ? Text::null : context.intern(text.substr(1, text.size() - 2));
}

Int unless_zero(Int blocks) { return blocks == 0 ? std::nullopt : known_id(blocks); }

// Whatever is not known to describe the task counts as a counter, wherever the cell is a number.
bool is_counter(std::string_view column) {
    constexpr auto prefixes = std::to_array<std::string_view>(
        {"accelerator", "block", "context", "device", "duration", "hf32", "infer", "input", "mix",
         "model", "name", "op", "output", "start", "step", "stream", "task", "type", "wait"});
    const std::string name = folded(column);
    return !name.empty() && name.find('|') == std::string::npos &&
           std::ranges::none_of(prefixes,
                                [&](std::string_view prefix) { return name.starts_with(prefix); });
}

Float parse_real(std::string_view cell) {
    std::string with_point;
    if (const std::size_t comma = cell.find(','); comma != std::string_view::npos) {
        cell = with_point.assign(cell).replace(comma, 1, ".");
    }
    double value = 0;
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    return error == std::errc() && end == cell.data() + cell.size() ? Float(value) : std::nullopt;
}

} // namespace

void add_task_details(const Export& files, const File& file) {
    const Capture& capture = files.capture();
    const auto id = [](const char* names) { return csv::integer(names).optional(); };
    const auto text = [](const char* names) { return csv::text(names).optional(); };
    const Csv format{field::device,
                     field::name,
                     field::type,
                     field::core,
                     field::start(capture, file),
                     field::duration,
                     field::wait,
                     id("Model ID"),
                     field::stream,
                     id("Task ID"),
                     id("Context ID"),
                     field::blocks,
                     id("Mix Block Dim|Mix Block Num"),
                     text("OP State"),
                     text("HF32 Eligible"),
                     text("Input Shapes"),
                     text("Input Data Types"),
                     text("Input Formats"),
                     text("Output Shapes"),
                     text("Output Data Types"),
                     text("Output Formats")};
    capture.read_into(task_details, file, format, [&](auto& out, const auto& rows) {
        for (const auto [device, name, type, core, start, duration, wait, model, stream, task,
                         context, blocks, mix_blocks, state, hf32, in_shapes, in_types, in_formats,
                         out_shapes, out_types, out_formats] : rows) {
            if (files.owns(device) && is_sound_interval(start, duration)) {
                out.add(name, type, core, start, duration, plausible(wait), known_id(model),
                        known_id(stream), known_id(task), known_id(context), unless_zero(blocks),
                        unless_zero(mix_blocks), state, hf32, unquoted(capture, in_shapes),
                        in_types, in_formats, unquoted(capture, out_shapes), out_types,
                        out_formats);
            }
        }
    });
}

void add_task_counters(const Export& files, const File& file) {
    const Capture& capture = files.capture();
    CsvColumns format{
        {field::device, field::name, field::type, field::start(capture, file), field::duration}};
    const std::size_t first_counter = format.columns.size();
    const std::vector<std::string> header = format.header(capture, file);
    std::vector<Text> counters;
    for (const std::string& column : header) {
        if (is_counter(column)) {
            format.columns.push_back(csv::string(column.c_str()).optional());
            counters.push_back(capture.intern(column));
        }
    }
    capture.read_into(task_counters, file, format, [&](auto& out, const CsvBatch& rows) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const std::int64_t start = *rows.ints(3)[row];
            if (!files.owns(rows.ints(0)[row]) || !is_sound_interval(start, *rows.ints(4)[row])) {
                continue;
            }
            for (std::size_t counter = 0; counter < counters.size(); ++counter) {
                if (const Float value = parse_real(rows.string(first_counter + counter, row))) {
                    out.add(rows.texts(1)[row], rows.texts(2)[row], start, counters[counter],
                            value);
                }
            }
        }
    });
}

void add_l2_cache(const Export& files) {
    const Csv format{field::device,
                     field::name,
                     field::stream,
                     csv::integer("Task Id").optional(),
                     csv::real("Hit Rate").nullable(),
                     csv::real("Victim Rate").optional()};
    auto& out = files.capture().rows(l2_cache);
    files.read(Kind::l2_cache, format, [&](const auto& rows) {
        for (const auto [device, name, stream, task, hits, victims] : rows) {
            if (files.owns(device)) {
                out.add(name, known_id(stream), known_id(task), hits, victims);
            }
        }
    });
}

boost::unordered_flat_map<std::int64_t, CountedTask> read_counted_tasks(Export& files,
                                                                        Database& database) {
    Capture& capture = files.capture();
    const auto id = [](const char* names) { return csv::integer(names).optional(); };
    const auto text = [](const char* names) { return csv::text(names).optional(); };
    struct Run {
        std::int64_t start_ns, duration_ns;
        Int model, stream, task, context;
    };
    boost::unordered_flat_map<std::int64_t, Run> runs;
    const Csv times{csv::integer("globalTaskId"),
                    csv::integer("startNs"),
                    csv::integer("endNs"),
                    id("deviceId"),
                    id("modelId"),
                    id("streamId"),
                    id("taskId"),
                    id("contextId")};
    database.read("TASK", times, [&](const auto& rows) {
        for (const auto [key, start, end, device, model, stream, task, context] : rows) {
            if (const Int duration = elapsed(start, end); duration && files.owns(device)) {
                runs.emplace(key, Run{start, *duration, known_id(model), known_id(stream),
                                      known_id(task), known_id(context)});
            }
        }
    });
    auto* details = capture.is_wanted(task_details.name()) ? &capture.rows(task_details) : nullptr;
    boost::unordered_flat_map<std::int64_t, CountedTask> tasks;
    const Csv infos{csv::integer("globalTaskId"),
                    text("name"),
                    text("opType"),
                    text("taskType"),
                    id("blockDim|blockNum"),
                    id("mixBlockDim|mixBlockNum"),
                    text("opState"),
                    text("hf32Eligible"),
                    text("inputShapes"),
                    text("inputDataTypes"),
                    text("inputFormats"),
                    text("outputShapes"),
                    text("outputDataTypes"),
                    text("outputFormats")};
    database.read("COMPUTE_TASK_INFO", infos, [&](const auto& rows) {
        for (const auto [key, name, type, core, blocks, mix_blocks, state, hf32, in_shapes,
                         in_types, in_formats, out_shapes, out_types, out_formats] : rows) {
            const auto found = runs.find(key);
            if (found == runs.end()) {
                continue;
            }
            const Run& run = found->second;
            tasks.emplace(key, CountedTask{name, type, run.start_ns, run.duration_ns});
            if (details != nullptr) {
                details->add(name, type, core, run.start_ns, run.duration_ns, std::nullopt,
                             run.model, run.stream, run.task, run.context, unless_zero(blocks),
                             unless_zero(mix_blocks), state, hf32, unquoted(capture, in_shapes),
                             in_types, in_formats, unquoted(capture, out_shapes), out_types,
                             out_formats);
            }
        }
    });
    return tasks;
}

} // namespace cann
