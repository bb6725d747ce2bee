#include <analysis/spans.hpp>

namespace analysis {

void Reader::enter(std::int64_t era) {
    eras_[era_] = current_;
    era_ = era;
    current_ = eras_[era];
}

Interval Reader::window(const msprof::Context& context) {
    enter(era_);
    const std::int64_t busiest =
        std::ranges::max_element(eras_, {}, [](auto& era) { return era.second.spans; })->first;
    const auto has_work = [&](std::int64_t number) {
        return eras_.contains(number) && eras_.at(number).spans > 0;
    };
    std::int64_t first = busiest;
    std::int64_t last = busiest;
    while (has_work(first - 1)) {
        --first;
    }
    while (has_work(last + 1)) {
        ++last;
    }
    Interval extent = Era{}.extent;
    for (const auto& [number, era] : eras_) {
        if (number >= first && number <= last) {
            extent = extent.hull(era.extent);
        } else if (era.spans > 0) {
            context.error(
                {}, "device work dated days from the rest has a broken timestamp, and was left out",
                era.spans);
        }
    }
    return Interval::of(extent.start, extent.length());
}

Reader& Readers::of(const msprof::Context& context, const msprof::Batch& batch) {
    if (readers_.empty() || readers_.back().name() != batch.provider()) {
        readers_.emplace_back(batch.provider());
    }
    readers_.back().open(context, batch);
    return readers_.back();
}

Reader* Readers::leading() {
    const auto weight = [](const Reader& reader) {
        return reader.compute_spans() * 2 + (reader.traces_launches() ? 1 : 0);
    };
    const auto best = std::ranges::max_element(readers_, {}, weight);
    return best != readers_.end() && weight(*best) > 0 ? &*best : nullptr;
}

} // namespace analysis
