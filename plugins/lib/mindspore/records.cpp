#include <mindspore/records.hpp>

namespace mindspore {
namespace {

constexpr std::size_t probed_records = 16;

} // namespace

std::size_t MarkedRecords::first_record(std::string_view head, std::size_t expected) const {
    head = head.substr(0, probed_records * size);
    if (expected + size <= head.size() && is_marked(&head[expected])) {
        return expected;
    }
    std::size_t best = expected;
    std::size_t most_marks = 0;
    for (std::size_t shift = 0; shift < std::min(size, head.size()); ++shift) {
        const std::size_t count = (head.size() - shift) / size;
        std::size_t marks = 0;
        for (std::size_t i = 0; i < count; ++i) {
            marks += is_marked(&head[shift + i * size]) ? 1 : 0;
        }
        if (2 * marks > count && marks > most_marks) {
            best = shift;
            most_marks = marks;
        }
    }
    return best;
}

msprof_status MarkedRecords::read(const msprof::Context& context, msprof_source source,
                                  msprof_sink sink) const {
    std::string head(probed_records * size, '\0');
    std::size_t filled = head.size();
    const msprof_status status = context.extension<msprof_records_reader>(MSPROF_RECORDS_READER)
                                     .peek(context.handle(), source, head.data(), &filled);
    if (filled == 0 || status == MSPROF_FAILED) {
        return status;
    }
    head.resize(filled);
    return context.extension<msprof_shifted_records_reader>(MSPROF_SHIFTED_RECORDS_READER)
        .read(context.handle(), source, size, first_record(head), sink);
}

std::vector<SliceRun> realigned(const msprof::Context& context, const std::vector<SliceRun>& runs,
                                const MarkedRecords& format) {
    const std::size_t size = format.size;
    std::vector<SliceRun> result;
    for (const SliceRun& run : runs) {
        result.emplace_back();
        std::size_t expected = 0; // where the next slice's first record begins
        for (const msprof::File& slice : run) {
            if (slice.path.ends_with(".gz")) { // its size says nothing, so the rest goes unchecked
                result.back().insert(result.back().end(), &slice, std::to_address(run.end()));
                break;
            }
            const bool is_plain = slice.size == 0 || (expected == 0 && slice.size % size == 0);
            const std::size_t first =
                is_plain
                    ? expected
                    : format.first_record(context.peek(slice, probed_records * size), expected);
            if (first != expected && !result.back().empty()) {
                result.emplace_back();
            }
            result.back().push_back(slice);
            expected = (first + size - slice.size % size) % size;
        }
    }
    return result;
}

} // namespace mindspore
