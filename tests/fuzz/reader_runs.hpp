// Runs the readers of one file and nothing else, several times as fast as a whole analysis would.
#pragma once

#include "discovery/survey.hpp"
#include "graph/graph.hpp"
#include "samples.hpp"

#include <filesystem>

namespace fuzz {

class ReaderRuns {
public:
    // Discovers the captures of a healthy sample.
    ReaderRuns(const host::Options& options, const std::string& sample) {
        host::Diagnostics trouble;
        host::Supervisor supervisor(options.running);
        host::StringPool strings;
        listing_ = host::list_inputs({sample}, trouble);
        host::Survey found =
            survey(only_enabled(host::find_plugins(resolve_selection(options.selection))),
                   &listing_, supervisor, strings);
        std::erase_if(found.plugins, std::not_fn(&host::Manifest::is_reader));
        plan_ = make_plan(found.plugins, {[](std::string_view) { return true; }});
        captures_ = std::move(found.captures);
    }

    // Those that have files in the sample.
    host::Names readers() const {
        host::Names names;
        for (const host::Capture& capture : captures_) {
            for (const auto& [reader, files] : capture.files) {
                names.push_back(reader);
            }
        }
        return names;
    }

    // After a change to the file's content.
    void run(const std::filesystem::path& path) {
        const auto file =
            std::ranges::find(listing_.files, absolute(path).native(), &host::InputFile::path);
        file->size = file_size(path);
        for (const host::Capture& capture : captures_) {
            host::Names claimants;
            for (const auto& [reader, files] : capture.files) {
                if (std::ranges::count(files, &*file) > 0) {
                    claimants.push_back(reader);
                }
            }
            run(capture, claimants);
        }
    }

private:
    void run(const host::Capture& capture, const host::Names& readers) const {
        if (readers.empty()) {
            return;
        }
        const auto scratch = std::make_shared<const host::File>(host::File::scratch());
        host::StringPool strings;
        host::PartialWriter out(*scratch);
        run_graph({plan_, plan_.for_capture(readers), &capture}, readers, {},
                  {strings, listing_.root}, out);
        out.finish();
        const auto result =
            host::Partial::scan(std::make_shared<const host::Region>(scratch, 0, scratch->size()));
        for (const std::string& reader : readers) {
            const host::Outcome outcome = host::Outcome::read(result, reader).value();
            require(outcome.status != host::Status::failed, reader + " failed: " + outcome.message);
        }
    }

    host::Listing listing_;
    host::Plan plan_;
    std::vector<host::Capture> captures_;
};

} // namespace fuzz
