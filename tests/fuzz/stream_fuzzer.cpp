// Lines, records and the JSON array splitter, plain or gzipped. The first byte chooses the reader.
#include "reading.hpp"

namespace {

using fuzz::Reading;

msprof_status read_elements(Reading& reading) {
    const auto keep = [&](const msprof_json_elements& batch) {
        for (std::size_t i = 0; i < batch.count; ++i) {
            reading.keep(batch.offsets[i]);
            reading.keep(batch.elements[i]);
            reading.keep(std::int64_t{batch.suspect[i]});
        }
    };
    return host::read_json_array(reading.environment, reading.source(), "events",
                                 reading.sink<msprof_json_elements>(keep),
                                 [&](std::string_view envelope) { reading.keep(envelope); });
}

msprof_status read_lines(Reading& reading, std::uint32_t flags) {
    const auto keep = [&](const msprof_lines& batch) {
        for (std::size_t i = 0; i < batch.count; ++i) {
            reading.keep(batch.numbers[i]);
            reading.keep(batch.lines[i]);
        }
        reading.delivered += batch.last_is_open != 0 ? "open" : "";
    };
    return host::read_lines(reading.environment, reading.source(), flags,
                            reading.sink<msprof_lines>(keep));
}

msprof_status read_records(Reading& reading, std::size_t size) {
    const auto keep = [&](const msprof_records& batch) {
        reading.delivered.append(batch.data, batch.count * size);
    };
    return host::read_records(reading.environment, reading.source(), size,
                              reading.sink<msprof_records>(keep));
}

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const fuzz::Input input(data, size);
    fuzz::read_both_ways(input, [&](Reading& reading) {
        switch (input.first % 4) {
        case 0:
            return read_elements(reading);
        case 1:
            return read_lines(reading, 0);
        case 2:
            return read_lines(reading, MSPROF_LINES_END_AT_NUL);
        default:
            return read_records(reading, 1 + input.first / 4);
        }
    });
    return 0;
}
