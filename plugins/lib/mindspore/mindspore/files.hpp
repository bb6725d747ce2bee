// Picking files by name from those a plugin claimed.
#pragma once

#include <msprof/phases.hpp>

#include <span>

namespace mindspore {

// File names in order of preference. '#' stands for a decimal number and '*' for any text.
using Patterns = std::vector<std::string_view>;

bool matches(std::string_view pattern, std::string_view name);

// The number that the last '#' of the pattern stands for. Unknown if the name does not match.
msprof::Int number_in(std::string_view pattern, std::string_view name);

// The capture's file that matches the earliest pattern, if any does.
std::optional<msprof::File> pick(const msprof::Capture& capture, const Patterns& patterns);

// Slices with consecutive numbers, to be read as one source.
using SliceRun = std::vector<msprof::File>;

// One logical file, under the earliest pattern that has data; each pattern ends in "slice_#".
// There are several runs only where slices are missing. That is reported, as is a slice shorter
// than its ".done" file says, so call this once per logical file.
std::vector<SliceRun> slices(const msprof::Capture& capture, const Patterns& patterns);

} // namespace mindspore
