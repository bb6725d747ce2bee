#include <cann/devices.hpp>

#include <cann/export.hpp>

namespace cann {
namespace {

using Devices = std::set<std::int64_t>;

constexpr std::size_t most_devices = 1024;

// The number after each occurrence of `label`, past any quotes, colons and blanks.
std::vector<std::int64_t> numbers_after(std::string_view text, std::string_view label) {
    std::vector<std::int64_t> numbers;
    for (std::size_t at = text.find(label); at != std::string_view::npos; at = text.find(label)) {
        text.remove_prefix(
            std::min(text.find_first_not_of("\": ", at + label.size()), text.size()));
        if (const Int number = parse_digits(text.substr(0, text.find_first_not_of("0123456789")))) {
            numbers.push_back(*number);
        }
    }
    return numbers;
}

// Takes the devices from the first column of a table.
auto collect_into(Devices& devices) {
    return [&devices](const CsvBatch& rows) {
        const auto column = rows.ints(0);
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const Int device = column[row];
            if (device && *device >= 0 && devices.size() < most_devices) {
                devices.insert(*device);
            }
        }
    };
}

// A sample that shows one device spares a pass over the whole file; the reader of the tasks reports
// any row that proves it wrong.
void add_from_table(const Context& context, const File& file, bool expects_several,
                    Devices& devices) {
    if (!Head(context, file).has("deviceid")) {
        return;
    }
    // The second column is there to tell the header from a title.
    const Csv format{csv::integer("Device_id").optional(),
                     csv::string("Name|Op Name|kernel_name|OP Type|Computing").nullable()};
    Devices sampled;
    if (!expects_several && !file.path.ends_with(".gz")) {
        context.read(file, Sampled(format), collect_into(sampled));
    }
    if (sampled.size() == 1) {
        devices.merge(sampled);
    } else {
        context.read(file, format, collect_into(devices));
    }
}

void add_from_database(const Context& context, const File& file, Devices& devices) {
    Database database(context, file);
    database.read("NPU_INFO", Csv{csv::integer("id").optional()}, collect_into(devices));
    if (devices.size() != 1) {
        devices.clear();
        database.read("TASK", Csv{csv::integer("deviceId").optional()}, collect_into(devices));
    }
}

// Newer timelines label their lanes "NPU <device>"; msprof writes the labels first.
void add_from_timeline(const Context& context, const File& file, const Devices& in_folders,
                       Devices& devices) {
    if (!devices.empty()) { // every slice repeats them
        return;
    }
    const auto labelled = numbers_after(context.peek(file, 256 << 10), "\"NPU ");
    devices.insert(labelled.begin(), labelled.end());
    if (devices.empty()) {
        devices = in_folders;
    }
}

void add_from_file(const Context& context, const ExportFile& entry, const Devices& in_folders,
                   Devices& devices) {
    const auto& [file, name] = entry;
    if (name.kind == Kind::database) {
        add_from_database(context, file, devices);
        return;
    }
    if (name.kind == Kind::timeline) {
        add_from_timeline(context, file, in_folders, devices);
    } else if (name.kind == Kind::tasks || name.kind == Kind::task_times ||
               name.kind == Kind::op_statistic || name.kind == Kind::step_summary) {
        add_from_table(context, file, in_folders.size() > 1, devices);
    }
    if (devices.empty() && name.first_number()) {
        devices.insert(*name.first_number());
    }
}

} // namespace

Devices find_devices(const Context& context, const std::vector<ExportFile>& files,
                     const Devices& in_folders) {
    Kind best = Kind::device_info;
    for (const ExportFile& file : files) {
        best = std::min(best, file.name.kind);
    }
    std::vector<ExportFile> telling;
    std::ranges::copy_if(files, std::back_inserter(telling),
                         [&](const ExportFile& file) { return file.name.kind == best; });
    Devices devices;
    // Many slices are sampled, as one large file is.
    const std::size_t stride = 1 + telling.size() / 32;
    std::vector<ExportFile> passed_over;
    for (std::size_t i = 0; i < telling.size(); ++i) {
        if (!telling[i].name.slice || i % stride == 0 || i + 1 == telling.size()) {
            add_from_file(context, telling[i], in_folders, devices);
        } else {
            passed_over.push_back(telling[i]);
        }
    }
    if (devices.size() > 1 || in_folders.size() > 1) {
        for (const ExportFile& file : passed_over) {
            add_from_file(context, file, in_folders, devices);
        }
    }
    return devices.empty() && in_folders.size() == 1 ? in_folders : devices;
}

Int find_rank(const Context& context, const std::vector<ExportFile>& files) {
    for (const Kind kind : {Kind::profiler_info, Kind::database, Kind::device_info}) {
        for (const auto& [file, name] : files) {
            if (name.kind != kind) {
                continue;
            }
            if (kind != Kind::device_info && name.table != "msprof" && name.first_number()) {
                return name.first_number();
            }
            if (kind != Kind::database) {
                const auto ranks = numbers_after(context.peek(file, 64 << 10), "\"rank_id\"");
                if (!ranks.empty()) {
                    return ranks.front();
                }
            }
        }
    }
    return std::nullopt;
}

} // namespace cann
