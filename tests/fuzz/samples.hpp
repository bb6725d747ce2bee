// Small, healthy folders in which an input takes the place of one file.
#pragma once

#include "cli/options.hpp"
#include "fuzzer.hpp"
#include "registry/loader.hpp"
#include "registry/registry.hpp"

#include <msprof/text.hpp>

#include <functional>

namespace fuzz {

// The folders in ./samples. An input's first two bytes choose what it replaces: a file, the name
// of a file or folder, or one frame of a partial result. That frame is given a right size and
// checksum, which no mutation would find.
class Samples {
public:
    // `file` is the one whose content was replaced, and empty if a name was.
    using Use = std::function<void(const std::string& sample, const std::string& file)>;
    enum class Naming : std::uint8_t { fixed, fuzzed };

    // Writes the inputs that change nothing into ./seeds.
    explicit Samples(Naming naming);

    // Changes a sample, calls `use`, and restores the sample.
    void with(const Input& input, const Use& use) const;

private:
    struct Piece {
        host::FrameKind kind;
        std::string text; // plugin, name and payload, between line ends
    };
    struct Place {
        std::string sample;
        std::string path;
        std::string original;
        bool is_name = false;
        std::vector<Piece> frames = {}; // empty if the whole file is replaced
        std::size_t frame = 0;
    };

    void add(const std::string& sample, const std::string& path);
    static void replace(const Place& place, std::string_view bytes);
    static void with_name(const Place& place, std::string name, const Use& use);

    std::vector<Place> places_;
};

// One thread and no workers, with the plugins that MSPROF_FUZZ_PLUGINS lists. It loads them, since
// libFuzzer counts coverage only in code that was there when it started.
inline host::Options load_plugins() {
    host::Options options{.running = {.containment = host::Containment::in_process}};
    const char* listed = std::getenv("MSPROF_FUZZ_PLUGINS");
    for (std::string_view rest = listed != nullptr ? listed : ""; !rest.empty();) {
        options.selection.plugins.emplace_back(msprof::take_first(rest, ','));
    }
    for (const host::PluginFile& file :
         host::only_enabled(host::find_plugins(host::resolve_selection(options.selection)))) {
        host::load_plugin(file.path);
    }
    return options;
}

} // namespace fuzz
