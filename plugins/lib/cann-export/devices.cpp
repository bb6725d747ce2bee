#include <cann/devices.hpp>

#include <cann/database.hpp>

#include <msprof/text.hpp>

#include <cstdio>

namespace cann {
namespace {

using Devices = std::set<std::int64_t>;

constexpr std::size_t window = 4096;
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

// Adds one column's values in the lines that begin in `text`. False if quotes hide where it is.
bool sample_lines(std::string_view text, std::size_t column, Devices& devices) {
    take_first(text, '\n');
    while (!text.empty()) {
        std::string_view line = take_first(text, '\n');
        for (std::size_t skipped = 0; skipped < column; ++skipped) {
            if (take_first(line, ',').starts_with('"')) {
                return false;
            }
        }
        const Int device = parse_digits(trim(take_first(line, ',')));
        if (device && !line.empty()) { // else the cell may have been cut
            devices.insert(*device);
        }
    }
    return true;
}

// The device of a table as the vendor writes it, if lines from end to end agree on one. This spares
// a pass over the whole file; the reader of the tasks reports any row that proves it wrong.
Int sample_device(const File& file, std::string_view head) {
    const std::string_view header = head.substr(0, head.find('\n'));
    const std::size_t at = header.find("Device_id,");
    if (at == std::string_view::npos || file.path.ends_with(".gz")) {
        return std::nullopt;
    }
    const auto column = static_cast<std::size_t>(std::ranges::count(header.substr(0, at), ','));
    const std::uint64_t gaps = file.size <= 16 * window ? 0 : 8;
    std::string bytes(gaps == 0 ? file.size : window, '\0');
    const auto close = [](std::FILE* open) { (void)std::fclose(open); };
    const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.path.data(), "rb"),
                                                             close);
    Devices devices;
    for (std::uint64_t index = 0; index <= gaps; ++index) {
        const auto offset = static_cast<long>(index == 0 ? 0 : (file.size - window) * index / gaps);
        if (!stream || std::fseek(stream.get(), offset, SEEK_SET) != 0 ||
            std::fread(bytes.data(), bytes.size(), 1, stream.get()) != 1 ||
            !sample_lines(bytes, column, devices)) {
            return std::nullopt;
        }
    }
    return devices.size() == 1 ? Int(*devices.begin()) : std::nullopt;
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

void add_from_table(const Context& context, const File& file, bool expects_several,
                    Devices& devices) {
    const std::string head = context.peek(file, window);
    if (lower_case(head).find("device") == std::string::npos) {
        return;
    }
    if (const Int device = expects_several ? std::nullopt : sample_device(file, head)) {
        devices.insert(*device);
        return;
    }
    // The second column is there to tell the header from a title.
    const Csv format{csv::integer("Device_id").optional(),
                     csv::string("Name|Op Name|kernel_name|OP Type|Computing").nullable().ragged()};
    context.read(file, format, collect_into(devices));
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
    const auto labelled = numbers_after(context.peek(file, 64 * window), "\"NPU ");
    devices.insert(labelled.begin(), labelled.end());
    if (devices.empty()) {
        devices = in_folders;
    }
}

} // namespace

Devices find_devices(const Context& context, const std::vector<ExportFile>& files,
                     const Devices& in_folders) {
    Kind best = Kind::device_info;
    for (const ExportFile& file : files) {
        best = std::min(best, file.name.kind);
    }
    Devices devices;
    for (const auto& [file, name] : files) {
        if (name.kind != best) {
            continue;
        }
        if (best == Kind::database) {
            add_from_database(context, file, devices);
        } else if (best == Kind::timeline) {
            add_from_timeline(context, file, in_folders, devices);
        } else if (best == Kind::tasks || best == Kind::task_times || best == Kind::op_statistic ||
                   best == Kind::step_summary) {
            add_from_table(context, file, in_folders.size() > 1, devices);
        }
        if (devices.empty() && best != Kind::database && name.first_number()) {
            devices.insert(*name.first_number());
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
                const auto ranks = numbers_after(context.peek(file, 16 * window), "\"rank_id\"");
                if (!ranks.empty()) {
                    return ranks.front();
                }
            }
        }
    }
    return std::nullopt;
}

} // namespace cann
