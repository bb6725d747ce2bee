// What a plugin declares, in a form that the supervisor can hold without loading the plugin.
#pragma once

#include "base/names.hpp"
#include "tables/schema.hpp"

namespace host {

struct Need {
    std::string table;
    bool optional = false;
    bool streamed = false;
};

struct OptionSpec {
    std::string name;
    std::uint32_t type = MSPROF_TEXT;
    std::string default_value;
    std::string help;
    std::string value; // in force for this run
};

using OptionValues = std::map<std::string, std::string>;

struct Manifest {
    std::string name;
    std::string path; // empty in a stored manifest
    std::string version;
    std::string summary;
    std::string looks_for;
    std::uint32_t flags = 0;
    bool is_reader = false;
    std::vector<Need> needs;
    std::vector<TableSpec> provides;
    std::vector<OptionSpec> options;
    Names exports;

    bool is_job() const { return (flags & MSPROF_PLUGIN_JOB) != 0; }
    const TableSpec* provided(std::string_view table) const;
    const Need* need(std::string_view table) const;
    // Whether rows of the table come from this plugin, counting summaries that the host derives.
    bool feeds(std::string_view table) const;

    // Throws UsageError for an unknown option or a value of the wrong type.
    void set_options(const OptionValues& values);
};

// Empty if `text` is no value of that type. A text value points into `text`.
std::optional<msprof_value> parse_option(std::uint32_t type, const std::string& text);
const char* option_type_name(std::uint32_t type);

std::string to_json(const std::vector<Manifest>& manifests);
std::vector<Manifest> manifests_from_json(std::string_view text);

} // namespace host
