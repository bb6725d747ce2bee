#include <mindspore/framework.hpp>

#include <mindspore/items.hpp>
#include <mindspore/names.hpp>
#include <mindspore/scanner.hpp>
#include <msprof/csv.hpp>
#include <msprof/formats.hpp>
#include <msprof/text.hpp>

#include <charconv>

namespace mindspore {
namespace {

using msprof::load;
using msprof::Text;

constexpr std::uint32_t any_stream = std::numeric_limits<std::uint32_t>::max();

using HashedNames = boost::unordered_flat_map<std::uint64_t, Text>;
using TypesByName = boost::unordered_flat_map<Text, Text>;

std::optional<std::uint32_t> to_id(msprof::Int number) {
    return number >= 0 && number <= any_stream ? std::optional<std::uint32_t>(*number)
                                               : std::nullopt;
}

HashedNames read_hashed_names(const msprof::Capture& capture) {
    HashedNames names;
    for (const SliceRun& run : slices(capture, hash_files)) {
        capture.read(run, msprof::Lines{}, [&](const msprof::LineBatch& lines) {
            for (std::size_t i = 0; i < lines.size(); ++i) {
                std::string_view name = lines[i];
                const std::string_view digits = msprof::take_first(name, ':');
                std::uint64_t hash = 0;
                const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), hash);
                if (failure == std::errc() && end == digits.end() && !name.empty()) {
                    names[hash] = capture.intern(name);
                } else {
                    capture.error(lines.place(i), "the line is not HASH:NAME");
                }
            }
        });
    }
    return names;
}

Text name_field(const msprof::Capture& capture, std::string_view field, const HashedNames& hashed) {
    if (field.front() == 0) {
        const auto found = hashed.find(load<std::uint64_t>(field.data(), 8));
        return found == hashed.end() ? Text::null : found->second;
    }
    field.remove_prefix(8);
    field = field.substr(0, field.find('\0'));
    return field.empty() ? Text::null : capture.intern(field);
}

TypesByName read_types(const msprof::Capture& capture, const std::vector<SliceRun>& runs) {
    TypesByName types;
    for (const SliceRun& run : runs) {
        read_items<std::pair<Text, Text>>(
            capture, run, msprof::Lines{},
            [&](const auto& lines, std::size_t i, auto& pairs) {
                if (const auto line = parse_graph_line(lines[i])) {
                    pairs.emplace_back(capture.intern(line->name), capture.intern(line->type));
                } else {
                    capture.error(lines.place(i), "the line has no op_name and op_type");
                }
            },
            [&](const auto& pairs) { types.insert(pairs.begin(), pairs.end()); });
    }
    return types;
}

// Some writers put a field before the name, and a name may itself hold spaces.
Text task_name(const msprof::Capture& capture, std::string_view words, const TypesByName& types) {
    std::string_view rest = words;
    const std::string_view first = msprof::take_first(rest, ' ');
    const Text whole = capture.intern(words);
    if (rest.empty() || types.contains(whole) || first.find('/') != std::string_view::npos) {
        return whole;
    }
    const Text shorter = capture.intern(rest);
    const bool is_name = types.contains(shorter) || matches("#", first) ||
                         matches("*Default/*", rest) || rest.starts_with("Gradients/");
    return is_name ? shorter : whole;
}

} // namespace

std::optional<GraphLine> parse_graph_line(std::string_view line) {
    constexpr std::string_view name_label = "op_name:";
    constexpr std::string_view type_label = " op_type:";
    const std::size_t name = line.find(name_label);
    const std::size_t type = line.find(type_label, name);
    if (type == std::string_view::npos || type == name + name_label.size()) {
        return std::nullopt;
    }
    GraphLine parsed{.name = line.substr(0, type).substr(name + name_label.size()),
                     .tensors = line.substr(type + type_label.size())};
    parsed.type = msprof::take_first(parsed.tensors, ' ');
    return parsed.type.empty() ? std::nullopt : std::optional(parsed);
}

OperatorTypes::OperatorTypes(const msprof::Context& context, const Framework& framework)
    : context_(context) {
    for (const Task& task : framework.tasks()) {
        recorded_.try_emplace(task.name, task.type);
    }
}

Text OperatorTypes::of(Text name) const {
    const auto found = recorded_.find(name);
    return found != recorded_.end() ? found->second : context_.intern(type_of(context_.text(name)));
}

Framework::Framework(const msprof::Capture& capture) : graph_slices_(slices(capture, graph_files)) {
    const auto runs = slices(capture, text_task_files);
    if (!runs.empty()) {
        // The oldest backend's text file has the binary one's name.
        const std::string head = capture.peek(runs.front(), 256);
        const bool is_binary = matches(binary_task_files.front(), runs.front().front().name) &&
                               (head.find('\0') != std::string::npos || head.starts_with("ZZ\x17"));
        is_binary ? read_binary(capture, runs) : read_text(capture, runs);
    }
    if (const auto file = tasks_.empty() ? pick(capture, stored_framework_files) : std::nullopt) {
        read_stored(capture, *file);
    }
    by_key_.reserve(tasks_.size());
    for (std::uint32_t index = 0; Task & task : tasks_) {
        if (task.type == Text::null) {
            task.type = capture.intern(type_of(capture.text(task.name)));
        }
        has_shared_ids_ |= !by_key_.try_emplace(task_key(task.stream, task.id), index).second;
        if (has_device_wide_ids_ && task.id >= first_device_wide_task) {
            by_key_.try_emplace(task_key(any_stream, task.id), index);
        }
        ++index;
    }
}

const Task* Framework::find(std::uint32_t stream, std::uint32_t id) const {
    auto found = by_key_.find(task_key(stream, id));
    if (found == by_key_.end() && id >= first_device_wide_task) {
        found = by_key_.find(task_key(any_stream, id));
    }
    return found == by_key_.end() ? nullptr : &tasks_[found->second];
}

void Framework::read_binary(const msprof::Capture& capture, const std::vector<SliceRun>& runs) {
    form_ = FrameworkForm::binary;
    const HashedNames hashed = read_hashed_names(capture);
    const auto parse = [&](const msprof::RecordBatch& records, std::size_t i, auto& tasks) {
        const char* record = records[i];
        if (!has_magic(capture, records, i)) {
            return;
        }
        const Text name = name_field(capture, {record + 8, 128}, hashed);
        if (name == Text::null) {
            capture.error(records.place(i), "the task's name is empty, or absent from hash_dic");
            return;
        }
        tasks.push_back({.name = name,
                         .type = name_field(capture, {record + 136, 64}, hashed),
                         .stream = load<std::uint32_t>(record, 228),
                         .id = load<std::uint32_t>(record, 232),
                         .block_dim = load<std::uint32_t>(record, 220),
                         .graph = load<std::uint32_t>(record, 224),
                         .on_cpu = load<std::uint32_t>(record, 4) == 1});
    };
    for (const SliceRun& run : runs) {
        read_items<Task>(capture, run, msprof::Records{256}, parse, append_to(tasks_));
    }
}

void Framework::read_text(const msprof::Capture& capture, const std::vector<SliceRun>& runs) {
    form_ = FrameworkForm::text;
    has_device_wide_ids_ = true;
    const TypesByName types = read_types(capture, graph_slices_);
    const auto parse = [&](const msprof::LineBatch& lines, std::size_t i, auto& tasks) {
        std::string_view line = lines[i];
        const auto stream = to_id(msprof::parse_integer(take_last_word(line)));
        const auto id = to_id(msprof::parse_integer(take_last_word(line)));
        const auto block_dim = to_id(msprof::parse_integer(take_last_word(line)));
        if (!stream || !id || !block_dim || line.empty()) {
            capture.error(lines.place(i), "the line is not NAME BLOCKS TASK STREAM");
            return;
        }
        const Text name = task_name(capture, line, types);
        const auto type = types.find(name);
        tasks.push_back(
            {name, type == types.end() ? Text::null : type->second, *stream, *id, *block_dim});
    };
    for (const SliceRun& run : runs) {
        read_items<Task>(capture, run, msprof::Lines{}, parse, append_to(tasks_));
    }
}

void Framework::read_stored(const msprof::Capture& capture, const msprof::File& file) {
    namespace csv = msprof::csv;
    form_ = FrameworkForm::stored;
    // Made from binary files, it has each shape as an array.
    has_device_wide_ids_ = capture.peek(file, 1 << 16).find("\": [") == std::string::npos;
    const msprof::Csv format{
        csv::integer("task_id").nullable(),          csv::integer("stream_id").nullable(),
        csv::integer("block_dim").optional(),        csv::text("full_op_name|full_kernel_name"),
        csv::text("op_type|kernel_type").optional(), csv::integer("graph_id").optional()};
    const auto parse = [&](const auto& rows, std::size_t i, auto& tasks) {
        const auto [id, stream, block_dim, name, type, graph] = rows[i];
        if (to_id(id) && to_id(stream)) { // an operator without a task has neither
            tasks.push_back(
                {name, type, *to_id(stream), *to_id(id), to_id(block_dim), to_id(graph)});
        }
    };
    read_items<Task>(capture, file, format, parse, append_to(tasks_));
}

} // namespace mindspore
