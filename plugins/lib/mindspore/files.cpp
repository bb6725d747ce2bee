#include <mindspore/files.hpp>

#include <msprof/decimal.hpp>
#include <msprof/formats.hpp>
#include <msprof/text.hpp>

#include <map>

namespace mindspore {
namespace {

using msprof::File;

constexpr std::string_view decimal_digits = "0123456789";

bool match(std::string_view pattern, std::string_view name, std::string_view& number) {
    for (; !pattern.empty(); pattern.remove_prefix(1)) {
        if (pattern.front() == '*') {
            for (std::size_t skipped = 0; skipped <= name.size(); ++skipped) {
                if (match(pattern.substr(1), name.substr(skipped), number)) {
                    return true;
                }
            }
            return false;
        }
        if (pattern.front() == '#') {
            number = name.substr(0, name.find_first_not_of(decimal_digits));
            if (number.empty() || number.size() > 15) {
                return false;
            }
            name.remove_prefix(number.size());
        } else if (name.starts_with(pattern.front())) {
            name.remove_prefix(1);
        } else {
            return false;
        }
    }
    return name.empty();
}

// A file that cannot be read has no size either. Reading it reports that.
bool is_empty(const msprof::Capture& capture, const File& file) {
    return file.size == 0 && msprof::read_bytes(capture, file).value_or("").empty();
}

// Of two copies of a slice, one in the job folder and one in data/, the first counts.
bool is_preferred(const File& one, const File& other) {
    return std::pair(one.size == 0, one.folder.size()) <
           std::pair(other.size == 0, other.folder.size());
}

// The ".done" files that have any text, by the path of their slice.
using DoneFiles = std::map<std::string_view, const File*>;

DoneFiles done_files(const msprof::Capture& capture) {
    DoneFiles found;
    for (const File& file : capture.files()) {
        if (file.size > 0 && file.path.ends_with(".done")) {
            found[file.path.substr(0, file.path.rfind('.'))] = &file;
        }
    }
    return found;
}

msprof::Int announced_size(const msprof::Capture& capture, const File& done) {
    const std::string text = capture.peek(done, 64);
    std::string_view rest = text;
    std::string_view line = msprof::trim(msprof::take_first(rest, '\n'));
    return msprof::take_first(line, ':') == "filesize" ? msprof::parse_integer(line) : std::nullopt;
}

bool is_short(const msprof::Capture& capture, const File& slice, const DoneFiles& done) {
    const auto mark = done.find(slice.path);
    return mark != done.end() &&
           announced_size(capture, *mark->second) > static_cast<std::int64_t>(slice.size);
}

std::map<std::int64_t, File> numbered(const msprof::Capture& capture, std::string_view pattern) {
    std::map<std::int64_t, File> found;
    for (const File& file : capture.files()) {
        if (const auto number = number_in(pattern, file.name)) {
            File& kept = found.try_emplace(*number, file).first->second;
            kept = is_preferred(file, kept) ? file : kept;
        }
    }
    return found;
}

// Before the first slice and after the last, only a ".done" file shows that one is missing. Returns
// how many such there are before the first.
std::int64_t report_missing_ends(const msprof::Capture& capture, const Patterns& patterns,
                                 const std::map<std::int64_t, File>& found) {
    std::map<std::int64_t, File> marks;
    for (const std::string_view pattern : patterns) {
        marks.merge(numbered(capture, std::string(pattern) + ".done"));
    }
    std::int64_t leading = 0;
    for (const auto& [number, mark] : marks) {
        const bool is_before = found.empty() || number < found.begin()->first;
        if ((is_before || number > found.rbegin()->first) && announced_size(capture, mark) != 0) {
            capture.error(mark, "the slice that this file marks as done is missing");
            leading += is_before ? 1 : 0;
        }
    }
    return leading;
}

} // namespace

bool matches(std::string_view pattern, std::string_view name) {
    std::string_view number;
    return match(pattern, name, number);
}

msprof::Int number_in(std::string_view pattern, std::string_view name) {
    std::string_view number;
    return match(pattern, name, number) ? msprof::parse_integer(number) : std::nullopt;
}

std::optional<File> pick(const msprof::Capture& capture, const Patterns& patterns) {
    for (const std::string_view pattern : patterns) {
        for (const File& file : capture.files()) {
            if (matches(pattern, file.name)) {
                return file;
            }
        }
    }
    return std::nullopt;
}

std::optional<File> pick_filled(const msprof::Capture& capture, const Patterns& patterns) {
    for (const std::string_view pattern : patterns) {
        for (const File& file : capture.files()) {
            if (file.size > 0 && matches(pattern, file.name)) {
                return file;
            }
        }
    }
    return std::nullopt;
}

bool has_bytes(const msprof::Capture& capture, const std::vector<SliceRun>& runs) {
    return !std::ranges::all_of(runs, [&](const SliceRun& run) {
        return std::ranges::all_of(run, [&](const File& file) { return is_empty(capture, file); });
    });
}

std::string export_name(const msprof::Capture& capture, std::string_view pattern) {
    const std::int64_t id = capture.rank().value_or(capture.device().value_or(0));
    return std::string(pattern).replace(pattern.find('#'), 1, std::to_string(id));
}

bool export_copy(const msprof::Capture& capture, std::string_view pattern) {
    const auto file = pick_filled(capture, {pattern});
    if (file) {
        const std::string name = export_name(capture, pattern);
        capture.read(*file, msprof::Records{1},
                     [&](const msprof::RecordBatch& batch) { capture.write(name, batch.bytes()); });
    }
    return file.has_value();
}

std::vector<SliceRun> slices(const msprof::Capture& capture, const Patterns& patterns) {
    std::map<std::int64_t, File> found;
    for (const std::string_view pattern : patterns) {
        if (std::ranges::any_of(found, [](const auto& slice) { return slice.second.size > 0; })) {
            break;
        }
        auto others = numbered(capture, pattern);
        if (!others.empty()) {
            found = std::move(others);
        }
    }
    std::vector<SliceRun> runs;
    std::int64_t expected = 0;
    bool follows_on = false;
    const DoneFiles done = done_files(capture);
    const std::int64_t reported = report_missing_ends(capture, patterns, found);
    // The profiler can age out its oldest slices, and their ".done" files with them.
    if (!found.empty() && found.begin()->first > reported) {
        const auto& [number, file] = *found.begin();
        capture.warn(file, "the slices before this one are absent", number - reported);
    }
    for (const auto& [number, file] : found) {
        if (number != expected && !runs.empty()) {
            capture.error(file, "a slice before this one is missing", number - expected);
        }
        if (number != expected || !follows_on) {
            runs.emplace_back();
        }
        runs.back().push_back(file);
        expected = number + 1;
        follows_on = !is_short(capture, file, done);
        if (!follows_on) {
            capture.error({file.path.data(), static_cast<std::int64_t>(file.size), MSPROF_AT_BYTE},
                          "the slice is shorter than its .done file says");
        }
    }
    return runs;
}

} // namespace mindspore
