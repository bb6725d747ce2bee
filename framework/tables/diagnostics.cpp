#include "tables/diagnostics.hpp"

namespace host {

std::string relative_path(std::string_view path, std::string_view root) {
    if (path == root) {
        return ".";
    }
    const bool has_root = !root.empty();
    root.remove_suffix(root.ends_with('/') ? 1 : 0);
    const bool inside =
        has_root && path.starts_with(root) && path.substr(root.size()).starts_with('/');
    return std::string(path.substr(inside ? root.size() + 1 : path.rfind('/') + 1));
}

void Diagnostics::report(std::uint32_t severity, msprof_place place, std::string_view message,
                         std::int64_t count, Pass pass) {
    if (mutes_ > 0) {
        return;
    }
    constexpr std::size_t max_rows = 100'000;
    constexpr std::size_t max_message = 2000;
    std::tuple key(severity, std::string_view(place.path != nullptr ? place.path : ""),
                   message.substr(0, max_message));
    const std::lock_guard lock(mutex_);
    if (tallies_.size() >= max_rows && !tallies_.contains(key)) {
        key = {severity, "", "further messages, past the limit of 100,000 different ones"};
        place = Place();
        pass = Pass::none;
    }
    auto found = tallies_.find(key);
    if (found == tallies_.end()) {
        found = tallies_.emplace(Key(key), Tally{}).first;
    }
    Tally& tally = found->second;
    if (tally.is_settled) {
        return;
    }
    if (tally.last_pass != pass) {
        tally.last_pass = pass;
        tally.in_last_pass = 0;
    }
    if (__builtin_add_overflow(tally.in_last_pass, count, &tally.in_last_pass)) {
        tally.in_last_pass = INT64_MAX;
    }
    tally.count = std::max(tally.count, tally.in_last_pass);
    if (place.position != null_int &&
        (tally.position == null_int || place.position < tally.position)) {
        tally.position = place.position;
        tally.unit = place.unit;
    }
}

void Diagnostics::settle() {
    const std::lock_guard lock(mutex_);
    for (auto& entry : tallies_) {
        entry.second.is_settled = true;
    }
}

void Diagnostics::take(const Diagnostics& other) {
    const Pass pass = begin_pass();
    for (const auto& [key, tally] : other.tallies_) {
        const auto& [severity, path, message] = key;
        report(severity, {path.c_str(), tally.position, tally.unit}, message, tally.count, pass);
    }
}

Table Diagnostics::to_table(std::string_view root, StringPool& strings) const {
    constexpr std::array severities{"note", "warning", "error"};
    Table table;
    for (const auto& [key, tally] : tallies_) {
        const auto& [severity, path, message] = key;
        const char* unit = tally.unit == MSPROF_AT_LINE ? "line" : "byte";
        table.add({{"severity", strings.intern(severities.at(severity))},
                   {"file", strings.intern(path.empty() ? "" : relative_path(path, root))},
                   {"position", tally.position},
                   {"count", tally.count},
                   {"message", strings.intern(message)},
                   {"unit", strings.intern(tally.position == null_int ? "" : unit)}});
    }
    return table;
}

} // namespace host
