// The operators that marks stand for.
#pragma once

#include "steps.hpp"

#include <mindspore/framework.hpp>
#include <mindspore/items.hpp>
#include <mindspore/lines.hpp>
#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

namespace steps {

class MarkNames {
public:
    explicit MarkNames(const msprof::Capture& capture) : capture_(capture), framework_(capture) {
        for (const mindspore::SliceRun& run : mindspore::slices(capture, point_files)) {
            capture.read(run, msprof::Lines{}, [&](const msprof::LineBatch& lines) {
                for (std::size_t i = 0; i < lines.size(); ++i) {
                    add_point(lines, i);
                }
            });
        }
        constexpr mindspore::MarkedRecords step_info_records{{64}, mindspore::record_magic};
        for (const mindspore::SliceRun& run : mindspore::slices(capture, step_info_files)) {
            capture.read(run, step_info_records, [&](const msprof::RecordBatch& records) {
                for (std::size_t i = 0; i < records.size(); ++i) {
                    if (mindspore::has_magic(capture, records, i)) {
                        by_tag_[msprof::load<std::uint8_t>(records[i], 36)] =
                            of_task(msprof::load<std::uint32_t>(records[i], 8),
                                    msprof::load<std::uint32_t>(records[i], 12));
                    }
                }
            });
        }
    }

    std::string_view of_tag(std::uint64_t tag) const {
        const auto found = by_tag_.find(tag);
        return found == by_tag_.end() ? "" : found->second;
    }

    std::string_view of_task(std::uint32_t stream, std::uint32_t id) const {
        const mindspore::Task* task = framework_.find(stream, id);
        return task == nullptr ? "" : capture_.text(task->name);
    }

    // The graph that sets up the input queue then runs first, and marks a step of its own.
    bool has_setup_step() const {
        return std::ranges::any_of(framework_.tasks(), [&](const mindspore::Task& task) {
            return capture_.text(task.name).starts_with("Default/InitDataSetQueue");
        });
    }

private:
    void add_point(const msprof::LineBatch& lines, std::size_t index) {
        std::string_view line = lines[index];
        const msprof::Int tag = msprof::parse_integer(msprof::take_first(line, ' '));
        if (tag >= 0 && !line.empty() && !lines.is_open(index)) {
            by_tag_[*tag] = capture_.text(capture_.intern(msprof::trim(line)));
        } else {
            mindspore::report_line(capture_, lines, index, "tag name");
        }
    }

    const msprof::Capture& capture_;
    mindspore::Framework framework_;
    boost::unordered_flat_map<std::uint64_t, std::string_view> by_tag_;
};

} // namespace steps
