// How the files that MindSpore leaves behind divide into captures. The answer depends only on the
// input, so every plugin that claims through a Layout joins the same captures:
//
//   static void discover(msprof::Discovery& found) {
//       mindspore::claim(found, {"gpu_op_type_info_#.csv"});
//   }
#pragma once

#include <mindspore/files.hpp>

namespace mindspore {

struct CaptureFiles {
    msprof::Claim claim;
    std::vector<const msprof::File*> files;
    // A file of the vendor's per-task export, if there is one. The `cann` plugin then reads the
    // capture's tasks and steps.
    const msprof::File* vendor_export = nullptr;

    bool has(const Patterns& patterns) const;
};

// Every capture, with all files whose names the tables in layout.cpp list.
std::vector<CaptureFiles> find_captures(const msprof::Discovery& found);

struct ClaimOptions {
    // Claimed too, but only in captures that have one of the main files.
    Patterns with = {};
    // Also claims what Clock reads.
    bool clock = false;
    // Passes over captures that have a vendor export, for work that it holds as well.
    bool unless_exported = false;
};

// Claims the files that match, each for its capture.
void claim(const msprof::Discovery& found, const Patterns& patterns,
           const ClaimOptions& options = {});

} // namespace mindspore
