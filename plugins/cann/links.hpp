// What `cann-host` found out about the tasks of a per-task table.
#pragma once

#include "nearest.hpp"

#include <cann/tasks.hpp>

namespace cann {

// The rows of `task_links`, found by name and time.
class Links {
public:
    explicit Links(const Batch& batch)
        : names_(batch.texts("name")), correlations_(batch.ints("correlation")),
          payloads_(batch.ints("payload_bytes")), group_sizes_(batch.ints("group_size")) {
        const auto starts = batch.ints("start_ns");
        for (std::size_t row = 0; row < batch.size(); ++row) {
            if (starts[row] && is_sound_interval(*starts[row], 0)) {
                by_start_.push_back({*starts[row], row});
            }
        }
        std::ranges::stable_sort(by_start_, {}, &Link::start_ns);
    }

    [[gnu::always_inline]] void complete(Task& task) const {
        if (const Link* link = by_start_.empty() ? nullptr : find(task.name, task.start_ns)) {
            task.connection = correlations_[link->row];
            task.payload_bytes = payloads_[link->row];
            task.group_size = group_sizes_[link->row];
        }
    }

private:
    struct Link {
        std::int64_t start_ns;
        std::size_t row;
    };

    const Link* find(Text name, std::int64_t start_ns) const {
        return nearest(by_start_, start_ns,
                       [&](const Link& link) { return names_[link.row] == name; });
    }

    Column<Text> names_;
    Column<std::int64_t> correlations_;
    Column<std::int64_t> payloads_;
    Column<std::int64_t> group_sizes_;
    std::vector<Link> by_start_;
};

} // namespace cann
