#include "discovery.hpp"

#include "header.hpp"
#include "names.hpp"

#include <chrome_trace/parser.hpp>

namespace kineto {
namespace {

using chrome_trace::Children;
using chrome_trace::Value;

// The head of a JSON object is read again at each size until it shows what the file is.
constexpr auto head_sizes = std::to_array<std::size_t>({8 << 10, 256 << 10, 4 << 20});

// Kinds of file that come by the thousand beside captures.
bool is_plainly_something_else(std::string_view name) {
    if (contains(name, ".json")) {
        return false;
    }
    const std::string_view extension = msprof::take_last(name, '.');
    constexpr auto others = std::to_array<std::string_view>(
        {"csv", "db", "done", "pb", "proto", "py", "pyc", "so", "html", "png", "jpg", "npy"});
    return extension.starts_with("slice_") ||
           std::find(others.begin(), others.end(), extension) != others.end();
}

std::string_view from_first_token(std::string_view head) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return msprof::trim(head.substr(head.starts_with(mark) ? mark.size() : 0));
}

// Timelines of other accelerators share some categories, but write times as strings.
bool has_kineto_event(const Value& events) {
    for (Children item(events); item.next();) {
        const std::string_view category = item.value()["cat"].raw();
        if ((category_of(category) != Category::other || category == "ac2g") &&
            !item.value()["ts"].is_string()) {
            return true;
        }
    }
    return false;
}

bool is_trace(const Value& document) {
    bool described = false;
    bool versioned = false;
    Value events;
    Children member(document);
    while (member.next()) {
        const std::string_view key = member.key();
        described |= key == "deviceProperties" || key == "distributedInfo";
        versioned |= key == "schemaVersion" || key == "baseTimeNanoseconds";
        events = key == "traceEvents" ? member.value() : events;
    }
    return events ? described || versioned || has_kineto_event(events)
                  : described && member.broken();
}

// Empty unless the file is a trace. One that is named as the profiler names them is a trace
// however little is left of it, so that its loss is reported.
std::optional<msprof::Claim> examine(const msprof::Discovery& discovery, const msprof::File& file,
                                     chrome_trace::Parser& parser) {
    const bool named = file.name.ends_with(".pt.trace.json");
    msprof::Claim claim{.location = std::string(file.path)};
    for (const std::size_t size : head_sizes) {
        const std::string bytes = discovery.peek(file, size);
        const std::string_view head = from_first_token(bytes);
        if (named && head.starts_with('[')) {
            return has_kineto_event(parser.document(head)) ? std::optional(claim) : std::nullopt;
        }
        if (!head.starts_with('{')) {
            break;
        }
        if (contains(head, "traceEvents\"") || contains(head, "deviceProperties\"") ||
            contains(head, "distributedInfo\"")) {
            const Value document = parser.document(head);
            claim.rank = Header(document).rank();
            // Until the events begin, the rank may be yet to come.
            const bool settled = claim.rank || document["traceEvents"] || bytes.size() < size ||
                                 size == head_sizes.back();
            if (settled && (named || is_trace(document))) {
                return claim;
            }
        }
        if (bytes.size() < size) {
            break;
        }
    }
    return named ? std::optional(claim) : std::nullopt;
}

} // namespace

void claim_traces(const msprof::Discovery& discovery) {
    chrome_trace::Parser parser;
    for (const msprof::File& file : discovery.files()) {
        if (is_plainly_something_else(file.name)) {
            continue;
        }
        if (const auto claim = examine(discovery, file, parser)) {
            discovery.claim(file, *claim);
        }
    }
}

} // namespace kineto
