#include "operators.hpp"

#include <mindspore/marks.hpp>
#include <mindspore/names.hpp>

#include <map>

namespace hwts {

using mindspore::Task;
using msprof::Text;

namespace {

constexpr std::uint32_t id_range = 1U << 16;

// The name of an ambiguous operator lists no more than this many.
constexpr std::size_t most_listed = 8;

} // namespace

Operator describe(const msprof::Context& context, Text name, Text type) {
    const bool communicates = mindspore::is_communication(context.text(type));
    return {.name = name,
            .type = communicates ? context.intern(msprof::communication_type(context.text(type)))
                                 : type,
            .kind = communicates ? msprof::kind::communication : msprof::kind::compute};
}

Operators::Operators(const msprof::Capture& capture) : context_(capture), framework_(capture) {
    const Text cpu = capture.intern("cpu");
    std::vector<OperatorId> by_name;
    boost::unordered_flat_map<Text, Operator> by_type;
    operators_.reserve(1 + framework_.tasks().size());
    by_task_.reserve(framework_.tasks().size());
    for (const Task& task : framework_.tasks()) {
        if (index_of(task.name) >= by_name.size()) {
            by_name.resize(2 * index_of(task.name));
        }
        OperatorId& id = by_name[index_of(task.name)];
        if (id == unnamed) {
            const auto [of_type, is_new] = by_type.try_emplace(task.type);
            if (is_new) {
                of_type->second = describe(capture, Text::null, task.type);
            }
            id = static_cast<OperatorId>(operators_.size());
            operators_.push_back({task.name, of_type->second.type, of_type->second.kind,
                                  task.on_cpu ? cpu : Text::null});
        }
        by_task_.push_back(id);
    }
    if (framework_.has_shared_ids()) {
        join_shared_ids(capture);
    }
    if (!candidates_.empty()) {
        read_graph_changes(capture);
    }
}

void Operators::join_shared_ids(const msprof::Capture& capture) {
    const std::vector<Task>& tasks = framework_.tasks();
    std::map<std::size_t, std::vector<Candidate>> sharing; // by the first task with the id
    for (std::size_t index = 0; index < tasks.size(); ++index) {
        const std::size_t first =
            framework_.find(tasks[index].stream, tasks[index].id) - tasks.data();
        sharing[first].push_back({by_task_[index], tasks[index].graph});
    }
    for (auto& [first, candidates] : sharing) {
        std::vector<OperatorId> listed;
        Operator joint = operators_[by_task_[first]];
        std::string name;
        for (const Candidate& candidate : candidates) {
            const Operator& other = operators_[candidate.id];
            if (listed.size() < most_listed && std::ranges::count(listed, candidate.id) == 0) {
                name.append(listed.empty() ? "" : " | ").append(capture.text(other.name));
                listed.push_back(candidate.id);
            }
            if (other.type != joint.type) {
                joint.type = capture.intern("ambiguous");
                joint.kind = msprof::kind::compute;
            }
        }
        if (listed.size() > 1) {
            joint.name = capture.intern(name);
            joint.is_ambiguous = true;
            by_task_[first] = static_cast<OperatorId>(operators_.size());
            operators_.push_back(joint);
            candidates_[by_task_[first]] = std::move(candidates);
        }
    }
}

void Operators::read_graph_changes(const msprof::Capture& capture) {
    using mindspore::TrackMark;
    const auto runs = mindspore::slices(capture, mindspore::track_files);
    for (const auto& run : mindspore::realigned(capture, runs, mindspore::track_records)) {
        capture.read(run, mindspore::track_records, [&](const msprof::RecordBatch& records) {
            for (std::size_t i = 0; i < records.size(); ++i) {
                const auto mark = mindspore::decode_track_mark(records[i]);
                if (mark && mark->tag <= TrackMark::model_end) {
                    graph_changes_[static_cast<std::int64_t>(mark->model)].push_back(
                        {mark->tick, mark->tag == TrackMark::model_start});
                }
            }
        });
    }
    for (auto& entry : graph_changes_) {
        std::ranges::stable_sort(entry.second, {}, &GraphChange::tick);
    }
}

OperatorId Operators::settle(OperatorId ambiguous, std::uint64_t tick) const {
    if (graph_changes_.empty()) {
        return ambiguous;
    }
    OperatorId settled = ambiguous;
    for (const Candidate& candidate : candidates_.at(ambiguous)) {
        const auto changes = graph_changes_.find(candidate.graph.value_or(-1));
        if (changes == graph_changes_.end()) {
            continue;
        }
        const auto next = std::ranges::upper_bound(changes->second, tick, {}, &GraphChange::tick);
        if (next != changes->second.begin() && std::prev(next)->starts) {
            if (settled != ambiguous && settled != candidate.id) {
                return ambiguous;
            }
            settled = candidate.id;
        }
    }
    return settled;
}

TaskIdWidener::TaskIdWidener(const mindspore::Framework& framework) : framework_(&framework) {
    for (const Task& task : framework.tasks()) {
        Stream& stream = streams_[task.stream];
        stream.first_named = std::min(stream.first_named, task.id);
        stream.last_named = std::max(stream.last_named, task.id);
    }
    erase_if(streams_, [](const auto& entry) { return entry.second.last_named < id_range; });
    for (auto& entry : streams_) { // recording may begin after the ids have wrapped
        entry.second.latest = entry.second.first_named / id_range * id_range;
    }
}

std::uint32_t TaskIdWidener::widen(std::uint32_t stream_id, std::uint32_t task, bool is_start) {
    const auto found = streams_.find(stream_id);
    if (found == streams_.end() || task >= id_range) {
        return task;
    }
    Stream& stream = found->second;
    const std::uint32_t previous = stream.latest % id_range;
    std::uint32_t wide = stream.latest - previous + task;
    if (!is_start) { // of a task that started no later than the latest one
        return task > previous + id_range / 2 && wide >= id_range ? wide - id_range : wide;
    }
    // Graphs repeat their ids each step, so a short fall is a wrap only if it leads to a name.
    const auto is_named = [&](std::uint32_t id) {
        return framework_->find(stream_id, id) != nullptr;
    };
    if (task + id_range / 2 < previous ||
        (task < previous && !is_named(wide) && is_named(wide + id_range))) {
        wide += id_range;
    }
    if (wide > stream.last_named && task == stream.first_named % id_range) {
        wide = stream.first_named; // the graph starts over
    }
    return stream.latest = wide;
}

} // namespace hwts
