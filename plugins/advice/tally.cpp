#include "tally.hpp"

#include <analysis/figures.hpp>
#include <msprof/text.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

namespace advice {

void Tally::add(std::string_view name, std::int64_t time) {
    entries_.push_back({name, time});
    analysis::accumulate(total_, time);
}

std::vector<Tally::Entry> Tally::top(std::size_t count) const {
    boost::unordered_flat_map<std::string_view, std::int64_t, std::hash<std::string_view>> times;
    for (const Entry& entry : entries_) {
        analysis::accumulate(times[entry.name], entry.time);
    }
    std::vector<Entry> best;
    for (const auto& [name, time] : times) {
        const auto place = std::ranges::find_if(best, [own = std::pair(-time, name)](Entry other) {
            return own < std::pair(-other.time, other.name);
        });
        best.insert(place, {name, time});
        best.resize(std::min(best.size(), count));
    }
    return best;
}

std::string_view Tally::first() const { return entries_.empty() ? "" : top(1).front().name; }

std::string Tally::leaders() const {
    std::string text;
    for (const auto& [name, time] : top(3)) {
        text += text.empty() ? "" : ", ";
        text += short_name(name) + " (" + msprof::format_duration(time) + ")";
    }
    return text;
}

std::string short_name(std::string_view name) {
    constexpr std::size_t longest = 64;
    if (name.starts_with("void ")) {
        name = name.substr(5, name.find('<') - 5);
    } else if (name.find_first_of(" (") == std::string_view::npos) {
        name = msprof::take_last(name, '/');
    }
    if (name.size() <= longest) {
        return std::string(name.empty() ? "unnamed" : name);
    }
    std::size_t cut = longest;
    while (cut > 0 && (name[cut] & 0xC0) == 0x80) { // not inside a character
        --cut;
    }
    return std::string(name.substr(0, cut)) + "…";
}

} // namespace advice
