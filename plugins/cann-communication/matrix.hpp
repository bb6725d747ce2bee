// communication_matrix.json: the traffic between the members of each group.
#pragma once

#include <cann/metadata.hpp>

namespace cann {

inline constexpr Table links{{.name = "links"},
                             column::Int{"source"},
                             column::Int{"target"},
                             column::Text{"transport"},
                             column::Text{"group"},
                             column::Int{"size_bytes"},
                             column::Int{"duration_ns"},
                             column::Float{"bytes_per_second"},
                             column::Int{"source_position"},
                             column::Int{"target_position"},
                             column::Text{"group_id"}};

void add_links(Export& files, const Metadata& metadata, const GroupNames& names);

} // namespace cann
