// Tensors from tensor_data_info, in the binary Framework files.
#include "codes.hpp"
#include "tensors.hpp"

#include <mindspore/items.hpp>

namespace shapes {
namespace {

using namespace msprof;
using mindspore::Framework;
using mindspore::SliceRun;

Tensor decode_tensor(const Context& context, const char* fields) {
    const auto code = [&](std::size_t offset) { // one version adds 200
        const std::int64_t value = load<std::uint32_t>(fields, offset);
        return value >= 200 ? value - 200 : value;
    };
    const auto dimensions = load<std::array<std::int32_t, 8>>(fields, 12);
    std::size_t rank = dimensions.size();
    for (; rank > 0 && dimensions[rank - 1] == 0; --rank) {
    }
    std::string shape;
    for (const std::int32_t dimension : std::span(dimensions).first(rank)) {
        shape += std::to_string(dimension) + ',';
    }
    return {load<std::uint32_t>(fields, 0) == 1, intern_shape(context, shape),
            context.intern(name_of(binary_formats, code(4))),
            context.intern(name_of(data_types, code(8) - usual_base))};
}

} // namespace

Operators read_binary_tensors(const Capture& capture, const Framework& framework) {
    using Key = std::pair<std::uint64_t, std::uint32_t>; // the task and its graph
    boost::unordered_flat_map<Key, std::size_t> places;
    Operators operators;
    for (const mindspore::Task& task : framework.tasks()) {
        places.try_emplace(Key(mindspore::task_key(task.stream, task.id), *task.graph),
                           operators.size());
        operators.push_back(from_task(task));
    }
    using Found = std::pair<std::size_t, Tensor>;
    const auto parse = [&](const RecordBatch& records, std::size_t i, std::vector<Found>& found) {
        if (!mindspore::has_magic(capture, records, i)) {
            return;
        }
        const char* record = records[i];
        const auto stream = load<std::uint32_t>(record, 16);
        const auto id = load<std::uint32_t>(record, 20);
        const std::size_t count = load<std::uint8_t>(record, 24);
        const mindspore::Task* task = framework.find(stream, id);
        if (count > 5) {
            capture.error(records.place(i), "the record claims more tensors than it has room for");
        } else if (task == nullptr) {
            capture.note(records.place(i), "tensors belong to a task that has no name");
        } else {
            const auto exact =
                places.find(Key(mindspore::task_key(stream, id), load<std::uint32_t>(record, 4)));
            const std::size_t place =
                exact != places.end() ? exact->second : task - framework.tasks().data();
            for (std::size_t tensor = 0; tensor < count; ++tensor) {
                found.emplace_back(place, decode_tensor(capture, record + 28 + 44 * tensor));
            }
        }
    };
    constexpr mindspore::MarkedRecords format{{256}, mindspore::record_magic};
    for (const SliceRun& run :
         mindspore::realigned(capture, mindspore::slices(capture, tensor_files), format)) {
        mindspore::read_items<Found>(capture, run, format, parse, [&](const auto& found) {
            for (const auto& [place, tensor] : found) {
                operators[place].tensors.push_back(tensor);
            }
        });
    }
    return operators;
}

} // namespace shapes
