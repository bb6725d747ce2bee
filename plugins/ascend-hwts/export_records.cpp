#include "export.hpp"

#include <mindspore/output.hpp>
#include <mindspore/task_files.hpp>

namespace hwts {
namespace {

using mindspore::Output;
using msprof::Capture;

// All of one size, which is quicker to copy.
constexpr std::size_t label_width = 15;
constexpr auto padded_labels = [] {
    std::array<std::array<char, label_width>, type_labels.size()> padded{};
    for (std::size_t type = 0; type < padded.size(); ++type) {
        padded[type].fill(' ');
        std::ranges::copy(type_labels[type], padded[type].begin());
    }
    return padded;
}();

class RecordLines final : public Sink<Record> {
public:
    RecordLines(const Capture& capture, const std::string& file, bool has_device_wide_ids)
        : capture_(capture), file_(file), has_device_wide_ids_(has_device_wide_ids) {}

    void prepare(std::span<const Record> records) override {
        output_.clear();
        for (const Record& record : records) {
            if (record.is_valid()) {
                add(record);
            }
        }
    }

    void commit() override { capture_.write(file_, output_.text()); }

private:
    void add(const Record& record) {
        output_.add(std::string_view(padded_labels[record.type].data(), label_width))
            .padded<4>(record.sequence)
            .padded<8>(record.core)
            .padded<9>(record.block);
        const bool is_bare =
            record.is_task_bare ||
            (has_device_wide_ids_ && record.task >= mindspore::first_device_wide_task);
        is_bare ? output_.padded<8>(record.task)
                : output_.padded<8>(record.stream, '_', record.task);
        const bool has_value = record.type != Record::counter || !record.overflowed;
        has_value ? output_.padded<15>(record.tick) : output_.padded<15>("None");
        output_.add(record.stream, '\n');
    }

    const Capture& capture_;
    const std::string& file_;
    bool has_device_wide_ids_;
    Output output_;
};

} // namespace

void export_records(const Capture& capture, const TaskLog& log, const Operators& operators) {
    const mindspore::Framework& framework = operators.framework();
    const bool has_device_wide_ids =
        !log.is_text() && (framework.form() == mindspore::FrameworkForm::absent
                               ? log.first_file().name.starts_with("hwts.log.")
                               : framework.has_device_wide_ids());
    const std::string file = mindspore::export_name(capture, mindspore::task_log_text_file);
    capture.write(file,
                  "====================45 HWTS data====================\n"
                  "Type           cnt  Core_ID  Block_ID  Task_ID  Cycle_counter   Stream_ID\n");
    log.read_records(
        [&] { return std::make_shared<RecordLines>(capture, file, has_device_wide_ids); });
    capture.write(file, "\n");
}

} // namespace hwts
