// Reading a line of known shape from left to right.
#pragma once

#include <msprof/decimal.hpp>

namespace mindspore {

// Once a step fails the scanner stays failed, so a caller asks only at the end.
class Scanner {
public:
    explicit Scanner(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

    bool ok() const { return ok_; }
    bool finished() const { return ok_ && at_ == end_; }
    std::string_view rest() const { return {at_, static_cast<std::size_t>(end_ - at_)}; }

    // Passes over `text` if it comes next.
    bool take(std::string_view text) {
        const bool found = rest().starts_with(text);
        at_ += found ? text.size() : 0;
        return found;
    }

    void expect(std::string_view text) { ok_ &= take(text); }

    // Moves to just after the next `mark`.
    Scanner& after(char mark) {
        const std::size_t at = rest().find(mark);
        ok_ &= at != std::string_view::npos;
        at_ = ok_ ? at_ + at + 1 : end_;
        return *this;
    }

    Scanner& blanks() {
        while (at_ != end_ && (*at_ == ' ' || *at_ == '\t')) {
            ++at_;
        }
        return *this;
    }

    bool at_digit() const { return at_ != end_ && msprof::detail::is_digit(*at_); }

    // A number from 0 to `most`, after any blanks; 0 on failure.
    std::int64_t number(std::int64_t most = std::numeric_limits<std::int64_t>::max()) {
        const char* const first = blanks().at_;
        std::uint64_t value = 0;
        at_ = msprof::detail::take_digits(at_, end_, value);
        ok_ &= at_ != first && at_ - first <= 19 && value <= static_cast<std::uint64_t>(most);
        return ok_ ? static_cast<std::int64_t>(value) : 0;
    }

private:
    const char* at_;
    const char* end_;
    bool ok_ = true;
};

// Removes and returns the last word of a line whose first words may hold blanks.
inline std::string_view take_last_word(std::string_view& text) {
    const auto is_blank = [&](std::size_t at) { return text[at] == ' ' || text[at] == '\t'; };
    std::size_t size = text.size();
    for (; size > 0 && !is_blank(size - 1); --size) {
    }
    const std::string_view word = text.substr(size);
    for (; size > 0 && is_blank(size - 1); --size) {
    }
    text = text.substr(0, size);
    return word;
}

} // namespace mindspore
