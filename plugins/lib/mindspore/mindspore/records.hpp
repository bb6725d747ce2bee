// Binary records that each hold a constant, by which they are found again after a loss.
#pragma once

#include <mindspore/files.hpp>
#include <msprof/formats.hpp>

namespace mindspore {

// Their source may begin within a record, as a slice after a gap does.
struct MarkedRecords : msprof::Records {
    std::string_view mark = "";
    std::size_t mark_offset = 0;

    bool is_marked(const char* record) const {
        return std::memcmp(record + mark_offset, mark.data(), mark.size()) == 0;
    }

    // Where the first record of `head` begins: at `expected`, unless most marks say otherwise.
    std::size_t first_record(std::string_view head, std::size_t expected = 0) const;

    msprof_status read(const msprof::Context& context, msprof_source source,
                       msprof_sink sink) const;
};

// A slice that lacks part of a record would shift all later ones, so a new run begins wherever the
// marks show that.
std::vector<SliceRun> realigned(const msprof::Context& context, const std::vector<SliceRun>& runs,
                                const MarkedRecords& format);

// The first two bytes of a binary Framework or AI CPU record.
inline constexpr std::string_view record_magic = "\x5A\x5A";

// Reports the record if it lacks them.
inline bool has_magic(const msprof::Context& context, const msprof::RecordBatch& records,
                      std::size_t index) {
    if (std::string_view(records[index], record_magic.size()) != record_magic) {
        context.error(records.place(index), "the record lacks its magic number");
        return false;
    }
    return true;
}

} // namespace mindspore
