// What the name of a GPU kernel says about it.
#pragma once

#include <msprof/table.hpp>

namespace mindspore {

constexpr msprof::Text kind_of_kernel(std::string_view name) {
    return name.starts_with("nccl") ? msprof::kind::communication : msprof::kind::compute;
}

} // namespace mindspore
