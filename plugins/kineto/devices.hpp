// Which devices a trace holds. A capture is one device's, and a process can drive several.
#pragma once

#include "trace.hpp"

#include <msprof/phases.hpp>

#include <map>

namespace kineto {

// The device of a DeviceEvent's queue, if it has a number.
Int device_of(const msprof::Context& context, Text queue);

enum class Owner : std::uint8_t { this_capture, another_capture, nobody };

// Who reports the work of `device`, as seen from the capture of the device `own`.
inline Owner owner_of(Int device, Int own, const msprof::Capture& capture) {
    if (device == own) {
        return Owner::this_capture;
    }
    // Only a trace that was divided has claims with a device, and then one for each.
    return device && capture.device() ? Owner::another_capture : Owner::nobody;
}

// How many kernels, copies and memsets ran on each device.
std::map<Int, std::int64_t> work_by_device(const msprof::Context& context, const Trace& trace);

// Each device's capture reads the whole trace.
inline constexpr std::size_t most_devices = 64;

// The devices that did any work, if there are from two to `most_devices`. Passes over the whole
// file. Only a `thorough` search finds devices that events name by nothing but their `pid`.
std::vector<std::int64_t> several_devices(const msprof::Context& context, const msprof::File& file,
                                          bool thorough);

} // namespace kineto
