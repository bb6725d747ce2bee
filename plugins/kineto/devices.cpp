#include "devices.hpp"

#include "decoder.hpp"

#include <msprof/decimal.hpp>
#include <msprof/formats.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <charconv>
#include <set>

namespace kineto {
namespace {

using Mentioned = std::set<std::int64_t>;

// No mention is longer than this, with its blanks.
constexpr std::size_t mention_bytes = 32;

// Adds the number in each `"device": N`, until there are two.
void add_mentions(std::string_view text, Mentioned& devices) {
    constexpr std::string_view key = "\"device\"";
    constexpr std::size_t rare = key.find('v'); // a search for the quote would stop at every string
    for (std::size_t at = text.find(key[rare], rare);
         at != std::string_view::npos && devices.size() < 2; at = text.find(key[rare], at + 1)) {
        std::string_view mention = text.substr(at - rare, mention_bytes);
        if (!mention.starts_with(key)) {
            continue;
        }
        mention.remove_prefix(
            std::min(mention.find_first_not_of(": \t\r\n\"", key.size()), mention.size()));
        std::int64_t device = 0;
        const auto [end, error] = std::from_chars(mention.begin(), mention.end(), device);
        if (error == std::errc() && end != mention.end()) {
            devices.insert(device);
        }
    }
}

// Costs a fraction of decoding the events, and settles nearly every trace.
bool mentions_several(const msprof::Context& context, const msprof::File& file) {
    Mentioned all;
    std::string seam; // the bytes either side of where two batches meet
    context.read(
        file, msprof::Records{1}, Mentioned(),
        [](Mentioned& own, const msprof::RecordBatch& batch) { add_mentions(batch.bytes(), own); },
        [&](const Mentioned& own, const msprof::RecordBatch& batch) {
            const std::string_view bytes = batch.bytes();
            all.insert(own.begin(), own.end());
            add_mentions(seam.append(bytes.substr(0, mention_bytes)), all);
            const std::string_view last = bytes.size() > mention_bytes ? bytes : seam;
            seam = std::string(last.substr(last.size() - std::min(last.size(), mention_bytes)));
        });
    return all.size() > 1;
}

} // namespace

Int device_of(const msprof::Context& context, Text queue) {
    std::string_view text = context.text(queue);
    return figure(msprof::parse_integer(msprof::take_first(text, queue_separator)));
}

std::map<Int, std::int64_t> work_by_device(const msprof::Context& context, const Trace& trace) {
    boost::unordered_flat_map<Text, std::int64_t> by_queue;
    trace.device.for_each([&](const DeviceEvent& event) { ++by_queue[event.queue]; });
    std::map<Int, std::int64_t> work;
    for (const auto& [queue, count] : by_queue) {
        work[device_of(context, queue)] += count;
    }
    return work;
}

std::vector<std::int64_t> several_devices(const msprof::Context& context, const msprof::File& file,
                                          bool thorough) {
    if (!thorough && !mentions_several(context, file)) {
        return {};
    }
    std::string envelope;
    std::vector<std::int64_t> devices;
    for (const auto& [device, count] :
         work_by_device(context, read_events(context, file, envelope))) {
        if (device) {
            devices.push_back(*device);
        }
    }
    devices.resize(devices.size() > 1 && devices.size() <= most_devices ? devices.size() : 0);
    return devices;
}

} // namespace kineto
