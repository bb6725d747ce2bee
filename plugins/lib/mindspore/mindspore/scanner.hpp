// Reading a line of known shape from left to right.
#pragma once

#include <msprof/decimal.hpp>
#include <msprof/formats.hpp>

namespace mindspore {

// Once a step fails the scanner stays failed, so a caller asks only at the end.
//
// The text must be a batch's line or the rest of one: the scanner reads whole words, and relies on
// the line break to end a field. Its steps are always inlined, so that each field of a format has
// branches of its own, which are then predictable.
class Scanner {
public:
    explicit Scanner(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

    bool ok() const { return ok_; }
    bool at_end() const { return at_ >= end_; }
    bool at_blank() const { return *at_ == ' ' || *at_ == '\t'; }
    bool follows_blank() const { return at_[-1] == ' ' || at_[-1] == '\t'; }
    bool at_digit() const { return msprof::detail::is_digit(*at_); }
    bool finished() const { return ok_ && at_end(); }
    std::string_view rest() const { return {std::min(at_, end_), end_}; }

    // Whether `text`, of up to 32 bytes and not ending in a blank, comes next.
    [[gnu::always_inline]] bool at(std::string_view text) const {
        return std::memcmp(at_, text.data(), text.size()) == 0;
    }

    // Passes over `text` if it comes next.
    [[gnu::always_inline]] bool take(std::string_view text) {
        if (!at(text)) {
            return false;
        }
        at_ += text.size();
        return true;
    }

    // As `take`, with any blanks before it.
    [[gnu::always_inline]] bool take_separator(std::string_view text) {
        return take(text) || blanks().take(text);
    }

    [[gnu::always_inline]] void expect(std::string_view text) { require(take_separator(text)); }

    // Moves to just after the next `mark`.
    Scanner& after(char mark) {
        const std::size_t found = rest().find(mark);
        require(found != std::string_view::npos);
        at_ = ok_ ? at_ + found + 1 : end_;
        return *this;
    }

    [[gnu::always_inline]] Scanner& blanks() {
        if (*at_ == ' ') {
            ++at_;
        }
        while (static_cast<unsigned char>(*at_) <= ' ' && at_blank()) { // the padding of a column
            const std::uint64_t others = msprof::load<std::uint64_t>(at_, 1) ^ spaces;
            at_ += 1 + static_cast<unsigned>(std::countr_zero(others | UINT64_C(1) << 63)) / 8;
        }
        return *this;
    }

    // Passes over up to eight spaces if they reach `place`, where a padded column usually ends.
    // Unlike after `blanks`, the processor can then begin the next field before this one is done.
    [[gnu::always_inline]] Scanner& pad_to(const char* place) {
        const auto count = static_cast<std::size_t>(place - at_);
        if (count - 1 < 8 &&
            (msprof::load<std::uint64_t>(at_, 0) ^ spaces) << (64 - 8 * count) == 0) [[likely]] {
            at_ = place;
        }
        return *this;
    }

    // The text up to the next blank.
    std::string_view word() {
        const std::string_view text = blanks().rest();
        while (!at_end() && !at_blank()) {
            ++at_;
        }
        return text.substr(0, text.size() - rest().size());
    }

    // A number from 0 to `most`, after any blanks; 0 on failure. Plain digits only, so that a time
    // which a spreadsheet has rounded is refused.
    [[gnu::always_inline]] std::int64_t number(std::int64_t most = INT64_MAX) {
        std::uint64_t value = 0;
        const std::size_t size = blanks().take_digits(value);
        return require(size - 1 < 19 && value <= static_cast<std::uint64_t>(most))
                   ? static_cast<std::int64_t>(value)
                   : 0;
    }

    // The same for what msprof::parse_decimal accepts.
    [[gnu::always_inline]] std::int64_t decimal(int scale, std::int64_t most) {
        const char* const first = blanks().at_;
        const auto places = static_cast<std::size_t>(scale);
        std::uint64_t value = 0;
        const std::size_t whole = take_digits(value);
        const std::size_t fraction = take(".") ? take_more_digits(value) : 0;
        if (whole - 1 < 18 - places && fraction <= places && (*at_ | 0x20) != 'e') [[likely]] {
            value *= msprof::detail::powers_of_ten[places - fraction];
        } else {
            at_ = first + std::strspn(first, "0123456789.eE+-");
            value = msprof::parse_decimal({first, at_}, scale).value_or(-1);
        }
        return require(value <= static_cast<std::uint64_t>(most)) ? static_cast<std::int64_t>(value)
                                                                  : 0;
    }

private:
    static constexpr std::uint64_t spaces = 0x2020202020202020;

    [[gnu::always_inline]] bool require(bool condition) {
        if (!condition) [[unlikely]] {
            ok_ = false;
        }
        return condition;
    }

    // Both return how many there were.
    [[gnu::always_inline]] std::size_t take_digits(std::uint64_t& value) {
        if (!msprof::detail::is_digit(at_[1]) && at_digit()) { // kinds, flags and small counts
            value = static_cast<unsigned>(*at_++ - '0');
            return 1;
        }
        return take_more_digits(value);
    }
    [[gnu::always_inline]] std::size_t take_more_digits(std::uint64_t& value) {
        const char* const first = at_;
        at_ = msprof::detail::take_padded_digits(at_, value);
        return static_cast<std::size_t>(at_ - first);
    }

    const char* at_; // may pass `end_`, over blanks that were trimmed from the line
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
