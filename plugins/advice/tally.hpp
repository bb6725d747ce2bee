// Adding up time by name, for the evidence of a finding.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace advice {

// Most rules stay silent, so names are only grouped once somebody asks for them.
class Tally {
public:
    // Borrows the name.
    void add(std::string_view name, std::int64_t time);

    std::int64_t total() const { return total_; }
    // The name with the most time, or nothing.
    std::string_view first() const;
    // The first three, as in "A (1.20 ms), B (800.0 µs)".
    std::string leaders() const;

private:
    struct Entry {
        std::string_view name;
        std::int64_t time;
    };

    std::vector<Entry> top(std::size_t count) const;

    std::vector<Entry> entries_;
    std::int64_t total_ = 0;
};

// Cuts a kernel's C++ signature or an operator's path down to what identifies it in a sentence.
std::string short_name(std::string_view name);

} // namespace advice
