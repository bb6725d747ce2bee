#include "base/threads.hpp"
#include "input/readers.hpp"
#include "input/scan.hpp"
#include "input/text_start.hpp"

#include <msprof/text.hpp>

#include <algorithm>
#include <utility>

namespace host {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t max_element_bytes = std::size_t{16} << 20;
constexpr std::size_t max_head_bytes = std::size_t{16} << 20;
constexpr std::string_view blanks = " \t\r\n";

int nesting_of(char byte) {
    return (byte == '{' || byte == '[' ? 1 : 0) - (byte == '}' || byte == ']' ? 1 : 0);
}

// Takes JSON punctuation off the front of a text, noting whether the text ran out first.
class Lookahead {
public:
    explicit Lookahead(std::string_view text) : text_(text) {}

    bool take(char wanted) {
        if (at_end() || text_.front() != wanted) {
            return false;
        }
        text_.remove_prefix(1);
        return true;
    }

    // The rest of a string whose opening quote was taken.
    std::optional<std::string_view> take_string() {
        for (std::size_t at = 0; at < text_.size(); at += text_[at] == '\\' ? 2 : 1) {
            if (text_[at] == '"') {
                const std::string_view content = text_.substr(0, at);
                text_.remove_prefix(at + 1);
                return content;
            }
        }
        text_ = text_.substr(text_.size());
        return std::nullopt;
    }

    bool take_key() { return take('"') && take_string() && take(':'); }

    char take_any() {
        const char byte = text_.front();
        text_.remove_prefix(1);
        return byte;
    }

    bool at_end() {
        text_.remove_prefix(std::min(text_.find_first_not_of(blanks), text_.size()));
        return text_.empty();
    }
    std::string_view rest() const { return text_; }

private:
    std::string_view text_;
};

// What follows the bracket that opens the array, in a document that is sound up to there.
std::optional<std::string_view> find_array(Lookahead text, std::string_view key) {
    if (!text.take('{')) {
        return text.take('[') ? std::optional(text.rest()) : std::nullopt;
    }
    for (std::int64_t depth = 1; depth > 0 && !text.at_end();) {
        const char byte = text.take_any();
        if (byte == '"' && text.take_string() == key && depth == 1 && text.take(':') &&
            text.take('[')) {
            return text.rest();
        }
        depth += nesting_of(byte);
    }
    return std::nullopt;
}

// The same where punctuation cannot be trusted: at the first object that directly follows the key.
std::optional<std::string_view> find_array_loosely(std::string_view text, std::string_view key) {
    for (std::size_t at = key.empty() ? npos : text.find(key); at != npos;
         at = text.find(key, at + 1)) {
        for (Lookahead ahead(text.substr(at + key.size())); !ahead.at_end();) {
            if (Lookahead object = ahead; object.take('{') && object.take_key()) {
                return ahead.rest();
            }
            if (std::string_view("\":[]{}").find(ahead.take_any()) == npos) {
                break;
            }
        }
    }
    return std::nullopt;
}

// The same where zeros have taken the key's place: at them, unless they have spared the bracket.
std::optional<std::string_view> find_array_at_zeros(std::string_view text) {
    const std::size_t zeros = text.find('\0');
    if (zeros == npos) {
        return std::nullopt;
    }
    const std::size_t brace = std::min(text.find_first_of("{}", zeros), text.size());
    return text.substr(msprof::trim(text.substr(0, brace)).ends_with('[') ? brace : zeros);
}

// Whether the bracket that `text` begins with ends the array, as against being a stray one that
// more elements follow. Empty until enough has been read to tell.
std::optional<bool> ends_array(std::string_view text, bool is_complete) {
    constexpr std::size_t reach = 4096;
    Lookahead ahead(text.substr(0, reach));
    while (ahead.take(']') || ahead.take('}')) {
    }
    if (ahead.take(',') && ahead.take('{') && ahead.take_key()) {
        return false;
    }
    return ahead.at_end() && !is_complete && text.size() < reach ? std::nullopt
                                                                 : std::optional(true);
}

// Where the next element begins, or the array ends, after the broken element that `text` begins
// with. Quotes cannot be trusted here, so this goes by punctuation, minding inner arrays of
// objects.
std::size_t resynchronise(std::string_view text, bool is_complete) {
    int inner_arrays = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char byte = text[at];
        if (byte != '[' && byte != '}' && byte != ',' && byte != '\0') {
            continue;
        }
        Lookahead ahead(text.substr(at + 1));
        const std::size_t next = ahead.at_end() ? npos : text.size() - ahead.rest().size();
        inner_arrays = byte == '\0' ? 0 : inner_arrays;
        if (byte == '[' && at != 0) { // one between elements is a stray
            inner_arrays += ahead.take('{') ? 1 : 0;
        } else if (byte != '}') {
            if (inner_arrays == 0 && ahead.take('{') && ahead.take_key()) {
                return next;
            }
        } else if (ahead.take(']') && inner_arrays-- == 0) {
            inner_arrays = 0;
            if ((ahead.take(',') && ahead.take_key()) ||
                (ahead.take('}'), ahead.at_end() && is_complete)) {
                return next;
            }
        }
        if (ahead.at_end()) {
            break;
        }
    }
    return npos;
}

class JsonFormat : public Format {
public:
    JsonFormat(std::string_view key, Trouble& trouble)
        : key_(key), trouble_(trouble), slots_(slot_count()) {}

    const std::string& envelope() const { return envelope_; }

    std::size_t cut(std::uint32_t index, const Block& block) override {
        Slot& slot = slots_[index];
        slot.elements.clear();
        slot.suspects.clear();
        // What was left over is scanned again from its start, so wait until as much again has come.
        if (!block.ends_run && block.bytes.size() < wait_for_) {
            return 0;
        }
        std::string_view text = block.bytes;
        if (phase_ == Phase::before && !enter_array(block, text)) {
            return stop;
        }
        if (phase_ == Phase::inside) {
            take_elements(block, text, slot);
            refuse_oversized(block, slot);
        }
        if (phase_ == Phase::after) {
            envelope_ += std::exchange(text, {});
            if (envelope_.size() > max_item_bytes) {
                trouble_.lost(block.at(0),
                              "refused: more than the limit of 64 MiB lies outside the array");
                return stop;
            }
        }
        wait_for_ = std::min(2 * text.size(), max_item_bytes);
        return block.bytes.size() - text.size();
    }

    const void* prepare(std::uint32_t index, const Block& block) override {
        Slot& slot = slots_[index];
        slot.offsets.clear();
        for (const msprof_string& element : slot.elements) {
            slot.offsets.push_back(
                block.at(static_cast<std::size_t>(element.data - block.bytes.data())).position);
        }
        slot.suspects.resize(slot.elements.size());
        slot.batch = {block.path, slot.elements.data(), slot.offsets.data(), slot.suspects.data(),
                      slot.elements.size()};
        return slot.elements.empty() ? nullptr : &slot.batch;
    }

private:
    enum class Phase : std::uint8_t { before, inside, after };

    struct alignas(64) Slot {
        std::vector<msprof_string> elements;
        std::vector<std::uint8_t> suspects;
        std::vector<std::int64_t> offsets;
        msprof_json_elements batch{};

        void add_suspect(std::string_view text) {
            suspects.resize(elements.size());
            suspects.push_back(1);
            elements.push_back({text.data(), text.size()});
        }
    };

    // Returns false if there is no array to come.
    bool enter_array(const Block& block, std::string_view& text) {
        const std::size_t mark = byte_order_mark(block, trouble_);
        if (mark == stop) {
            return false;
        }
        const std::string_view head = text.substr(0, max_head_bytes).substr(mark);
        const bool is_all = block.ends_run || text.size() >= max_head_bytes;
        auto rest = find_array(Lookahead(head), key_);
        if (!rest && is_all) {
            rest = find_array_loosely(head, key_);
        }
        if (!rest && is_all) {
            rest = find_array_at_zeros(head);
            if (rest) {
                trouble_.lost(block.at(0), "zero bytes hide where the array of events begins");
            }
        }
        if (rest) {
            envelope_.assign(head.data(), rest->data());
            text = {rest->data(), text.end()};
            phase_ = Phase::inside;
        } else if (is_all && !Lookahead(head).take('{')) {
            trouble_.lost(block.at(0), "the file is empty or is not JSON");
        } else if (is_all) {
            trouble_.lost(block.at(0), "no array '" + std::string(key_) + "' begins before the " +
                                           (text.size() < max_head_bytes ? "end of the file"
                                                                         : "limit of 16 MiB"));
        }
        return rest || !is_all;
    }

    // Two surplus brackets make one element of all that is left of the document. So an element that
    // nothing follows yet is taken back until more comes, and at the end if it holds others.
    static void take_back_last(const Block& block, std::string_view& text, Slot& slot) {
        if (text.empty() && slot.elements.size() > slot.suspects.size()) {
            const std::string_view last(slot.elements.back().data, text.data());
            if (block.ends_run ? resynchronise(last, true) != npos
                               : last.size() <= max_element_bytes) {
                slot.elements.pop_back();
                text = last;
            }
        }
    }

    // Says so if a suspect element is not so much damaged as past a limit.
    void name_limit(const Place& place, std::string_view element) {
        if (element.size() > max_element_bytes) {
            trouble_.lost(place, "refused: an event is past the limit of 16 MiB");
            return;
        }
        int depth = 0;
        if (std::ranges::any_of(
                element, [&](char byte) { return (depth += nesting_of(byte)) > max_json_depth; })) {
            trouble_.lost(place, "refused: an event is nested past the limit of 1,024 levels");
        }
    }

    // One that ended before its size was noticed fares as any other.
    void refuse_oversized(const Block& block, Slot& slot) {
        if (block.bytes.size() <= max_element_bytes) {
            return;
        }
        slot.suspects.resize(slot.elements.size());
        for (std::size_t i = 0; i < slot.elements.size(); ++i) {
            msprof_string& element = slot.elements[i];
            if (element.size > max_element_bytes && slot.suspects[i] == 0) {
                name_limit(block.at(static_cast<std::size_t>(element.data - block.bytes.data())),
                           {element.data, element.size});
                element.size = 1;
                slot.suspects[i] = 1;
            }
        }
    }

    void take_elements(const Block& block, std::string_view& text, Slot& slot) {
        for (;;) {
            JsonEnd end = is_discarding_ ? JsonEnd::damaged : split_json(text, slot.elements);
            if (end == JsonEnd::closed) {
                const auto ends = ends_array(text, block.ends_run);
                if (ends.value_or(true)) {
                    phase_ = ends ? Phase::after : Phase::inside;
                    return;
                }
                end = JsonEnd::damaged;
            }
            take_back_last(block, text, slot);
            // An element that never closes may have a surplus bracket, with whole ones after it.
            const bool never_closes = block.ends_run || text.size() > max_element_bytes;
            const std::size_t next = end == JsonEnd::damaged || never_closes
                                         ? resynchronise(text, block.ends_run)
                                         : npos;
            if (next == npos || (end != JsonEnd::damaged && next > max_element_bytes)) {
                break;
            }
            if (!std::exchange(is_discarding_, false)) {
                slot.add_suspect(text.substr(0, text.find_last_not_of(", \t\r\n", next - 1) + 1));
                name_limit(block.at(block.bytes.size() - text.size()), text.substr(0, next));
            }
            text.remove_prefix(next);
        }
        give_up_on_rest(block, text, slot);
    }

    // Drops what is left of `text` if it can never become a whole element.
    void give_up_on_rest(const Block& block, std::string_view& text, Slot& slot) {
        const Place here = block.at(block.bytes.size() - text.size());
        if (block.ends_run) {
            trouble_.lost(here, "the file is cut off: it ends inside its array of events");
            if (!text.empty() && !is_discarding_) {
                slot.add_suspect(msprof::trim(text));
            }
            envelope_ += Lookahead(envelope_).take('{') ? "]}" : "]";
            text = text.substr(text.size());
        } else if (text.size() > max_element_bytes) {
            if (!std::exchange(is_discarding_, true)) {
                name_limit(here, text);
                slot.add_suspect(text.substr(0, 1)); // so that it is counted with the other losses
            }
            constexpr std::size_t kept_for_lookahead = 4096;
            text = text.substr(text.size() - kept_for_lookahead);
        }
    }

    std::string_view key_;
    Trouble& trouble_;
    std::vector<Slot> slots_;
    Phase phase_ = Phase::before;
    bool is_discarding_ = false;
    std::size_t wait_for_ = 0;
    std::string envelope_;
};

} // namespace

msprof_status read_json_array(const ReadEnvironment& environment, msprof_source source,
                              std::string_view key, msprof_sink sink, const TextVisitor& envelope) {
    Trouble trouble(environment.diagnostics);
    JsonFormat format(key, trouble);
    const msprof_status status = read_blocks(environment, source, format, trouble, sink);
    if (status != MSPROF_FAILED) {
        envelope(format.envelope());
    }
    return status;
}

} // namespace host
