// The numbers by which Framework files give data types and formats.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace shapes {

inline constexpr std::string_view unknown = "UNKNOWN";

// A data type's code is a base, which grew with the versions, plus its place here.
inline constexpr auto data_types = std::to_array<std::string_view>(
    {unknown, "BOOL", "INT", "INT8", "INT16", "INT32", "INT64", "UINT", "UINT8", "UINT16", "UINT32",
     "UINT64", "FLOAT", "FLOAT16", "FLOAT32", "FLOAT64"});
inline constexpr std::int64_t first_base = 26;
inline constexpr std::int64_t usual_base = 29;

inline constexpr auto binary_formats = std::to_array<std::string_view>(
    {unknown,          "DEFAULT",     "NC1KHKWHWC0",   "ND",     "NCHW",
     "NHWC",           "HWCN",        "NC1HWC0",       "FRAC_Z", "C1HWNCOC0",
     "FRAC_NZ",        "NC1HWC0_C04", "FRACTAL_Z_C04", "NDHWC",  "FRACTAL_ZN_LSTM",
     "FRACTAL_ZN_RNN", "ND_RNN_BIAS", "NDC1HWC0",      "NCDHW",  "FRACTAL_Z_3D",
     "DHWNC",          "DHWCN"});

// The GE backend has numbers of its own.
inline constexpr auto ge_data_types = std::to_array<std::string_view>(
    {"DT_FLOAT", "DT_FLOAT16", "DT_INT8", "DT_INT32", "DT_UINT8", unknown, "DT_INT16", "DT_UINT16",
     "DT_UINT32", "DT_INT64", "DT_UINT64", "DT_DOUBLE", "DT_BOOL", "DT_STRING"});

constexpr std::string_view name_of(std::span<const std::string_view> names, std::int64_t code) {
    return code >= 0 && code < std::ssize(names) ? names[code] : unknown;
}

constexpr std::string_view ge_format(std::int64_t code) {
    constexpr auto first = std::to_array<std::string_view>(
        {"FORMAT_NCHW", "FORMAT_NHWC", "FORMAT_ND", "FORMAT_NC1HWC0", "FORMAT_FRACTAL_Z"});
    return code == 16 ? "FORMAT_HWCN" : code == 29 ? "FORMAT_FRACTAL_NZ" : name_of(first, code);
}

} // namespace shapes
