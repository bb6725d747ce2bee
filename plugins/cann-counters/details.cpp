#include "details.hpp"

#include <charconv>

namespace cann {
namespace {

namespace field = task_column;

constexpr auto any_id(const char* names) { return csv::integer(names).optional(); }
constexpr auto any_text(const char* names) { return csv::text(names).optional(); }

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
    const Csv format{field::device,
                     field::name,
                     field::type,
                     field::core,
                     field::start(capture, file),
                     field::duration,
                     field::wait,
                     any_id("Model ID"),
                     field::stream,
                     any_id("Task ID"),
                     any_id("Context ID"),
                     field::blocks,
                     any_id("Mix Block Dim|Mix Block Num"),
                     any_text("OP State"),
                     any_text("HF32 Eligible"),
                     any_text("Input Shapes"),
                     any_text("Input Data Types"),
                     any_text("Input Formats"),
                     any_text("Output Shapes"),
                     any_text("Output Data Types"),
                     any_text("Output Formats"),
                     any_text("Model Name"),
                     any_id("Infer ID")};
    capture.read_into(task_details, file, format, [&](auto& out, const auto& rows) {
        for (const auto [device, name, type, core, start, duration, wait, model, stream, task,
                         context, blocks, mix_blocks, state, hf32, in_shapes, in_types, in_formats,
                         out_shapes, out_types, out_formats, model_name, iteration] : rows) {
            if (files.owns(device) && is_sound_interval(start, duration)) {
                out.add(name, type, core, start, duration, plausible(wait), known_id(model),
                        known_id(stream), known_id(task), known_id(context), unless_zero(blocks),
                        unless_zero(mix_blocks), state, hf32, unquoted(capture, in_shapes),
                        in_types, in_formats, unquoted(capture, out_shapes), out_types, out_formats,
                        model_name, known_id(iteration));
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
    const Csv described{csv::integer("globalTaskId"), any_text("name"),
                        any_text("opType"),           any_text("taskType"),
                        any_id("blockDim|blockNum"),  any_id("mixBlockDim|mixBlockNum"),
                        any_text("opState"),          any_text("hf32Eligible"),
                        any_text("inputShapes"),      any_text("inputDataTypes"),
                        any_text("inputFormats"),     any_text("outputShapes"),
                        any_text("outputDataTypes"),  any_text("outputFormats")};
    ById<decltype(described.view(nullptr)[0])> infos;
    database.read("COMPUTE_TASK_INFO", described, [&](const auto& rows) {
        for (const auto row : rows) {
            infos.emplace(std::get<0>(row), row);
        }
    });
    auto* details = capture.is_wanted(task_details.name()) ? &capture.rows(task_details) : nullptr;
    boost::unordered_flat_map<std::int64_t, CountedTask> tasks;
    const Csv runs{csv::integer("globalTaskId"),
                   csv::integer("startNs"),
                   csv::integer("endNs"),
                   any_id("deviceId"),
                   any_id("modelId"),
                   any_id("streamId"),
                   any_id("taskId"),
                   any_id("contextId")};
    database.read("TASK", runs, [&](const auto& rows) {
        for (const auto [key, start, end, device, model, stream, task, context] : rows) {
            const auto* info = infos.find(key);
            const Int duration = elapsed(start, end);
            if (info == nullptr || !duration || !files.owns(device)) {
                continue;
            }
            const auto& [same_key, name, type, core, blocks, mix_blocks, state, hf32, in_shapes,
                         in_types, in_formats, out_shapes, out_types, out_formats] = *info;
            tasks.emplace(key, CountedTask{name, type, start, *duration});
            if (details != nullptr) {
                details->add(name, type, core, start, duration, std::nullopt, known_id(model),
                             known_id(stream), known_id(task), known_id(context),
                             unless_zero(blocks), unless_zero(mix_blocks), state, hf32,
                             unquoted(capture, in_shapes), in_types, in_formats,
                             unquoted(capture, out_shapes), out_types, out_formats, std::nullopt,
                             std::nullopt);
            }
        }
    });
    return tasks;
}

} // namespace cann
