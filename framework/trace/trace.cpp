// One thread merges the spans and gives them tracks; all of them format and compress.
#include "trace/trace.hpp"

#include "base/names.hpp"
#include "base/threads.hpp"
#include "report/runs.hpp"
#include "trace/gzip.hpp"
#include "trace/tracks.hpp"

#include <msprof/formats.hpp>

#include <fmt/format.h>

#include <utility>

namespace host {
namespace {

struct Launch {
    std::int64_t track = 0; // 0 if there is none
    std::int64_t start = 0;
};

// The latest host calls by correlation. Work that is queued behind more calls than this gets no
// arrow.
class RecentLaunches {
public:
    void add(std::int64_t correlation, Launch launch) {
        constexpr std::size_t least_remembered = 100'000;
        if (newer_.size() == least_remembered) {
            older_.clear();
            std::swap(older_, newer_);
        }
        newer_[correlation] = launch;
    }

    Launch find(std::int64_t correlation) const {
        for (const auto* launches : {&newer_, &older_}) {
            if (const auto found = launches->find(correlation); found != launches->end()) {
                return found->second;
            }
        }
        return {};
    }

private:
    boost::unordered_flat_map<std::int64_t, Launch> newer_;
    boost::unordered_flat_map<std::int64_t, Launch> older_;
};

struct Event {
    PackedSpan span;
    std::int64_t track;
    Launch launch;
};

// Consecutive events of one capture.
struct alignas(64) Chunk {
    std::int64_t process = 0;
    std::int64_t first_number = 0; // events are numbered through the trace, to name their arrows
    std::vector<Event> events;
    std::string details;
    std::string metadata; // in a capture's last chunk
    GzipPiece piece;
};

std::map<std::int64_t, std::string> process_names(const Report& report) {
    const View captures = report.table("captures").view();
    const bool names_paths = find_runs(report).size() > 1;
    std::map<std::int64_t, std::string> names;
    for (std::size_t row = 0; row < captures.size; ++row) {
        const std::int64_t capture = *captures.ints("capture")[row];
        const Int rank = captures.ints("rank")[row];
        std::string& name = names[capture];
        name = rank ? fmt::format("rank {}", *rank) : fmt::format("capture {}", capture);
        if (names_paths) {
            name +=
                fmt::format(" ({}, capture {})", report.text(captures.texts("path")[row]), capture);
        }
    }
    return names;
}

// `kind` is "process" or "thread".
void append_metadata(std::string& out, const char* kind, std::int64_t process, std::int64_t track,
                     std::string_view name, std::int64_t position) {
    const auto lead = [&](const char* what) {
        out += fmt::format(",\n"
                           R"({{"ph":"M","name":"{0}_{1}","pid":{2},"tid":{3},"args":{{"{1}":)",
                           kind, what, process, track);
    };
    lead("name");
    append_json(out, name);
    out += "}}";
    lead("sort_index");
    out += fmt::format("{}}}}}", position);
}

// Cuts the sorted spans into chunks, at places that depend on the spans alone.
class Layout {
public:
    Layout(const Report& report, SortedSpans& spans)
        : report_(report), spans_(spans), names_(process_names(report)), next_(spans.next()),
          tracks_(std::ssize(names_) + 1) {}

    std::int64_t count() const { return count_; }

    bool fill(Chunk& chunk) {
        constexpr std::size_t text_per_chunk = 1 << 20;
        constexpr std::size_t text_per_event = 128;
        if (!next_) {
            return false;
        }
        const std::int64_t capture = next_->capture;
        chunk.process = capture + 1;
        chunk.first_number = count_;
        chunk.events.clear();
        chunk.details.clear();
        chunk.metadata.clear();
        for (std::size_t size = 0; next_ && next_->capture == capture && size < text_per_chunk;
             next_ = spans_.next()) {
            size += text_per_event + next_->span.text_size;
            add(*next_, chunk);
        }
        count_ += std::ssize(chunk.events);
        if (!next_ || next_->capture != capture) {
            close_capture(capture, chunk);
        }
        return true;
    }

private:
    void add(const SortedSpans::Next& next, Chunk& chunk) {
        Event& event = chunk.events.emplace_back(Event{next.span, tracks_.place(next.span)});
        chunk.details.append(next.details, next.span.size() - sizeof next.span);
        if ((next.span.details & 1U) == 0) {
            return;
        }
        const auto correlation = msprof::load<std::int64_t>(next.details, 0);
        if (next.span.kind == msprof::kind::host) {
            launches_.add(correlation, {event.track, next.span.start});
        } else {
            event.launch = launches_.find(correlation);
        }
    }

    void close_capture(std::int64_t capture, Chunk& chunk) {
        append_metadata(chunk.metadata, "process", chunk.process, 0, names_[capture], capture);
        std::int64_t position = 0;
        for (const Tracks::Track& track : tracks_.in_display_order(*report_.strings)) {
            append_metadata(chunk.metadata, "thread", chunk.process, track.id, track.name,
                            position++);
        }
        tracks_ = Tracks(tracks_.next_id());
        launches_ = {};
    }

    const Report& report_;
    SortedSpans& spans_;
    std::map<std::int64_t, std::string> names_;
    std::optional<SortedSpans::Next> next_;
    Tracks tracks_; // ids follow those of the processes, since viewers take both for one series
    RecentLaunches launches_;
    std::int64_t count_ = 0;
};

class Formatter {
public:
    Formatter(const std::vector<ColumnSpec>& details, const StringPool& strings)
        : details_(details), strings_(strings) {
        for (const ColumnSpec& column : details) {
            keys_.push_back(fmt::format(R"(,"{}":)", column.name));
        }
    }

    void format(Chunk& chunk) const {
        std::string& out = chunk.piece.text;
        out.clear();
        const char* details = chunk.details.data();
        std::int64_t number = chunk.first_number;
        for (const Event& event : chunk.events) {
            const PackedSpan& span = event.span;
            out += ",\n"
                   R"({"ph":"X","name":)";
            append_json(out, name_of(span, details));
            out += R"(,"cat":)";
            append_json(out, strings_[span.kind]);
            append_place(out, chunk.process, event.track, span.start);
            append_time(out += R"(,"dur":)", span.duration);
            append_details(out, span.details, details);
            ++number;
            if (event.launch.track != 0) {
                append_arrow_end(out, R"("s")", number, chunk.process, event.launch);
                append_arrow_end(out, R"("f","bp":"e")", number, chunk.process,
                                 {event.track, span.start});
            }
        }
        out += chunk.metadata;
    }

private:
    // In microseconds, written out exactly.
    static void append_time(std::string& out, std::int64_t ns) {
        append_number(out, ns / 1000);
        const fmt::format_int fraction(1000 + ns % 1000);
        out.append(fraction.data(), 4);
        out[out.size() - 4] = '.';
    }

    static void append_place(std::string& out, std::int64_t process, std::int64_t track,
                             std::int64_t ns) {
        append_number(out += R"(,"pid":)", process);
        append_number(out += R"(,"tid":)", track);
        append_time(out += R"(,"ts":)", ns);
    }

    static void append_arrow_end(std::string& out, std::string_view phase, std::int64_t id,
                                 std::int64_t process, Launch at) {
        out.append(",\n"
                   R"({"ph":)")
            .append(phase)
            .append(R"(,"name":"launch","cat":"launch","id":)");
        append_number(out, id);
        append_place(out, process, at.track, at.start);
        out += '}';
    }

    // A span with no name goes by its type, else its kind.
    std::string_view name_of(const PackedSpan& span, const char* details) const {
        if (span.name != Text::null) {
            return strings_[span.name];
        }
        const bool has_type = (span.details & 2U) != 0;
        return strings_[has_type ? msprof::load<Text>(details, 8 * (span.details & 1U))
                                 : span.kind];
    }

    // Ends the event, and moves `words` past its details.
    void append_details(std::string& out, std::uint64_t known, const char*& words) const {
        if (known == 0) {
            out += '}';
            return;
        }
        out += R"(,"args":)";
        const std::size_t brace = out.size();
        for (; known != 0; known &= known - 1, words += 8) {
            const auto column = static_cast<std::size_t>(std::countr_zero(known));
            out += keys_[column];
            with_stored_type(details_[column].type, [&]<class T>(T) {
                if constexpr (std::is_same_v<T, Text>) {
                    append_json(out, strings_[msprof::load<Text>(words, 0)]);
                } else {
                    append_number(out, msprof::load<T>(words, 0));
                }
            });
        }
        out[brace] = '{';
        out += "}}";
    }

    const std::vector<ColumnSpec>& details_;
    const StringPool& strings_;
    Names keys_;
};

} // namespace

std::int64_t write_trace(const Report& report, const TraceFilter& filter, const Sink& sink) {
    SortedSpans spans(report, filter);
    Layout layout(report, spans);
    const Formatter formatter(spans.details(), *report.strings);
    std::vector<Chunk> chunks(slot_count());
    GzipStream gzip(sink);
    const auto add_text = [&](const char* text) {
        chunks[0].piece.text = text;
        chunks[0].piece.compress();
        gzip.add(chunks[0].piece);
    };
    add_text(R"({"displayTimeUnit":"ns","traceEvents":[)");
    run_pipeline([&](std::uint32_t slot) { return layout.fill(chunks[slot]); },
                 {{false,
                   [&](std::uint32_t slot) {
                       formatter.format(chunks[slot]);
                       if (chunks[slot].first_number == 0) {
                           chunks[slot].piece.text[0] = ' '; // no comma before the first event
                       }
                       chunks[slot].piece.compress();
                   }},
                  {true, [&](std::uint32_t slot) { gzip.add(chunks[slot].piece); }}});
    add_text("\n]}\n");
    gzip.finish();
    return layout.count();
}

} // namespace host
