#include <mindspore/framework.hpp>

#include <mindspore/items.hpp>
#include <mindspore/lines.hpp>
#include <mindspore/names.hpp>
#include <mindspore/records.hpp>
#include <msprof/csv.hpp>
#include <msprof/formats.hpp>
#include <msprof/text.hpp>

#include <charconv>

namespace mindspore {
namespace {

using msprof::load;
using msprof::Text;

constexpr std::uint32_t any_stream = std::numeric_limits<std::uint32_t>::max();

constexpr std::size_t short_line = 40; // of a text file of tasks

using HashedNames = boost::unordered_flat_map<std::uint64_t, Text>;
using TypesByName = boost::unordered_flat_map<Text, Text>;

std::optional<std::uint32_t> to_id(msprof::Int number) {
    return number >= 0 && number <= any_stream ? std::optional<std::uint32_t>(*number)
                                               : std::nullopt;
}

// Whether a line is the last before a gap in the slices and lacks its end. Warns if only the file's
// last line break is absent, which an editor may have done.
bool is_cut(const msprof::Context& context, const std::vector<SliceRun>& runs, const SliceRun& run,
            const msprof::LineBatch& lines, std::size_t index) {
    if (&run != &runs.back()) {
        return lines.is_open(index);
    }
    warn_if_open(context, lines, index);
    return false;
}

// Whether a line is the first after a gap, so that its beginning may be missing.
bool follows_gap(const SliceRun& run, msprof::Place line) {
    return line.position == 1 && run.front().path == line.path &&
           !run.front().name.ends_with(".slice_0");
}

bool has_top_scope(std::string_view name) {
    return name.starts_with("Default/") || name.starts_with("Gradients/") ||
           name.starts_with("recompute_Default/");
}

HashedNames read_hashed_names(const msprof::Capture& capture) {
    HashedNames names;
    const auto runs = slices(capture, hash_files);
    for (const SliceRun& run : runs) {
        const auto parse = [&](const msprof::LineBatch& lines, std::size_t i, auto& pairs) {
            std::string_view name = lines[i];
            const std::string_view digits = msprof::take_first(name, ':');
            std::uint64_t hash = 0;
            const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), hash);
            if (failure != std::errc() || end != digits.end() || name.empty() ||
                is_cut(capture, runs, run, lines, i)) {
                report_line(capture, lines, i, "hash:name");
            } else {
                pairs.emplace_back(hash, capture.intern(name));
            }
        };
        read_items<std::pair<std::uint64_t, Text>>(
            capture, run, msprof::Lines{}, parse,
            [&](const auto& pairs) { names.insert(pairs.begin(), pairs.end()); });
    }
    return names;
}

Text name_field(const msprof::Capture& capture, std::string_view field, const HashedNames& hashed) {
    if (field.front() == 0) {
        const auto found = hashed.find(load<std::uint64_t>(field.data(), 8));
        return found == hashed.end() ? Text::null : found->second;
    }
    field.remove_prefix(8);
    const std::string_view name = msprof::take_first(field, '\0');
    // Zeros within a name show where its end is left, or where only a scope is.
    const bool is_zeroed = field.find_first_not_of('\0') != std::string_view::npos ||
                           name.ends_with('/') || name == "Default" || name == "Gradients";
    return name.empty() || is_zeroed ? Text::null : capture.intern(name);
}

TypesByName read_types(const msprof::Capture& capture, const std::vector<SliceRun>& runs) {
    TypesByName types;
    for (const SliceRun& run : runs) {
        read_items<std::pair<Text, Text>>(
            capture, run, msprof::Lines{},
            [&](const auto& lines, std::size_t i, auto& pairs) {
                const auto line = parse_graph_line(lines[i]);
                if (line && !(line->tensors.empty() && lines.is_open(i))) {
                    pairs.emplace_back(capture.intern(line->name), capture.intern(line->type));
                } else {
                    report_line(capture, lines, i, "op_name:name op_type:type ...");
                }
            },
            [&](const auto& pairs) { types.insert(pairs.begin(), pairs.end()); });
    }
    return types;
}

// Some writers put a field before the name, and a name may itself hold spaces.
std::string_view task_name(const msprof::Capture& capture, std::string_view words,
                           const TypesByName& types) {
    std::string_view rest = words;
    const std::string_view first = msprof::trim(msprof::take_first(rest, ' '));
    rest = msprof::trim(rest);
    if (rest.empty() || first.find('/') != std::string_view::npos ||
        types.contains(capture.intern(words))) {
        return words;
    }
    const bool is_name = matches("#", first) || matches("*Default/*", rest) ||
                         has_top_scope(rest) || types.contains(capture.intern(rest));
    return is_name ? rest : words;
}

Text implied_type(const msprof::Context& context, Text name) {
    return context.intern(type_of(context.text(name)));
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
    return found != recorded_.end() ? found->second : implied_type(context_, name);
}

Framework::Framework(const msprof::Capture& capture) : graph_slices_(slices(capture, graph_files)) {
    const auto runs = slices(capture, text_task_files);
    if (!runs.empty()) {
        // The oldest backend's text file has the binary one's name.
        const std::string head = capture.peek(runs.front(), 256);
        const bool is_binary = matches(binary_task_files.front(), runs.front().front().name) &&
                               (head.find('\0') != std::string::npos || head.starts_with("ZZ\x17"));
        const std::uint64_t expected =
            msprof::Source(runs.front()).stored_size() / (is_binary ? 256 : short_line);
        tasks_.reserve(
            std::min<std::uint64_t>(expected, 1 << 21)); // regrowing doubles the page faults
        is_binary ? read_binary(capture, runs) : read_text(capture, runs);
    }
    if (const auto file = tasks_.empty() ? pick(capture, stored_framework_files) : std::nullopt) {
        read_stored(capture, *file);
    }
    for (std::uint32_t index = 0; Task & task : tasks_) {
        if (task.type == Text::null) {
            task.type = implied_type(capture, task.name);
        }
        has_shared_ids_ |= !index_.add(task.stream, task.id, index);
        if (has_device_wide_ids_ && task.id >= first_device_wide_task) {
            index_.add(any_stream, task.id, index);
        }
        ++index;
    }
}

const Task* Framework::find(std::uint32_t stream, std::uint32_t id) const {
    std::uint32_t found = index_.find(stream, id);
    if (found == TaskIndex::absent && id >= first_device_wide_task) {
        found = index_.find(any_stream, id);
    }
    return found == TaskIndex::absent ? nullptr : &tasks_[found];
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
            capture.error(records.place(i),
                          "the task's name is zero-filled, or absent from hash_dic");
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
    constexpr MarkedRecords format{{256}, record_magic};
    for (const SliceRun& run : realigned(capture, runs, format)) {
        read_items<Task>(capture, run, format, parse, append_to(tasks_));
    }
}

void Framework::read_text(const msprof::Capture& capture, const std::vector<SliceRun>& runs) {
    form_ = FrameworkForm::text;
    has_device_wide_ids_ = true;
    const TypesByName types = read_types(capture, graph_slices_);
    for (const SliceRun& run : runs) {
        const auto parse = [&](std::vector<Task>& tasks, const msprof::LineBatch& lines) {
            tasks.clear();
            std::vector<std::string_view> texts; // each task's name, and the type that it implies
            for (std::size_t i = 0; i < lines.size(); ++i) {
                std::string_view line = lines[i];
                const auto stream = to_id(msprof::parse_integer(take_last_word(line)));
                const auto id = to_id(msprof::parse_integer(take_last_word(line)));
                const auto block_dim = to_id(msprof::parse_integer(take_last_word(line)));
                const std::string_view name = task_name(capture, line, types);
                if (!stream || !id || !block_dim || name.empty() ||
                    is_cut(capture, runs, run, lines, i)) {
                    report_line(capture, lines, i, "name blocks task stream");
                } else if (follows_gap(run, lines.place(i)) && !has_top_scope(name) &&
                           !types.contains(capture.intern(name))) {
                    capture.error(lines.place(i), "the line's beginning may be in a missing slice");
                } else {
                    tasks.push_back({.stream = *stream, .id = *id, .block_dim = block_dim});
                    texts.insert(texts.end(), {name, type_of(name)});
                }
            }
            const std::vector<Text> ids = capture.intern(texts);
            for (std::size_t i = 0; i < tasks.size(); ++i) {
                tasks[i].name = ids[2 * i];
                const auto type = types.find(tasks[i].name);
                tasks[i].type = type == types.end() ? ids[2 * i + 1] : type->second;
            }
        };
        capture.read(
            run, msprof::Lines{}, std::vector<Task>(), parse,
            [&](std::vector<Task>& tasks, const auto& /*lines*/) { append_to(tasks_)(tasks); });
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
