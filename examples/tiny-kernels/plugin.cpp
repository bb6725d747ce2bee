// An analysis: advises fusing kernels when many are too short to be worth their launch.
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

constexpr Option<std::int64_t> limit_ns{"limit_ns", "5000", "A shorter kernel is tiny"};
constexpr Option<double> min_share{"min_share", "0.25",
                                   "The share of tiny kernels worth a finding"};

class TinyKernels {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Finds kernels that are too short to be worth their launch",
                .needs = {Need{"spans"}.streamed()},
                .provides = {tables::findings},
                .options = {limit_ns, min_share}};
    }

    explicit TinyKernels(Capture& capture) : limit_ns_(capture.option(limit_ns)) {}

    // Spans pass through in batches, so memory does not grow with the capture.
    void consume(Capture& /*capture*/, const Batch& spans) {
        const auto kinds = spans.texts("kind");
        const auto durations = spans.ints("duration_ns");
        for (std::size_t row = 0; row < spans.size(); ++row) {
            if (kinds[row] == kind::compute) {
                ++kernels_;
                tiny_ += durations[row] < limit_ns_ ? 1 : 0;
            }
        }
    }

    void run(Capture& capture) const {
        if (tiny_ == 0) {
            return;
        }
        const double share = static_cast<double>(tiny_) / static_cast<double>(kernels_);
        if (share >= capture.option(min_share)) {
            capture.rows(tables::findings)
                .add("tiny_kernels", "low", format_share(share) + " of the kernels are tiny",
                     format_count(tiny_) + " of " + format_count(kernels_) + " ran for under " +
                         format_duration(limit_ns_),
                     "Fuse neighbouring element-wise operators", std::nullopt, "kernels");
        }
    }

private:
    std::int64_t limit_ns_;
    std::int64_t kernels_ = 0;
    std::int64_t tiny_ = 0;
};

} // namespace

MSPROF_PLUGIN(TinyKernels)
