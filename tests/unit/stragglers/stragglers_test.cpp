#include "alignment.hpp"
#include "outliers.hpp"

#include <doctest/doctest.h>

#include <random>

namespace {

using namespace cluster;

struct Trial {
    std::size_t ranks = 0;
    std::int64_t steps = 0;
    double noise = 0;
    double slowdown = 0; // of rank 0
};

// Of 500 jobs, those where exactly the slow rank stands out, or nobody if none is slow.
int right_answers(const Trial& trial) {
    std::mt19937_64 random(trial.ranks);
    std::normal_distribution<double> pace(1, trial.noise);
    int right = 0;
    for (int job = 0; job < 500; ++job) {
        std::vector<Sample> samples;
        for (std::int64_t step = 0; step < trial.steps; ++step) {
            for (std::size_t rank = 0; rank < trial.ranks; ++rank) {
                samples.push_back({step, rank, pace(random) + (rank == 0 ? trial.slowdown : 0)});
            }
        }
        const std::vector<Excess> found = find_excess(samples, trial.ranks, {.relative = 0.01});
        bool as_expected = true;
        for (std::size_t rank = 0; rank < trial.ranks; ++rank) {
            const bool named = found[rank].beyond_noise && found[rank].amount >= 0.03;
            as_expected &= named == (rank == 0 && trial.slowdown > 0);
        }
        right += as_expected ? 1 : 0;
    }
    return right;
}

} // namespace

TEST_CASE("five percent stands out from one percent of noise, and noise alone does not") {
    for (const std::size_t ranks : {4U, 8U, 32U}) {
        for (const std::int64_t steps : {3, 5, 10}) {
            CAPTURE(ranks);
            CAPTURE(steps);
            CHECK(right_answers({ranks, steps, 0.01, 0.05}) >= (steps == 3 ? 490 : 497));
            CHECK(right_answers({ranks, steps, 0.01, 0}) == 500);
        }
    }
}

TEST_CASE("a noisy job raises the bar") {
    for (const std::size_t ranks : {4U, 8U, 32U}) {
        CAPTURE(ranks);
        CHECK(right_answers({ranks, 10, 0.1, 0}) >= 480);
        CHECK(right_answers({ranks, 10, 0.1, 0.3}) >= 480);
    }
}

TEST_CASE("operations find their partners despite cuts, losses, jitter and drift") {
    constexpr std::int64_t ms = 1'000'000;
    constexpr std::uint32_t count = 400;
    for (unsigned seed = 0; seed < 200; ++seed) {
        CAPTURE(seed);
        std::mt19937_64 random(seed);
        const auto below = [&](std::int64_t limit) {
            return static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(limit));
        };
        const std::int64_t skew = below(6 * ms) - 3 * ms;
        const std::int64_t first = below(100);
        const std::int64_t last = count - below(100);
        std::vector<Operation> reference;
        std::vector<Operation> other;
        std::vector<std::uint32_t> places;
        std::int64_t end = 0;
        for (std::uint32_t place = 0; place < count; ++place) {
            end += (place % 20 == 0 ? 30 * ms : ms) + below(ms / 20); // steps of twenty
            reference.push_back(Operation{.end = end, .duration = ms / 2});
            if (place >= first && place < last && below(50) > 0) {
                const std::int64_t error = below(10'000) + end / 50'000;
                other.push_back(Operation{.end = end + skew + error, .duration = ms / 2});
                places.push_back(place);
            }
        }
        const auto found = align(reference, other, {.shift = 0, .tolerance = 200'000});
        REQUIRE(found);
        CHECK(found->places == places);
        CHECK(std::abs(found->shift + skew) < 30'000);
    }
}
