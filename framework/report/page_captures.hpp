// The page's leading figures, for each capture and for all together.
#pragma once

#include "report/page_json.hpp"
#include "report/runs.hpp"

namespace host {

class PageCaptures {
public:
    explicit PageCaptures(const Report& report);

    // The captures that can be picked and have charts: all, up to a limit, and every straggler.
    const std::vector<std::int64_t>& shown() const { return shown_; }
    // The index in shown(), if the capture is there.
    std::optional<std::size_t> place_of(Int capture) const {
        return has(capture) ? captures_[*capture].place : std::nullopt;
    }

    // The keys `captureCount`, `runs`, `synthetic`, `all` and `captures`.
    void write(PageJson& json) const;

private:
    using Division = std::array<Mean, 4>; // compute, exposed communication, exposed copy, idle

    struct Figures {
        Division window;
        Division step;
        std::int64_t steps = 0;
        Mean step_ns; // without each capture's first step, which is warm-up
        Mean kernel_ns;
        Int peak_bytes;
        Int capacity_bytes;

        void write(PageJson& json) const;
    };
    struct Capture : Figures {
        Text device_name = Text::null;
        bool is_straggler = false;
        bool is_synthetic = false;
        std::optional<std::size_t> place;
    };

    bool has(Int capture) const {
        return capture && *capture >= 0 && *capture < std::ssize(captures_);
    }
    // Calls visit(figures, row) for the row's capture and for all_.
    template <class Visit> void gather(const View& rows, const Visit& visit);
    void gather_figures();
    void gather_marks();
    void choose_shown();

    const Report& report_;
    std::vector<Capture> captures_;
    Figures all_;
    std::vector<std::int64_t> shown_;
};

} // namespace host
