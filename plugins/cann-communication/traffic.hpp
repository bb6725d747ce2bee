// What the two summaries have in common.
#pragma once

#include <cann/metadata.hpp>

namespace cann {

inline constexpr int megabytes = 6; // as a power of ten

// A number too large for 64 bits stays absurd, where other text is unknown.
inline Int figure(std::string_view text, int scale) {
    const Int value = parse_decimal(text, scale);
    const bool is_number = text.find_first_of("0123456789") != std::string_view::npos;
    return !value && is_number ? Int(figure_limit + 1) : value;
}

struct Traffic {
    Int bytes;
    Int duration_ns;
    std::int64_t count = 0;

    void add(const Traffic& other) {
        accumulate(bytes, other.bytes);
        accumulate(duration_ns, other.duration_ns);
        ++count;
    }

    bool is_absurd() const {
        return !plausible(bytes.value_or(0)) || !plausible(duration_ns.value_or(0));
    }

    // Takes a member of a JSON object.
    void set(std::string_view key, std::string_view value) {
        if (key == "Transit Size(MB)") {
            bytes = figure(value, megabytes);
        } else if (key == "Transit Time(ms)") {
            duration_ns = figure(value, milliseconds);
        }
    }

    Float rate() const {
        return bytes && duration_ns > 0
                   ? Float(1e9 * static_cast<double>(*bytes) / static_cast<double>(*duration_ns))
                   : std::nullopt;
    }
};

inline bool is_sum(std::string_view name) { return name.starts_with("Total Op Info"); }

// From the JSON file, or from analysis.db if that gives nothing.
template <class Summary> Summary read_summary(Export& files, Kind kind) {
    Summary summary(files.capture());
    for (const File& file : files.files(kind)) {
        summary.read_json(file);
    }
    if (summary.empty() && files.has(Kind::analysis)) {
        summary.read_database(*files.database(Kind::analysis));
    }
    return summary;
}

} // namespace cann
