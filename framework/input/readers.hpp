// The shared readers. Their contracts are in the SDK's readers.h.
#pragma once

#include "input/blocks.hpp"

#include <functional>

namespace host {

using TextVisitor = std::function<void(std::string_view)>;

msprof_status peek(const ReadEnvironment& environment, msprof_source source, char* buffer,
                   std::size_t& size);

msprof_status read_records(const ReadEnvironment& environment, msprof_source source,
                           std::size_t record_size, msprof_sink sink, std::size_t shift = 0);

msprof_status read_lines(const ReadEnvironment& environment, msprof_source source,
                         std::uint32_t flags, msprof_sink sink);

msprof_status read_csv(const ReadEnvironment& environment, msprof_source source,
                       std::span<const msprof_csv_column> columns, msprof_sink sink);

msprof_status sample_csv(const ReadEnvironment& environment, msprof_source source,
                         std::span<const msprof_csv_column> columns, msprof_sink sink);

msprof_status read_csv_header(const ReadEnvironment& environment, msprof_source source,
                              std::span<const msprof_csv_column> columns, const TextVisitor& visit);

msprof_status read_json_array(const ReadEnvironment& environment, msprof_source source,
                              std::string_view key, msprof_sink sink, const TextVisitor& envelope);

} // namespace host
