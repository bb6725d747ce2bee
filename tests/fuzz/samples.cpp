#include "samples.hpp"

#include "report/output_folder.hpp"

#include <msprof/text.hpp>

#include <climits>
#include <filesystem>

namespace fuzz {
namespace {

namespace fs = std::filesystem;

host::File overwrite(const std::string& path) {
    fs::remove(path);
    return host::File::create(path, path);
}

} // namespace

Samples::Samples(Naming naming) {
    const std::set<fs::path> paths(fs::recursive_directory_iterator("samples"), {});
    for (const fs::path& path : paths) {
        const fs::path sample = "samples" / *std::next(path.begin());
        if (fs::is_regular_file(path)) {
            add(sample, path);
        }
        if (naming == Naming::fuzzed && path != sample) {
            places_.push_back({sample, path, path.filename(), true});
        }
    }
    for (std::size_t number = 0; number < places_.size(); ++number) {
        const Place& place = places_[number];
        for (const int is_thorough : {0, 1}) {
            const std::string control{static_cast<char>(number), static_cast<char>(number >> 8),
                                      static_cast<char>(is_thorough)};
            overwrite("seeds/" + std::to_string(2 * number + is_thorough))
                .append(control +
                        (place.frames.empty() ? place.original : place.frames[place.frame].text));
        }
    }
}

void Samples::add(const std::string& sample, const std::string& path) {
    Place place{sample, path, host::File::open(path).read_all()};
    places_.push_back(place);
    if (path.ends_with(host::part_suffix)) {
        const auto partial = host::Partial::scan(std::make_shared<const host::Region>(path));
        for (const host::Frame& frame : partial.frames) {
            place.frames.push_back(
                {frame.kind, frame.plugin + '\n' + frame.name + '\n' + frame.payload()});
        }
    }
    for (; place.frame < place.frames.size(); ++place.frame) {
        places_.push_back(place);
    }
}

void Samples::replace(const Place& place, std::string_view bytes) {
    const host::File file = overwrite(place.path);
    if (place.frames.empty()) {
        file.append(bytes);
        return;
    }
    host::PartialWriter out(file);
    for (std::size_t frame = 0; frame < place.frames.size(); ++frame) {
        std::string_view rest = frame == place.frame ? bytes : place.frames[frame].text;
        const std::string_view plugin = msprof::take_first(rest, '\n');
        const std::string_view name = msprof::take_first(rest, '\n');
        out.write(place.frames[frame].kind, plugin, name, rest);
    }
    out.finish();
}

void Samples::with_name(const Place& place, std::string name, const Use& use) {
    std::erase_if(name, [](char byte) { return byte == '/' || byte == '\0'; });
    const fs::path renamed = fs::path(place.path).replace_filename(name.substr(0, NAME_MAX));
    if (!fs::exists(renamed)) { // nor is it then empty, "." or ".."
        fs::rename(place.path, renamed);
        use(place.sample, "");
        fs::rename(renamed, place.path);
    } else if (renamed == place.path) {
        use(place.sample, "");
    }
}

void Samples::with(const Input& input, const Use& use) const {
    const Place& place = places_[(input.first | input.second << 8) % places_.size()];
    if (place.is_name) {
        with_name(place, std::string(input.bytes), use);
        return;
    }
    replace(place, input.bytes);
    use(place.sample, place.path);
    overwrite(place.path).append(place.original);
}

} // namespace fuzz
