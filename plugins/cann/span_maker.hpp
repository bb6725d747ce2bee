// Turning tasks into spans. It is all here so that it is inlined into each source's loop.
#pragma once

#include "spans.hpp"

#include <cann/collectives.hpp>
#include <msprof/standard_tables.hpp>

namespace cann {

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
        return texts_.emplace(id, is_id(id) ? context.intern(prefix_ + std::to_string(id))
                                            : Text::null);
    }

    const char* prefix_;
    ById<Text> texts_;
};

// Collects the spans of one thread.
class alignas(128) SpanMaker {
public:
    SpanMaker(const Context& context, const Groups& groups)
        : context_(context), groups_(&groups), rows_(context, tables::spans) {}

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
        span.lane = streams_.get(context_, task.stream.raw());
        if (task_kind == kind::compute) {
            ++totals_.compute;
            span.type = task.type == Text::null ? inferred_type(task.name) : task.type;
            span.core = core.name;
            span.block =
                task.blocks.raw() > 0 ? blocks_.get(context_, task.blocks.raw()) : Text::null;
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
                .step = known_id(task.step.get()),
                .correlation = task.connection.get()};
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
        const std::string_view group_name = groups_->name_of(parsed.group, task.start_ns);
        span.group = group_name.empty() ? Text::null : context_.intern(group_name);
        span.sequence = parsed.sequence;
        const GroupFacts& group = group_facts_.get(context_, span.group, [&](auto name) {
            return GroupFacts{
                context_.intern(name.empty() ? "communication" : "group " + std::string(name)),
                groups_->size_of(name)};
        });
        span.lane = group.lane;
        span.group_size = task.group_size.raw() > 0 ? task.group_size.get() : group.size;
        span.bytes =
            buffer_bytes(context_.text(span.type), task.payload_bytes.get(), span.group_size);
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
    const Groups* groups_;
    RowsOf<tables::spans> rows_;
    Totals totals_;
    Int open_step_;
    Extent open_extent_{};
    PerText<NameFacts> names_;
    PerText<CoreFacts> cores_;
    PerText<GroupFacts> group_facts_;
    PerText<Text> collective_types_;
    PerText<Text> inferred_types_;
    Numbered streams_{"stream "};
    Numbered blocks_{""};
};

} // namespace cann
