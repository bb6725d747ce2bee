// The files that shards leave for `merge`. Both kinds are partial results:
//
//   shard-I-of-N.msprof-part    a ShardHeader, written before the shard begins its captures
//   capture-HASH.msprof-part    one capture's result, with the fingerprint of what it was made from
#pragma once

#include "discovery/capture.hpp"
#include "graph/plan.hpp"
#include "report/output_folder.hpp"

namespace host {

inline constexpr std::size_t max_shards = 1'000'000;

// What all shards of one job must agree on.
struct JobSettings {
    std::string tool_version;
    std::vector<Manifest> plugins; // with their options' values
    Names exports;
    std::string ranks;

    // In words, or "" if there is none.
    std::string difference_from(const JobSettings& other) const;
};

struct ShardHeader {
    std::size_t index = 0;
    std::size_t count = 1;
    JobSettings settings;
    std::vector<Capture> captures;                   // of the whole job, without their files
    std::map<std::size_t, std::string> fingerprints; // of this shard's captures, by number
    Tables job_wide;

    std::string file_name() const;
    void write(OutputFolder& folder, const StringPool& strings) const;
    // Throws if it is damaged.
    static ShardHeader read(const std::string& path, StringPool& strings);
    static bool is_file_name(std::string_view name);
};

// The shard of each capture: largest first, each to the shard that has least so far.
std::vector<std::size_t> assign_shards(const std::vector<Capture>& captures, std::size_t count);

// Changes with the settings, the plugin files, or the name, size or time of any of the capture's
// files.
std::string fingerprint_of(const Capture& capture, const JobSettings& settings);

std::string part_name(const Capture& capture);
void write_part(OutputFolder& folder, const Capture& capture, const std::string& fingerprint,
                const Partial& result);

struct StoredCapture {
    std::string fingerprint;
    Partial result;
};
// Checks every byte. Throws NewerFormat, or another std::runtime_error if it is damaged.
StoredCapture read_part(const std::string& path);

} // namespace host
