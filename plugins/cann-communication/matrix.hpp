// communication_matrix.json: the traffic between the members of each group.
#pragma once

#include <cann/metadata.hpp>
#include <msprof/standard_tables.hpp>

namespace cann {

inline constexpr auto links = tables::links.with(column::Text{"group_id"});

void add_links(Export& files, const Metadata& metadata, const GroupNames& names);

} // namespace cann
