// The lanes of a device's streams.
#pragma once

#include <msprof/context.hpp>

namespace mindspore {

// Remembers the names it has interned. One thread at a time may use an object.
class Lanes {
public:
    explicit Lanes(const msprof::Context& context) : context_(context) {}

    msprof::Text operator[](std::uint32_t stream) {
        Lane& lane = recent_[stream % recent_.size()];
        if (lane.stream != stream || lane.name == msprof::Text::null) [[unlikely]] {
            lane = {stream, intern(stream)};
        }
        return lane.name;
    }

private:
    struct Lane {
        std::uint32_t stream = 0;
        msprof::Text name = msprof::Text::null;
    };

    [[gnu::noinline]] msprof::Text intern(std::uint32_t stream) const {
        return context_.intern("stream " + std::to_string(stream));
    }

    msprof::Context context_;
    std::array<Lane, 2048> recent_{}; // a device has no more streams
};

} // namespace mindspore
