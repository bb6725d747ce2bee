// Picking files by name from those a plugin claimed.
#pragma once

#include <msprof/phases.hpp>

#include <span>

namespace mindspore {

// File names in order of preference. '#' stands for a decimal number and '*' for any text.
struct Patterns : std::vector<std::string_view> {
    using vector::vector;

    friend Patterns operator+(Patterns first, const Patterns& second) {
        first.insert(first.end(), second.begin(), second.end());
        return first;
    }
};

bool matches(std::string_view pattern, std::string_view name);

// The number that the last '#' of the pattern stands for. Unknown if the name does not match.
msprof::Int number_in(std::string_view pattern, std::string_view name);

// The capture's file that matches the earliest pattern, if any does.
std::optional<msprof::File> pick(const msprof::Capture& capture, const Patterns& patterns);

// As pick, but passing over empty files.
std::optional<msprof::File> pick_filled(const msprof::Capture& capture, const Patterns& patterns);

// Slices with nothing missing between them, to be read as one source.
using SliceRun = std::vector<msprof::File>;

// One logical file, under the earliest pattern that has data; each pattern ends in "slice_#".
// There are several runs only where a slice is missing, or shorter than its ".done" file says. That
// is reported, so call this once per logical file.
std::vector<SliceRun> slices(const msprof::Capture& capture, const Patterns& patterns);

// If they have none, this reports those that cannot be read.
bool has_bytes(const msprof::Capture& capture, const std::vector<SliceRun>& runs);

// The name of an exported file, with the capture's rank (else its device) in place of the '#'.
std::string export_name(const msprof::Capture& capture, std::string_view pattern);

// Exports a claimed file as it is. Returns false if the capture has none, or an empty one.
bool export_copy(const msprof::Capture& capture, std::string_view pattern);

} // namespace mindspore
