// Changing bytes seldom makes a number that overflows a sum, so one mutation in three plants some.
#include "fuzzer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <random>
#include <string>

namespace {

constexpr auto written_extremes = std::to_array<std::string_view>({"0",
                                                                   "-1",
                                                                   "4294967296",
                                                                   "9007199254",
                                                                   "9007199254740",
                                                                   "9007199254740991",
                                                                   "4611686018427",
                                                                   "4611686018427387",
                                                                   "4611686018427387904",
                                                                   "9223372036854",
                                                                   "9223372036854775",
                                                                   "-9223372036854775",
                                                                   "9223372036854775807",
                                                                   "-9223372036854775807",
                                                                   "-9223372036854775808",
                                                                   "18446744073709551615",
                                                                   "1e308",
                                                                   "-1e308",
                                                                   "1e-308",
                                                                   "NaN",
                                                                   "null"});

constexpr auto binary_extremes = std::to_array<std::int64_t>(
    {0, -1, (1LL << 53) - 1, 1LL << 62, (1LL << 62) / 10, -(1LL << 62),
     std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::int64_t>::min() + 1});

// Replaces the next number from a random place on, or every number that is written like it.
void plant_written(std::string& text, std::minstd_rand& random) {
    constexpr std::string_view digits = "0123456789.";
    const std::size_t inside = text.find_first_of(digits, random() % text.size());
    if (inside == std::string::npos) {
        return;
    }
    const std::size_t begin = text.find_last_not_of(digits, inside) + 1;
    const std::string number = text.substr(begin, text.find_first_not_of(digits, inside) - begin);
    const std::string_view extreme = written_extremes[random() % written_extremes.size()];
    const bool is_everywhere = number.size() > 2 && random() % 4 == 0;
    for (std::size_t at = begin; at != std::string::npos;) {
        text.replace(at, number.size(), extreme);
        at = is_everywhere ? text.find(number, at + extreme.size()) : std::string::npos;
    }
}

void plant_binary(std::string& bytes, std::minstd_rand& random) {
    const std::int64_t extreme = binary_extremes[random() % binary_extremes.size()];
    const std::size_t at = random() % bytes.size() / 4 * 4;
    std::memcpy(bytes.data() + at, &extreme, std::min(sizeof extreme, bytes.size() - at));
}

std::size_t mutate(std::uint8_t* data, std::size_t size, std::size_t max_size,
                   std::minstd_rand& random) {
    std::string bytes(fuzz::Input(data, size).bytes);
    if (bytes.empty() || random() % 3 != 0) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    const bool is_binary = std::ranges::count(bytes, '\0') > std::ssize(bytes) / 8;
    for (auto left = 1 + random() % 4; left > 0; --left) {
        (is_binary && random() % 4 != 0 ? plant_binary : plant_written)(bytes, random);
    }
    constexpr std::size_t skipped = fuzz::Input::control_bytes;
    return skipped + bytes.copy(reinterpret_cast<char*>(data) + skipped, max_size - skipped);
}

} // namespace

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                    unsigned seed) {
    std::minstd_rand random(seed);
    // Thorough inputs reach more code, and would crowd out the quick ones if they bred true.
    const unsigned odds = fuzz::Input(data, size).is_thorough ? 4 : 64;
    const std::size_t new_size = mutate(data, size, max_size, random);
    if (new_size >= fuzz::Input::control_bytes) {
        data[fuzz::Input::thorough_byte] = random() % odds == 0 ? 1 : 0;
    }
    return new_size;
}
