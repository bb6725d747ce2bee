#include "discovery.hpp"

#include "devices.hpp"
#include "header.hpp"
#include "names.hpp"

#include <chrome_trace/parser.hpp>

#include <set>

namespace kineto {
namespace {

using chrome_trace::Children;
using chrome_trace::Value;

// The head of a JSON object is read again at each size until it shows what the file is.
constexpr auto head_sizes = std::to_array<std::size_t>({8 << 10, 256 << 10, 4 << 20});

// Every shard of a job discovers all its traces, so only the smallest are searched without cause.
constexpr std::uint64_t always_searched_bytes = 64 << 10;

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

bool is_trace(const Header& head) {
    const auto describes_devices = [](const auto& members) {
        return members["deviceProperties"] || members["distributedInfo"];
    };
    const Value events = head["traceEvents"];
    if (!events) {
        return describes_devices(head.document()) && !head.document().is_whole_object();
    }
    return describes_devices(head) || head["schemaVersion"] || head["baseTimeNanoseconds"] ||
           has_kineto_event(events);
}

// What the head of a trace tells.
struct Glimpse {
    Int rank;
    bool may_use_several_devices = true;
};

// Empty unless the file is a trace. One that is named as the profiler names them is a trace
// however little is left of it, so that its loss is reported.
std::optional<Glimpse> examine(const msprof::Discovery& discovery, const msprof::File& file) {
    const bool named = file.name.ends_with(".pt.trace.json");
    for (const std::size_t size : head_sizes) {
        const std::string bytes = discovery.peek(file, size);
        const std::string_view text = from_first_token(bytes);
        if (named && text.starts_with('[')) {
            const bool is_ours = has_kineto_event(chrome_trace::Parser().document(text));
            return is_ours ? std::optional(Glimpse()) : std::nullopt;
        }
        if (!text.starts_with('{')) {
            break;
        }
        if (contains(text, "traceEvents\"") || contains(text, "deviceProperties\"") ||
            contains(text, "distributedInfo\"")) {
            const Header head(text);
            const Int rank = head.rank();
            // Until the events begin, the rank may be yet to come.
            const bool settled =
                rank || head["traceEvents"] || bytes.size() < size || size == head_sizes.back();
            if (settled && (named || is_trace(head))) {
                return Glimpse{rank, head.may_use_several_devices()};
            }
        }
        if (bytes.size() < size) {
            break;
        }
    }
    return named ? std::optional(Glimpse()) : std::nullopt;
}

// "rank0.json" and "rank12.json" in one folder have the same.
std::string pattern_of(const msprof::File& file) {
    std::string name(file.name);
    std::erase_if(name, [](char byte) { return byte >= '0' && byte <= '9'; });
    return std::string(file.folder) + '/' + name;
}

// As against whole JSON of another sort.
bool may_be_damaged(const msprof::Discovery& discovery, const msprof::File& file) {
    const std::string bytes = discovery.peek(file, head_sizes.front());
    const std::string_view text = from_first_token(bytes);
    return !(text.starts_with('{') || text.starts_with('[')) ||
           contains(text, std::string_view("\0", 1)) ||
           (bytes.size() < head_sizes.front() && !text.ends_with('}') && !text.ends_with(']'));
}

void claim(const msprof::Discovery& discovery, const msprof::File& file, const Glimpse& trace,
           bool search_all) {
    const std::string location(file.path);
    std::vector<std::int64_t> devices;
    if (search_all || trace.may_use_several_devices || file.size < always_searched_bytes) {
        discovery.quietly([&] { devices = several_devices(discovery, file, search_all); });
    }
    if (devices.empty()) {
        discovery.claim(file, {.location = location, .rank = trace.rank});
    }
    for (const std::int64_t device : devices) {
        discovery.claim(file,
                        {location, "device " + std::to_string(device), "gpu", trace.rank, device});
    }
}

} // namespace

void claim_traces(const msprof::Discovery& discovery, bool search_all) {
    std::set<std::string> patterns;
    std::vector<msprof::File> unknown;
    for (const msprof::File& file : discovery.files()) {
        if (is_plainly_something_else(file.name)) {
            continue;
        }
        if (const auto trace = examine(discovery, file)) {
            claim(discovery, file, *trace, search_all);
            patterns.insert(pattern_of(file));
        } else {
            unknown.push_back(file);
        }
    }
    // A rank whose trace is too damaged to recognise must not pass for one that was not recorded.
    for (const msprof::File& file : unknown) {
        if (patterns.contains(pattern_of(file)) && may_be_damaged(discovery, file)) {
            claim(discovery, file, Glimpse(), search_all);
        }
    }
}

} // namespace kineto
