// Taking apart the lines of MindSpore's headerless text files.
#pragma once

#include <msprof/decimal.hpp>
#include <msprof/formats.hpp>
#include <msprof/text.hpp>

#include <utility>

namespace mindspore {

// A cursor over fields that blanks separate, or blanks and one other character.
class Fields {
public:
    explicit Fields(std::string_view line, char separator = ' ')
        : rest_(line), separator_(separator) {}

    bool at_end() const { return rest_.empty(); }

    // Whether the last field was followed by the separator, not merely by a blank.
    bool is_joined() const { return is_joined_; }

    std::string_view next_word() {
        std::size_t size = 0;
        while (size < rest_.size() && !ends_field(rest_[size])) {
            ++size;
        }
        const std::string_view word = rest_.substr(0, size);
        rest_.remove_prefix(size);
        skip_gap();
        return word;
    }

    // Plain digits only, so that a time which a spreadsheet has rounded is refused.
    msprof::Int next_integer() {
        const msprof::Int value = msprof::take_integer(rest_);
        if (!rest_.empty() && !ends_field(rest_.front())) [[unlikely]] {
            next_word();
            return std::nullopt;
        }
        skip_gap();
        return value;
    }

private:
    bool ends_field(char c) const { return c == separator_ || c == ' ' || c == '\t'; }

    void skip_gap() {
        is_joined_ = false;
        for (; !rest_.empty() && ends_field(rest_.front()); rest_.remove_prefix(1)) {
            if (rest_.front() > ' ' && std::exchange(is_joined_, true)) {
                return; // an empty field follows
            }
        }
    }

    std::string_view rest_;
    char separator_;
    bool is_joined_ = false;
};

// The host takes no span that starts or lasts beyond these.
constexpr bool is_plausible(msprof::Int start_ns, msprof::Int duration_ns) {
    return start_ns && duration_ns && *start_ns >> 62 == 0 && *duration_ns >> 53 == 0;
}

// Counts a line as lost. `form` says what it should have looked like.
[[gnu::cold]] inline void report_line(const msprof::Context& context,
                                      const msprof::LineBatch& lines, std::size_t index,
                                      std::string_view form) {
    context.error(lines.place(index),
                  lines.is_open(index) ? "the file ends within a line"
                                       : "a record is not of the form '" + std::string(form) + "'");
}

} // namespace mindspore
