#include "merge/shards.hpp"

#include "base/json.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <numeric>
#include <queue>

namespace host {
namespace {

std::string digest(const std::string& text) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

json::value or_null(Int number) { return number ? json::value(*number) : nullptr; }
Int int_from(const json::value& value) {
    return value.is_null() ? Int() : value.to_number<std::int64_t>();
}

Partial scan_file(const std::string& path) {
    return Partial::scan(std::make_shared<const Region>(path));
}

std::string document(const Partial& partial, const char* name) {
    const Frame* frame = partial.find(FrameKind::document, "", name);
    if (frame == nullptr) {
        throw std::runtime_error(fmt::format("the partial result lacks its {}", name));
    }
    return frame->payload();
}

void write_file(OutputFolder& folder, const std::string& name,
                const std::function<void(PartialWriter&)>& write) {
    File file = folder.create(name);
    PartialWriter out(file);
    write(out);
    out.finish();
    file.close();
    folder.publish_alone(name);
}

Names versions_and_options(const std::vector<Manifest>& plugins) {
    Names facts;
    for (const Manifest& plugin : plugins) {
        facts.push_back(fmt::format("the plugin {} {}", plugin.name, plugin.version));
        for (const OptionSpec& option : plugin.options) {
            facts.push_back(
                fmt::format("the option {}.{}={}", plugin.name, option.name, option.value));
        }
    }
    return facts;
}

Names facts_of(const JobSettings& settings) {
    Names facts = versions_and_options(settings.plugins);
    facts.push_back("msprof-host " + settings.tool_version);
    for (const std::string& format : settings.exports) {
        facts.push_back("--export " + format);
    }
    if (!settings.ranks.empty()) {
        facts.push_back("--ranks " + settings.ranks);
    }
    std::ranges::sort(facts);
    return facts;
}

} // namespace

std::string JobSettings::difference_from(const JobSettings& other) const {
    Names differing;
    std::ranges::set_symmetric_difference(facts_of(*this), facts_of(other),
                                          std::back_inserter(differing));
    if (!differing.empty()) {
        return "only one was made with " + differing.front();
    }
    return to_json(plugins) == to_json(other.plugins) ? ""
                                                      : "their plugins declare different things";
}

std::string ShardHeader::file_name() const {
    return fmt::format("shard-{}-of-{}{}", index, count, part_suffix);
}

bool ShardHeader::is_file_name(std::string_view name) {
    return name.starts_with("shard-") && name.ends_with(part_suffix);
}

void ShardHeader::write(OutputFolder& folder, const StringPool& strings) const {
    json::array listed;
    for (std::size_t number = 0; number < captures.size(); ++number) {
        const Capture& capture = captures[number];
        listed.push_back(json::object{
            {"path", capture.path},
            {"id", capture.id},
            {"rank", or_null(capture.identity.rank)},
            {"device", or_null(capture.identity.device)},
            {"backend", capture.identity.backend},
            {"size", capture.size},
            {"fingerprint", fingerprints.contains(number) ? fingerprints.at(number) : ""}});
    }
    const json::object header{{"index", index},
                              {"count", count},
                              {"tool", settings.tool_version},
                              {"exports", json::value_from(settings.exports)},
                              {"ranks", settings.ranks},
                              {"captures", listed}};
    write_file(folder, file_name(), [&](PartialWriter& out) {
        out.write(FrameKind::document, "", "header", json::serialize(header));
        out.write(FrameKind::document, "", "plugins", to_json(settings.plugins));
        for (const auto& [table, rows] : job_wide) {
            out.write_rows("", table, rows.view(), strings);
        }
    });
}

ShardHeader ShardHeader::read(const std::string& path, StringPool& strings) {
    const Partial partial = scan_file(path);
    const json::value stored = json::parse(document(partial, "header"));
    ShardHeader header{
        .index = stored.at("index").to_number<std::size_t>(),
        .count = stored.at("count").to_number<std::size_t>(),
        .settings = {string_at(stored, "tool"), manifests_from_json(document(partial, "plugins")),
                     json::value_to<Names>(stored.at("exports")), string_at(stored, "ranks")}};
    if (header.index >= header.count || header.count > max_shards) {
        throw std::runtime_error("its shard number is impossible");
    }
    for (const json::value& capture : stored.at("captures").as_array()) {
        if (std::string fingerprint = string_at(capture, "fingerprint"); !fingerprint.empty()) {
            header.fingerprints[header.captures.size()] = std::move(fingerprint);
        }
        header.captures.push_back(
            {.id = string_at(capture, "id"),
             .path = string_at(capture, "path"),
             .identity = {int_from(capture.at("rank")), int_from(capture.at("device")),
                          string_at(capture, "backend")},
             .size = capture.at("size").to_number<std::uint64_t>()});
    }
    for (const char* table : {"diagnostics", "plugin_runs"}) {
        header.job_wide[table] = partial.rows("", table, strings);
    }
    return header;
}

std::vector<std::size_t> assign_shards(const std::vector<Capture>& captures, std::size_t count) {
    std::vector<std::size_t> by_size(captures.size());
    std::iota(by_size.begin(), by_size.end(), 0);
    std::ranges::stable_sort(by_size, std::greater(),
                             [&](std::size_t number) { return captures[number].size; });
    using Load = std::pair<std::uint64_t, std::size_t>; // bytes, shard
    std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
    for (std::size_t shard = 0; shard < std::min(count, captures.size()); ++shard) {
        lightest.emplace(0, shard);
    }
    std::vector<std::size_t> shards(captures.size());
    for (const std::size_t number : by_size) {
        const auto [bytes, shard] = lightest.top();
        lightest.pop();
        lightest.emplace(bytes + captures[number].size + 1, shard); // empty captures spread out too
        shards[number] = shard;
    }
    return shards;
}

std::string fingerprint_of(const Capture& capture, const JobSettings& settings) {
    std::string facts = join(facts_of(settings), "\n") + '\n' + capture.label();
    for (const Manifest& plugin : settings.plugins) {
        const struct stat built = File::open(plugin.path).status();
        facts += fmt::format("\n{} {}", built.st_size, built.st_mtim.tv_sec);
    }
    for (const auto& [reader, files] : capture.files) {
        for (const InputFile* file : files) {
            facts +=
                fmt::format("\n{} {} {} {}", reader, file->path, file->size, file->modified_ns);
        }
    }
    return digest(facts);
}

std::string part_name(const Capture& capture) {
    return fmt::format("capture-{}{}", digest(capture.path + '\0' + capture.id), part_suffix);
}

void write_part(OutputFolder& folder, const Capture& capture, const std::string& fingerprint,
                const Partial& result) {
    write_file(folder, part_name(capture), [&](PartialWriter& out) {
        out.write(FrameKind::document, "", "fingerprint", fingerprint);
        for (const Frame& frame : result.frames) {
            out.write(frame.kind, frame.plugin, frame.name, frame.payload());
        }
    });
}

StoredCapture read_part(const std::string& path) {
    Partial result = scan_file(path);
    for (const Frame& frame : result.frames) {
        frame.payload();
    }
    return {document(result, "fingerprint"), std::move(result)};
}

} // namespace host
