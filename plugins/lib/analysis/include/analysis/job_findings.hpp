// `findings` as a job plugin fills it, saying which capture each one is about.
#pragma once

#include <msprof/table.hpp>

namespace analysis {

inline constexpr msprof::Table job_findings{{.name = "findings"},
                                            msprof::column::Int{"capture"},
                                            msprof::column::Text{"rule"},
                                            msprof::column::Text{"severity"},
                                            msprof::column::Text{"summary"},
                                            msprof::column::Text{"evidence"},
                                            msprof::column::Text{"advice"},
                                            msprof::column::Int{"recoverable_ns"},
                                            msprof::column::Text{"evidence_table"}};

} // namespace analysis
