// Which pipeline stage each rank is in. Only ranks of one stage do the same work.
#pragma once

#include "matching.hpp"

namespace cluster {

// From recorded settings and groups. Returns false, and assigns nothing, if they do not tell.
bool assign_recorded_stages(const Members& job);

// From who sends to whom, and who reduces together. A job without a pipeline is all stage 0.
void infer_stages(const Members& job, const std::vector<Channel>& channels);

} // namespace cluster
