// The options of the advice plugin. A rule's `_share` is the part of the capture that it must be
// able to recover before it speaks.
#pragma once

#include <msprof/plugin.hpp>

namespace advice::option {

using Real = msprof::Option<double>;
using Whole = msprof::Option<std::int64_t>;
using Names = msprof::Option<std::string_view>;

inline constexpr Real communication_share{"communication_share", "0.1",
                                          "exposed communication worth reporting"};
inline constexpr Real host_bound_share{"host_bound_share", "0.1",
                                       "waiting for launches worth reporting"};
inline constexpr Real idle_share{"idle_share", "0.1", "unexplained idle time worth reporting"};
inline constexpr Real input_share{"input_share", "0.03", "waiting for input worth reporting"};
inline constexpr Real synchronize_share{"synchronize_share", "0.03",
                                        "idle time after synchronisation worth reporting"};
inline constexpr Real copy_share{"copy_share", "0.03", "exposed copies worth reporting"};
inline constexpr Real interval_share{"interval_share", "0.05",
                                     "time between steps worth reporting"};
inline constexpr Whole interval_ns{"interval_ns", "500000",
                                   "a median step interval up to this is normal"};
inline constexpr Real outlier_share{"outlier_share", "0.02", "time in slow steps worth reporting"};
inline constexpr Real outlier_factor{"outlier_factor", "1.5",
                                     "a step this many times the median is slow"};
inline constexpr Real tiny_share{"tiny_share", "0.05", "time in tiny kernels worth reporting"};
inline constexpr Whole tiny_ns{"tiny_ns", "5000", "a kernel with a mean below this is tiny"};
inline constexpr Real fallback_share{"fallback_share", "0.01",
                                     "time on the device's CPU cores worth reporting"};
inline constexpr Names cpu_only{"cpu_only", "GetNext,InitData,InitDataSetQueue",
                                "operators that belong on the device's CPU cores"};
inline constexpr Real conversion_share{"conversion_share", "0.03",
                                       "time in conversions worth reporting"};
inline constexpr Names conversions{
    "conversions",
    "Cast,TransData,Transpose,TransposeD,nchwToNhwcKernel,nhwcToNchwKernel,direct_copy_kernel_cuda",
    "operator types, or words in kernel names, that only change layout or type"};
inline constexpr Real pipe_share{"pipe_share", "0.03", "time lost to one pipe worth reporting"};
inline constexpr Real pipe_busy{"pipe_busy", "0.6", "a pipe this busy can limit an operator"};
inline constexpr Real small_collective_share{"small_collective_share", "0.02",
                                             "time in small collectives worth reporting"};
inline constexpr Whole small_collective_bytes{"small_collective_bytes", "1048576",
                                              "a collective below this size is small"};
inline constexpr Real memory_full{"memory_full", "0.9", "a peak at this share of capacity is high"};

inline constexpr auto all = std::to_array<msprof_option>({communication_share,
                                                          host_bound_share,
                                                          idle_share,
                                                          input_share,
                                                          synchronize_share,
                                                          copy_share,
                                                          interval_share,
                                                          interval_ns,
                                                          outlier_share,
                                                          outlier_factor,
                                                          tiny_share,
                                                          tiny_ns,
                                                          fallback_share,
                                                          cpu_only,
                                                          conversion_share,
                                                          conversions,
                                                          pipe_share,
                                                          pipe_busy,
                                                          small_collective_share,
                                                          small_collective_bytes,
                                                          memory_full});

} // namespace advice::option
