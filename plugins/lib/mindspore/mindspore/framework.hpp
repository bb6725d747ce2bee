// The Framework files of an Ascend capture, which say what operator each task belongs to.
#pragma once

#include <mindspore/files.hpp>
#include <mindspore/task_index.hpp>

namespace mindspore {

inline const Patterns binary_task_files{"Framework.task_desc_info.#*.slice_#"};
inline const Patterns text_task_files{"Framework.*vm*task_desc_info.#*.slice_#",
                                      "Framework.*task_desc_info.#*.slice_#"};
inline const Patterns graph_files{"Framework.*vm*graph_desc_info.#*.slice_#",
                                  "Framework.*graph_desc_info.#*.slice_#"};
inline const Patterns hash_files{"Framework.hash_dic.#*.slice_#"};
inline const Patterns stored_framework_files{"framework_raw_#.csv"};

// All that Framework reads.
inline const Patterns framework_files =
    text_task_files + graph_files + hash_files + stored_framework_files;

// With text Framework files, an id from here on is unique on the device and its stream is wrong.
inline constexpr std::uint32_t first_device_wide_task = 25'000;

struct Task {
    msprof::Text name = msprof::Text::null;
    msprof::Text type = msprof::Text::null;
    std::uint32_t stream = 0;
    std::uint32_t id = 0;
    std::optional<std::uint32_t> block_dim = std::nullopt;
    std::optional<std::uint32_t> graph = std::nullopt;
    bool on_cpu = false; // the device's AI CPU
};

enum class FrameworkForm : std::uint8_t { absent, text, binary, stored };

class Framework {
public:
    // From the raw files, or else from framework_raw_N.csv.
    explicit Framework(const msprof::Capture& capture);

    FrameworkForm form() const { return form_; }
    bool has_device_wide_ids() const { return has_device_wide_ids_; }
    // Whether two tasks have the same stream and id, as those of different graphs may.
    bool has_shared_ids() const { return has_shared_ids_; }

    // In file order.
    const std::vector<Task>& tasks() const { return tasks_; }

    // The first task with that stream and id, or null.
    const Task* find(std::uint32_t stream, std::uint32_t id) const;

    // The slices of the text form's graph file.
    const std::vector<SliceRun>& graph_slices() const { return graph_slices_; }

private:
    void read_binary(const msprof::Capture& capture, const std::vector<SliceRun>& runs);
    void read_text(const msprof::Capture& capture, const std::vector<SliceRun>& runs);
    void read_stored(const msprof::Capture& capture, const msprof::File& file);

    FrameworkForm form_ = FrameworkForm::absent;
    bool has_device_wide_ids_ = false;
    bool has_shared_ids_ = false;
    std::vector<Task> tasks_;
    std::vector<SliceRun> graph_slices_;
    TaskIndex index_;
};

// Operators' types as the Framework files give them, else as their names imply.
class OperatorTypes {
public:
    OperatorTypes(const msprof::Context& context, const Framework& framework);

    msprof::Text of(msprof::Text name) const;

private:
    msprof::Context context_;
    boost::unordered_flat_map<msprof::Text, msprof::Text> recorded_;
};

// A line of the graph file.
struct GraphLine {
    std::string_view name;
    std::string_view type;
    std::string_view tensors; // the remaining fields
};
std::optional<GraphLine> parse_graph_line(std::string_view line);

} // namespace mindspore
