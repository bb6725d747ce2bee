// Operators with their inputs and outputs.
#pragma once

#include <mindspore/framework.hpp>

namespace shapes {

inline const mindspore::Patterns tensor_files{"Framework.tensor_data_info.#*.slice_#"};

struct Tensor {
    bool is_output = false;
    msprof::Text shape = msprof::Text::null;
    msprof::Text format = msprof::Text::null;
    msprof::Text data_type = msprof::Text::null;
};

struct Operator {
    msprof::Text name = msprof::Text::null;
    msprof::Text type = msprof::Text::null;
    msprof::Int graph = std::nullopt;
    msprof::Int stream = std::nullopt;
    msprof::Int task = std::nullopt;
    msprof::Int block_dim = std::nullopt;
    msprof::Int count = std::nullopt; // executions with these shapes
    std::vector<Tensor> tensors = {};
};

using Operators = std::vector<Operator>;

inline Operator from_task(const mindspore::Task& task) {
    return {task.name, task.type, task.graph, task.stream, task.id, task.block_dim};
}

// "32,3", and "()" for a scalar, since empty text is unknown.
inline msprof::Text intern_shape(const msprof::Context& context, std::string_view dimensions) {
    std::string shape(dimensions);
    std::erase_if(shape,
                  [](char c) { return std::string_view(" \"()[]").find(c) != std::string::npos; });
    if (shape.ends_with(',')) {
        shape.pop_back();
    }
    return context.intern(shape.empty() ? "()" : shape);
}

// One for each task, and for each operator without one.
Operators read_text_tensors(const msprof::Capture& capture, const mindspore::Framework& framework);
Operators read_binary_tensors(const msprof::Capture& capture,
                              const mindspore::Framework& framework);
Operators read_stored_tensors(const msprof::Capture& capture, const msprof::File& file);

} // namespace shapes
