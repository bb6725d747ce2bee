#include "discovery/survey.hpp"

#include "base/errors.hpp"
#include "graph/context.hpp"
#include "registry/loader.hpp"

#include <algorithm>

namespace host {
namespace {

class DiscoveryContext : public msprof_context {
public:
    DiscoveryContext(const Manifest& manifest, const Surroundings& surroundings,
                     const Listing& listing)
        : msprof_context(manifest, surroundings), listing_(listing) {}

    const Table& claims() const { return claims_; }

    void claim(const msprof_claim& claim) override {
        constexpr std::size_t first_size = offsetof(msprof_claim, device) + sizeof claim.device;
        if (claim.struct_size < first_size || claim.path == nullptr || claim.location == nullptr ||
            *claim.location != '/') {
            throw std::invalid_argument(
                "a claim needs its struct_size, a path and an absolute location");
        }
        const std::string path = claim.path;
        const auto file =
            std::ranges::lower_bound(listing_.files, path, natural_less, &InputFile::path);
        if (file == listing_.files.end() || file->path != path) {
            throw std::invalid_argument("claimed a file that it was not shown");
        }
        // A location is stored as the length it shares with the file's path, and the rest, so that
        // a folder whose name is not UTF-8 keeps its bytes.
        const std::string_view location = claim.location;
        auto shared =
            static_cast<std::size_t>(std::ranges::mismatch(location, path).in1 - location.begin());
        shared = shared == location.size() ? shared : location.rfind('/', shared);
        const std::lock_guard lock(claiming_);
        claims_.add({{"file", file - listing_.files.begin()},
                     {"shared", static_cast<std::int64_t>(shared)},
                     {"rest", strings.intern(location.substr(shared))},
                     {"id", strings.intern(claim.id != nullptr ? claim.id : "")},
                     {"backend", strings.intern(claim.backend != nullptr ? claim.backend : "")},
                     {"rank", claim.rank},
                     {"device", claim.device}});
    }

private:
    const Listing& listing_;
    std::mutex claiming_;
    Table claims_;
};

// In a worker.
void examine(const PluginFile& file, const Listing* listing, const std::vector<msprof_file>& files,
             StringPool& strings, PartialWriter& out) {
    msprof_plugin entry{};
    Manifest plugin;
    try {
        entry = load_plugin(file.path);
        plugin = describe(entry, file.name, file.path);
        out.write(FrameKind::document, file.name, "manifest", to_json({plugin}));
        plugin.set_options(file.options);
    } catch (const std::exception& failure) {
        Outcome{Status::failed, failure.what()}.write(out, file.name);
        return;
    }
    if (listing == nullptr || !plugin.is_reader) {
        Outcome().write(out, file.name);
        return;
    }
    const Surroundings surroundings{strings, listing->root};
    DiscoveryContext context(plugin, surroundings, *listing);
    context.call("discover",
                 [&] { return entry.discover(host_api(), &context, files.data(), files.size()); });
    out.write_rows(file.name, "claims", context.claims().view(), strings);
    context.conclude({}, out);
}

class CaptureSet {
public:
    explicit CaptureSet(const Listing& listing) : listing_(listing) {}

    void add(const std::string& reader, const View& claims, const StringPool& strings) {
        const auto files = claims.ints("file");
        const auto shared = claims.ints("shared");
        const auto rests = claims.texts("rest");
        const auto ids = claims.texts("id");
        const auto backends = claims.texts("backend");
        const auto ranks = claims.ints("rank");
        const auto devices = claims.ints("device");
        std::set<std::pair<const Capture*, const InputFile*>> claimed;
        for (std::size_t row = 0; row < claims.size; ++row) {
            const InputFile& file = listing_.files.at(static_cast<std::size_t>(files[row].value()));
            const std::string location =
                file.path.substr(0, static_cast<std::size_t>(shared[row].value()))
                    .append(strings[rests[row]]);
            Capture& capture = captures_[{location, std::string(strings[ids[row]])}];
            capture.identity.complete_from(
                {ranks[row], devices[row], std::string(strings[backends[row]])});
            if (claimed.emplace(&capture, &file).second) {
                capture.files[reader].push_back(&file);
            }
            capture.size += counted_.emplace(&capture, &file).second ? file.size : 0;
        }
    }

    std::vector<Capture> finish() {
        std::vector<Capture> all;
        for (auto& [key, capture] : captures_) {
            std::tie(capture.location, capture.id) = key;
            capture.path = valid_utf8(relative_path(capture.location, listing_.root));
            all.push_back(std::move(capture));
        }
        std::ranges::stable_sort(all, natural_less, &Capture::label);
        return all;
    }

private:
    const Listing& listing_;
    std::map<std::pair<std::string, std::string>, Capture> captures_;
    std::set<std::pair<const Capture*, const InputFile*>> counted_;
};

} // namespace

Survey survey(const std::vector<PluginFile>& plugins, const Listing* listing,
              Supervisor& supervisor, StringPool& strings) {
    const Listing nothing;
    const Listing& input = listing != nullptr ? *listing : nothing;
    Partial answers;
    supervisor.submit({.label = "discovery",
                       .plugins = names_of(plugins),
                       .work =
                           [&](const Names& here, const Partial&, PartialWriter& out) {
                               std::vector<msprof_file> files;
                               std::ranges::transform(input.files, std::back_inserter(files),
                                                      &InputFile::view);
                               StringPool own_strings;
                               for (const PluginFile& plugin : plugins) {
                                   if (contains(here, plugin.name)) {
                                       examine(plugin, listing, files, own_strings, out);
                                   }
                               }
                           },
                       .done = [&](Partial result) { answers = std::move(result); }});
    supervisor.wait();

    Survey result;
    CaptureSet captures(input);
    StringPool claim_strings;
    for (const PluginFile& file : plugins) {
        const Frame* described = answers.find(FrameKind::document, file.name, "manifest");
        Manifest plugin =
            described != nullptr ? manifests_from_json(described->payload()).at(0) : Manifest();
        if (described != nullptr) {
            plugin.name = file.name;
            plugin.path = file.path;
            plugin.set_options(file.options);
        }
        if (const Outcome outcome = Outcome::read(answers, file.name).value();
            outcome.status != Status::ok) {
            result.failures.push_back({file.name, outcome});
            continue;
        }
        result.plugins.push_back(std::move(plugin));
        captures.add(file.name, answers.rows(file.name, "claims", claim_strings).view(),
                     claim_strings);
        Table diagnostics = answers.rows(file.name, "diagnostics", strings);
        std::ranges::fill(diagnostics.values<Text>("plugin"), strings.intern(file.name));
        result.diagnostics.append(std::move(diagnostics));
    }
    result.captures = captures.finish();
    return result;
}

} // namespace host
