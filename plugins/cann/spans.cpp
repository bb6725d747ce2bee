#include "spans.hpp"

#include <cann/collectives.hpp>
#include <msprof/standard_tables.hpp>
#include <msprof/text.hpp>

namespace cann {
namespace {

// The rows of `task_links`, found by name and time.
class Links {
public:
    explicit Links(const Batch& batch)
        : names_(batch.texts("name")), correlations_(batch.ints("correlation")),
          payloads_(batch.ints("payload_bytes")), group_sizes_(batch.ints("group_size")) {
        const auto starts = batch.ints("start_ns");
        for (std::size_t row = 0; row < batch.size(); ++row) {
            if (starts[row] && is_sound_interval(*starts[row], 0)) {
                by_start_.emplace_back(*starts[row], row);
            }
        }
        std::ranges::sort(by_start_);
    }

    // The nearest row of that name, if there is one.
    std::optional<std::size_t> find(Text name, std::int64_t start_ns) const {
        std::optional<std::size_t> found;
        constexpr std::int64_t rounding_ns = 300; // some files hold times as doubles
        constexpr int most_candidates = 64;
        auto at =
            std::ranges::lower_bound(by_start_, std::pair(start_ns - rounding_ns, std::size_t{0}));
        std::int64_t nearest = rounding_ns + 1;
        for (int tried = 0;
             tried < most_candidates && at != by_start_.end() && at->first < start_ns + nearest;
             ++at, ++tried) {
            const auto [start, row] = *at;
            if (names_[row] == name) {
                nearest = std::abs(start - start_ns);
                found = row;
            }
        }
        return found;
    }

    [[gnu::always_inline]] void complete(Task& task) const {
        if (const auto row = by_start_.empty() ? std::nullopt : find(task.name, task.start_ns)) {
            task.connection = correlations_[*row];
            task.payload_bytes = payloads_[*row];
            task.group_size = group_sizes_[*row];
        }
    }

private:
    Column<Text> names_;
    Column<std::int64_t> correlations_;
    Column<std::int64_t> payloads_;
    Column<std::int64_t> group_sizes_;
    std::vector<std::pair<std::int64_t, std::size_t>> by_start_;
};

// Group sizes by group name; unknown where two of the rank's groups share a name.
using GroupSizes = std::map<std::string, Int, std::less<>>;

GroupSizes sizes_of(const Metadata& metadata) {
    GroupSizes sizes;
    for (const auto& [id, group] : metadata.groups) {
        const auto [at, is_new] = sizes.emplace(group_name(id), std::ssize(group.ranks));
        if (!is_new || group.ranks.empty()) {
            at->second.reset();
        }
    }
    return sizes;
}

struct Totals {
    std::int64_t compute = 0;
    std::int64_t communication = 0;
    std::int64_t other = 0;
    std::int64_t inferred_types = 0;
    std::map<std::int64_t, Extent> steps;

    void extend(std::int64_t step, Extent extent) {
        Extent& known = steps.try_emplace(step, extent).first->second;
        known = {std::min(known.start_ns, extent.start_ns), std::max(known.end_ns, extent.end_ns)};
    }
};

// Texts such as "stream 7", made once for each id.
class Numbered {
public:
    explicit Numbered(const char* prefix) : prefix_(prefix) {}

    Text get(const Context& context, std::int64_t id) {
        const Text* known = texts_.find(id);
        return known != nullptr ? *known : make(context, id);
    }

private:
    [[gnu::noinline]] Text make(const Context& context, std::int64_t id) {
        return texts_.emplace(id, known_id(id) ? context.intern(prefix_ + std::to_string(id))
                                               : Text::null);
    }

    const char* prefix_;
    ById<Text> texts_;
};

// Collects the spans of one thread.
class SpanMaker {
public:
    SpanMaker(const Context& context, const GroupSizes& group_sizes)
        : context_(context), group_sizes_(&group_sizes), rows_(context, tables::spans) {}

    std::size_t size() const { return rows_.size(); }

    [[gnu::always_inline]] void add(const Task& task) {
        const NameFacts name = names_.get(context_, task.name, examine_name);
        const CoreFacts core =
            cores_.get(context_, task.core, [&](auto text) { return examine_core(text); });
        const Text task_kind = kind_of(task, name, core);
        if (task_kind == kind::communication) {
            add_communication(task);
            return;
        }
        Span span = span_of(task, task_kind);
        span.lane = streams_.get(context_, task.stream.value_or(-1));
        if (task_kind == kind::compute) {
            ++totals_.compute;
            span.type = task.type == Text::null ? inferred_type(task.name) : task.type;
            span.core = core.name;
            span.block = task.blocks > 0 ? blocks_.get(context_, *task.blocks) : Text::null;
        } else {
            ++totals_.other;
        }
        finish(span);
    }

    void commit(Totals& all) {
        rows_.flush();
        close_step();
        all.compute += totals_.compute;
        all.communication += totals_.communication;
        all.other += totals_.other;
        all.inferred_types += totals_.inferred_types;
        for (const auto& [step, extent] : totals_.steps) {
            all.extend(step, extent);
        }
        totals_ = {};
    }

private:
    struct NameFacts {
        bool is_hccl;
        bool is_twin; // the task on a compute core that carries out a communication operation
    };
    struct CoreFacts {
        Text name;
        bool communicates;
        bool computes;
    };
    struct GroupFacts {
        Text lane;
        Int size;
    };

    [[gnu::always_inline]] static Span span_of(const Task& task, Text task_kind) {
        return {.name = task.name,
                .kind = task_kind,
                .start_ns = task.start_ns,
                .duration_ns = task.duration_ns,
                .step = known_id(task.step),
                .correlation = task.connection};
    }

    [[gnu::always_inline]] void finish(const Span& span) {
        if (span.step && span.kind != kind::other) {
            extend_step(*span.step, {span.start_ns, span.start_ns + span.duration_ns});
        }
        rows_.add(span);
    }

    static NameFacts examine_name(std::string_view name) {
        return {name.starts_with("hcom_"),
                name.ends_with("AivKernel") || name.ends_with("AicpuKernel")};
    }

    CoreFacts examine_core(std::string_view spelling) const {
        const std::string core = core_name(spelling);
        const auto has = [&](std::initializer_list<const char*> words) {
            return std::ranges::any_of(
                words, [&](const char* word) { return core.find(word) != std::string::npos; });
        };
        return {core.empty() ? Text::null : context_.intern(core), has({"hccl", "communication"}),
                core == "cpu" ||
                    has({"ai_core", "aicore", "ai_vector", "aiv", "mix_ai", "dsa", "dvpp"})};
    }

    // Copies are not of kind `copy`: the per-task table leaves them out, and the vendor counts them
    // as free time.
    [[gnu::always_inline]] static Text kind_of(const Task& task, NameFacts name, CoreFacts core) {
        if (name.is_twin || task.listed == Listed::control) {
            return kind::other;
        }
        const bool is_hccl = name.is_hccl || core.communicates;
        if (task.listed == Listed::communication || (task.listed == Listed::operation && is_hccl)) {
            return kind::communication;
        }
        const bool computes =
            task.listed != Listed::any || (core.computes && task.name != task.core);
        return computes && !is_hccl ? kind::compute : kind::other;
    }

    [[gnu::noinline]] void add_communication(Task task) {
        ++totals_.communication;
        Span span = span_of(task, kind::communication);
        const CollectiveName parsed = parse_collective(context_.text(task.name));
        span.name = parsed.name.empty() ? Text::null : context_.intern(parsed.name);
        span.type = collective_types_.get(
            context_, span.name, [&](auto name) { return context_.intern(collective_type(name)); });
        span.group = parsed.group.empty() ? Text::null : context_.intern(parsed.group);
        span.sequence = parsed.sequence;
        const GroupFacts& group = groups_.get(context_, span.group, [&](std::string_view name) {
            const auto size = group_sizes_->find(name);
            return GroupFacts{
                context_.intern(name.empty() ? "communication" : "group " + std::string(name)),
                size == group_sizes_->end() ? std::nullopt : size->second};
        });
        span.lane = group.lane;
        span.group_size = task.group_size > 0 ? task.group_size : group.size;
        span.bytes = buffer_bytes(context_.text(span.type), task.payload_bytes, span.group_size);
        finish(span);
    }

    Text inferred_type(Text name) {
        ++totals_.inferred_types;
        return inferred_types_.get(context_, name, [&](std::string_view text) {
            const std::string_view type = type_from_name(text);
            return type.empty() ? name : context_.intern(type);
        });
    }

    void extend_step(std::int64_t step, Extent extent) {
        if (step != open_step_) [[unlikely]] {
            close_step();
            open_step_ = step;
            open_extent_ = extent;
        }
        open_extent_ = {std::min(open_extent_.start_ns, extent.start_ns),
                        std::max(open_extent_.end_ns, extent.end_ns)};
    }

    void close_step() {
        if (const Int step = std::exchange(open_step_, std::nullopt)) {
            totals_.extend(*step, open_extent_);
        }
    }

    Context context_;
    const GroupSizes* group_sizes_;
    RowsOf<tables::spans> rows_;
    Totals totals_;
    Int open_step_;
    Extent open_extent_{};
    PerText<NameFacts> names_;
    PerText<CoreFacts> cores_;
    PerText<GroupFacts> groups_;
    PerText<Text> collective_types_;
    PerText<Text> inferred_types_;
    Numbered streams_{"stream "};
    Numbered blocks_{""};
};

class TaskReader {
public:
    TaskReader(Export& files, const Metadata& metadata)
        : files_(files), capture_(files.capture()), group_sizes_(sizes_of(metadata)),
          links_(capture_.table(task_links.name())) {}

    // A source that gives nothing, being empty or broken, yields to the next.
    TaskFacts read() {
        namespace column = task_column;
        for (const File& file : files_.files(Kind::tasks)) {
            if (capture_.peek(file, 1).empty()) {
                capture_.error(file, "the file is empty or cannot be read");
                continue;
            }
            read_table(file, Listed::operation,
                       Csv{column::name.ragged(), column::type, column::core,
                           column::start(capture_, file), column::duration, column::stream,
                           column::step, column::blocks, column::device});
        }
        if (!found("per-task table")) {
            read_serially([&](const TaskVisitor& visit) { read_database_tasks(files_, visit); });
        }
        if (!found("database")) {
            const Timeline timeline(files_, false);
            read_serially([&](const TaskVisitor& visit) { timeline.tasks(visit); });
            facts_.iterations = timeline.iterations();
        }
        if (!found("timeline")) {
            for (const File& file : files_.files(Kind::task_times)) {
                read_table(file, Listed::any,
                           Csv{csv::text("kernel_name").nullable(), column::type,
                               csv::text("kernel_type").optional(),
                               csv::micros("task_start(us)").timestamp(),
                               csv::micros("task_time(us)"), column::stream, column::step,
                               column::blocks, column::device});
            }
            found("task times");
        }
        report();
        facts_.steps = std::move(totals_.steps);
        return std::move(facts_);
    }

private:
    // Whether there are tasks by now, crediting them to `source` if they are the first.
    bool found(const char* source) {
        if (facts_.source == nullptr && totals_.compute + totals_.communication > 0) {
            facts_.source = source;
        }
        return facts_.source != nullptr;
    }

    void read_table(const File& file, Listed listed, const auto& format) {
        const Int own_device = capture_.device();
        const auto parse = [&](SpanMaker& spans, const auto& rows) {
            for (std::size_t row = 0; row < rows.size(); ++row) {
                const auto [name, type, core, start, duration, stream, step, blocks, device] =
                    rows[row];
                if (device && own_device && *device != *own_device) {
                    if (!files_.is_shared()) {
                        capture_.error(rows.place(row), unexpected_device);
                    }
                } else if (!is_sound_interval(start, duration)) {
                    capture_.error(rows.place(row), unsound_times);
                } else {
                    Task task{listed, name, type, core, start, duration, stream, step, blocks};
                    links_.complete(task);
                    spans.add(task);
                }
            }
        };
        capture_.read(file, format, SpanMaker(capture_, group_sizes_), parse,
                      [&](SpanMaker& spans, const auto& /*rows*/) { spans.commit(totals_); });
    }

    void read_serially(const std::function<void(const TaskVisitor&)>& source) {
        constexpr std::size_t batch_size = 4096;
        SpanMaker spans(capture_, group_sizes_);
        source([&](const Task& task) {
            spans.add(task);
            if (spans.size() == batch_size) {
                spans.commit(totals_);
            }
        });
        spans.commit(totals_);
    }

    void report() const {
        if (facts_.source == nullptr) {
            capture_.note({}, "the capture has no per-task data, only the vendor's summaries");
            return;
        }
        capture_.count("compute_tasks", totals_.compute);
        capture_.count("communication_operations", totals_.communication);
        capture_.count("other_tasks", totals_.other);
        if (totals_.inferred_types > 0) {
            capture_.note(
                {}, "operator types were not recorded, and are inferred from the tasks' names",
                totals_.inferred_types);
        }
    }

    Export& files_;
    Capture& capture_;
    GroupSizes group_sizes_;
    Links links_;
    Totals totals_;
    TaskFacts facts_;
};

} // namespace

TaskFacts add_spans(Export& files, const Metadata& metadata) {
    return TaskReader(files, metadata).read();
}

} // namespace cann
