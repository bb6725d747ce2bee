// From a task's stream and id to its operator.
#pragma once

#include <mindspore/framework.hpp>

namespace hwts {

struct Operator {
    msprof::Text name = msprof::Text::null;
    msprof::Text type = msprof::Text::null;
    msprof::Text kind = msprof::kind::other;
    msprof::Text core = msprof::Text::null;
    bool is_ambiguous = false; // it stands for several, which share a task id
};

// A place in Operators.
using OperatorId = std::uint32_t;
inline constexpr OperatorId unnamed = 0;

// The operator that spans of this name and type belong to.
Operator describe(const msprof::Context& context, msprof::Text name, msprof::Text type);

// Safe to share between threads.
class Operators {
public:
    explicit Operators(const msprof::Capture& capture);

    const mindspore::Framework& framework() const { return framework_; }
    std::size_t size() const { return operators_.size(); }
    const Operator& operator[](OperatorId id) const { return operators_[id]; }

    OperatorId find(std::uint32_t stream, std::uint32_t task) const {
        const mindspore::Task* found = framework_.find(stream, task);
        return found == nullptr ? unnamed : by_task_[found - framework_.tasks().data()];
    }

    // MindSpore's timeline begins with the first such operator.
    bool sets_minimum_tick(OperatorId id) const {
        return id != unnamed && !context_.text(operators_[id].name).starts_with("assign");
    }

    // Of those an ambiguous operator stands for, the one whose graph was running at `tick`. The
    // ambiguous one itself if that does not settle it.
    OperatorId settle(OperatorId ambiguous, std::uint64_t tick) const;

private:
    struct Candidate {
        OperatorId id;
        msprof::Int graph;
    };
    struct GraphChange {
        std::uint64_t tick;
        bool starts;
    };

    void join_shared_ids(const msprof::Capture& capture);
    void read_graph_changes(const msprof::Capture& capture);

    msprof::Context context_;
    mindspore::Framework framework_;
    std::vector<Operator> operators_{Operator()};
    std::vector<OperatorId> by_task_;
    boost::unordered_flat_map<OperatorId, std::vector<Candidate>> candidates_;
    boost::unordered_flat_map<std::int64_t, std::vector<GraphChange>> graph_changes_;
};

// The log keeps 16 bits of a task id, and binary Framework files all 32. This restores the rest on
// the streams that need it, given their records in order.
class TaskIdWidener {
public:
    explicit TaskIdWidener(const mindspore::Framework& framework);

    bool is_needed() const { return !streams_.empty(); }
    std::uint32_t widen(std::uint32_t stream, std::uint32_t task, bool is_start);

private:
    struct Stream {
        std::uint32_t first_named = UINT32_MAX;
        std::uint32_t last_named = 0;
        std::uint32_t latest = 0; // the latest start
    };

    const mindspore::Framework* framework_;
    boost::unordered_flat_map<std::uint32_t, Stream> streams_;
};

} // namespace hwts
