// The lanes of a device's streams, or of the host's threads.
#pragma once

#include <msprof/context.hpp>

namespace mindspore {

// Remembers the names it has interned. One thread at a time may use an object.
class Lanes {
public:
    explicit Lanes(const msprof::Context& context, const char* prefix = "stream ")
        : context_(context), prefix_(prefix) {}

    // The number must not be negative.
    msprof::Text operator[](std::int64_t number) {
        Lane& lane = recent_[static_cast<std::uint64_t>(number) % recent_.size()];
        if (lane.number != number) [[unlikely]] {
            lane = {number, intern(number)};
        }
        return lane.name;
    }

private:
    struct Lane {
        std::int64_t number = -1;
        msprof::Text name = msprof::Text::null;
    };

    [[gnu::noinline]] msprof::Text intern(std::int64_t number) const {
        return context_.intern(prefix_ + std::to_string(number));
    }

    msprof::Context context_;
    const char* prefix_;
    std::array<Lane, 2048> recent_{}; // a device has no more streams
};

} // namespace mindspore
