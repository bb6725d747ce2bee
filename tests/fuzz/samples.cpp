#include "samples.hpp"

#include "report/output_folder.hpp"

#include <msprof/text.hpp>

#include <filesystem>

namespace fuzz {
namespace {

namespace fs = std::filesystem;

host::File overwrite(const std::string& path) {
    fs::remove(path);
    return host::File::create(path, path);
}

} // namespace

Samples::Samples() {
    const std::set<fs::path> paths(fs::recursive_directory_iterator("samples"), {});
    for (const fs::path& path : paths) {
        if (fs::is_regular_file(path)) {
            add("samples" / *std::next(path.begin()), path);
        }
    }
    for (std::size_t number = 0; number < places_.size(); ++number) {
        const Place& place = places_[number];
        const std::string control{static_cast<char>(number), static_cast<char>(number >> 8)};
        overwrite("seeds/" + std::to_string(number))
            .append(control +
                    (place.frames.empty() ? place.original : place.frames[place.frame].text));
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

void Samples::with(const Input& input, const std::function<void(const std::string&)>& use) const {
    const Place& place = places_[(input.first | input.second << 8) % places_.size()];
    replace(place, input.bytes);
    use(place.sample);
    overwrite(place.path).append(place.original);
}

} // namespace fuzz
