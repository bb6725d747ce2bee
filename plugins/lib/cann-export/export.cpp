#include <cann/export.hpp>

namespace cann {

Export::Export(Capture& capture)
    : capture_(capture), device_(capture.device()), is_shared_(!capture.id().empty()) {
    const bool is_device_folder = device_of_folder(capture.location()).has_value();
    for (const File& file : capture.files()) {
        is_shared_ |= is_device_folder && !file.folder.starts_with(capture.location());
        // Only per-task tables are claimed under other names than the vendor's.
        const FileName name = parse_file_name(file.name).value_or(FileName{.kind = Kind::tasks});
        if (name.slice) {
            const FileName* before = files_.empty() ? nullptr : &files_.back().name;
            const bool continues = before != nullptr && before->slice &&
                                   before->kind == name.kind && before->table == name.table &&
                                   before->numbers == name.numbers;
            const std::int64_t missing = continues ? *name.slice - *before->slice - 1 : *name.slice;
            if (missing > 0) {
                capture.error(file, "a slice before this one is missing",
                              std::min<std::int64_t>(missing, 1 << 20));
            }
        }
        files_.push_back({file, name});
    }
}

std::vector<File> Export::files(Kind kind) const {
    std::vector<File> found;
    for (const ExportFile& file : files_) {
        if (file.name.kind == kind) {
            found.push_back(file.file);
        }
    }
    return found;
}

Database* Export::database(Kind kind) {
    std::optional<Database>& opened = kind == Kind::analysis ? analysis_ : database_;
    if (!opened && has(kind)) {
        const std::vector<File> found = files(kind);
        opened.emplace(capture_, found.front());
        for (const File& other : std::span(found).subspan(1)) {
            capture_.warn(other, "passed over, since the capture has another such database");
        }
    }
    return opened ? &*opened : nullptr;
}

} // namespace cann
