#pragma once

#include "tables/table.hpp"

#include <msprof/context.hpp>

#include <atomic>
#include <mutex>
#include <tuple>

namespace host {

using msprof::Place;

// `path` as the report shows it: relative to the folder that holds all input, or else its
// last part alone.
std::string relative_path(std::string_view path, std::string_view root);

// Collects trouble from any number of threads. The result does not depend on their order.
class Diagnostics {
public:
    // One reading of some files. Trouble that one pass after another meets counts once.
    enum class Pass : std::uint32_t { none }; // NOLINT(performance-enum-size)
    Pass begin_pass() { return Pass{++passes_}; }

    void report(std::uint32_t severity, msprof_place place, std::string_view message,
                std::int64_t count = 1, Pass pass = Pass::none);
    void error(msprof_place place, std::string_view message, std::int64_t count = 1) {
        report(MSPROF_ERROR, place, message, count);
    }

    // As one pass.
    void take(const Diagnostics& other);

    // Nothing is recorded, from any thread, until each mute() has had its unmute().
    void mute() { ++mutes_; }
    void unmute() { --mutes_; }

    // What has been reported so far is not counted again when the input is read a second time.
    void settle();

    // Rows for `diagnostics`, less the column `plugin`.
    Table to_table(std::string_view root, StringPool& strings) const;

private:
    struct Tally {
        std::int64_t position = null_int;
        std::uint32_t unit = MSPROF_AT_BYTE;
        std::int64_t count = 0;
        Pass last_pass = Pass::none;
        std::int64_t in_last_pass = 0;
        bool is_settled = false;
    };
    using Key = std::tuple<std::uint32_t, std::string, std::string>; // severity, path, message

    std::atomic<std::uint32_t> passes_ = 0;
    std::atomic<int> mutes_ = 0;
    std::mutex mutex_;
    std::map<Key, Tally, std::less<>> tallies_;
};

} // namespace host
