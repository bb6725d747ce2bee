// Chrome trace events from the batches of the host's JSON reader. Keep one Parser in each slot:
//
//   state.parser.for_each(capture, batch, [&](chrome_trace::Event& event) {
//       if (event.phase() != 'X') {
//           return;                              // the rest of the event is never looked at
//       }
//       const auto start = event.start_ns();
//       const auto [stream, task] = event.args({"Stream Id", "Task Id"});
//       if (!start || !event.intact()) {
//           return event.lose();
//       }
//       ...
//   });
#pragma once

#include <chrome_trace/value.hpp>
#include <msprof/formats.hpp>

#include <array>
#include <memory>

namespace chrome_trace {

class Parser;

// Each accessor reads only as far as its field, whatever the order of the keys, and repairs the
// event if it meets broken text on the way. Values and views last until the visit returns.
class Event {
public:
    Event(Parser& parser, std::string_view text, const Value& object)
        : parser_(parser), text_(text), members_(object) {
        // Broken brackets can join many events into one, which must not be passed over unseen.
        constexpr std::size_t unusual_size = 4096;
        if (text.size() > unusual_size ? !object.is_whole_object() : !object.is_object())
            [[unlikely]] {
            repair();
        }
    }

    // 'X', 'M', 's', ...; NUL if there is none.
    char phase() {
        const std::string_view text = get(Field::phase).raw();
        return text.empty() ? '\0' : text.front();
    }
    std::string_view category() { return get(Field::category).raw(); }
    std::string_view name();
    // Numbers or strings: use raw() or integer().
    Value pid() { return get(Field::pid); }
    Value tid() { return get(Field::tid); }
    Value id() { return get(Field::id); }
    msprof::Int start_ns() { return get(Field::start).microseconds_as_ns(); }
    msprof::Int duration_ns() { return get(Field::duration).microseconds_as_ns(); }

    // Calls visit(key, value) for the members of `args` until it returns false. After a repair it
    // starts again from the first.
    template <class Visit> [[gnu::always_inline]] void each_arg(Visit visit) {
        for (bool again = true; again;) {
            const Value args = get(Field::args);
            Children member(args.is_object() ? args : Value());
            while (member.next() && visit(member.key(), member.value())) {
            }
            again = member.broken() && repair();
        }
    }

    // The members of `args` with these keys, each absent if there is none.
    template <std::size_t N>
    std::array<Value, N> args(const std::string_view (&keys)[N]) { // NOLINT(*-c-arrays): deduces N
        std::array<Value, N> found;
        each_arg([&](std::string_view key, const Value& value) {
            bool missing = false;
#pragma GCC unroll 8
            for (std::size_t i = 0; i < N; ++i) {
                found[i] = key == keys[i] ? value : found[i];
                missing |= !found[i];
            }
            return missing;
        });
        return found;
    }

    // False once the event has proved to be beyond repair, or was given up. It then counts as lost.
    bool intact() const { return !lost_; }
    // Gives up an event that lacks what it must have.
    void lose() { lost_ = true; }

private:
    enum class Field : std::uint8_t {
        phase,
        category,
        name,
        pid,
        tid,
        id,
        start,
        duration,
        args,
        other
    };

    [[gnu::always_inline]] static Field field_of(std::string_view key) {
        switch (key.size()) {
        case 2:
            return key == "ph"   ? Field::phase
                   : key == "ts" ? Field::start
                   : key == "id" ? Field::id
                                 : Field::other;
        case 3:
            return key == "cat"   ? Field::category
                   : key == "pid" ? Field::pid
                   : key == "tid" ? Field::tid
                   : key == "dur" ? Field::duration
                                  : Field::other;
        case 4:
            return key == "name" ? Field::name : key == "args" ? Field::args : Field::other;
        default:
            return Field::other;
        }
    }

    static constexpr unsigned bit(Field field) { return 1U << static_cast<unsigned>(field); }

    Value get(Field field) {
        return (seen_ & bit(field)) != 0 || advance_to(field)
                   ? members_.sibling(fields_[static_cast<std::size_t>(field)])
                   : Value();
    }

    [[gnu::noinline]] bool advance_to(Field wanted) {
        do {
            Children members = members_; // a copy stays in registers
            while (members.next()) {
                const Field field = field_of(members.key());
                fields_[static_cast<std::size_t>(field)] = members.position();
                seen_ |= bit(field);
                if (field == wanted) {
                    members_ = members;
                    return true;
                }
            }
            members_ = members;
        } while (members_.broken() && repair());
        return false;
    }

    // Starts again on repaired text. Only one attempt is made.
    bool repair();

    Parser& parser_;
    std::string_view text_;
    Children members_;
    std::array<const std::uint32_t*, static_cast<std::size_t>(Field::other) + 1> fields_;
    unsigned seen_ = 0;
    bool repaired_ = false;
    bool lost_ = false;
};

// Holds reusable buffers and nothing else, so a copy is simply a new parser.
class Parser {
public:
    Parser();
    Parser(const Parser& /*other*/) : Parser() {}
    Parser& operator=(const Parser& /*other*/) { return *this; } // NOLINT(*-self-assignment)
    ~Parser();

    // Calls visit(Event&) for each element, and lost(index) for those that did not stay intact.
    template <class Visit, class Lost>
    void for_each(const msprof::JsonBatch& batch, Visit visit, Lost lost) {
        for (std::size_t index = 0; index < batch.size(); ++index) {
            Event event(*this, batch[index], open(batch, index));
            if (event.intact()) {
                visit(event);
            }
            if (!event.intact()) [[unlikely]] {
                lost(index);
            }
        }
    }

    // The same, reporting the lost events as an error and returning how many there were.
    template <class Visit>
    std::int64_t for_each(const msprof::Context& context, const msprof::JsonBatch& batch,
                          Visit visit) {
        std::int64_t lost = 0;
        std::size_t first = 0;
        for_each(batch, visit, [&](std::size_t index) { first = lost++ == 0 ? index : first; });
        if (lost != 0) {
            context.error(batch.place(first), "damaged trace events were left out", lost);
        }
        return lost;
    }

    // A string with its escapes decoded, or as written if they are not JSON's (a Windows path).
    // It lasts until the parser moves to another event or document.
    std::string_view text(const Value& value) {
        const std::string_view raw = value.raw();
        return raw.find('\\') == std::string_view::npos ? raw : unescape(raw);
    }

    // A small document, such as a trace's envelope, repaired and read as far as it goes.
    Value document(std::string_view text);

private:
    friend class Event;
    struct Buffers;

    // Absent if the element needs repair. Elements must be opened in order, from the first.
    Value open(const msprof::JsonBatch& batch, std::size_t index);
    std::string_view unescape(std::string_view raw);

    std::unique_ptr<Buffers> buffers_;
};

inline std::string_view Event::name() { return parser_.text(get(Field::name)); }

} // namespace chrome_trace
