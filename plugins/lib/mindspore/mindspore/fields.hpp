// Taking apart the lines of MindSpore's headerless text files.
#pragma once

#include <msprof/decimal.hpp>
#include <msprof/formats.hpp>
#include <msprof/text.hpp>

#include <utility>

namespace mindspore {

// A cursor over fields that blanks separate, or blanks and one other character. The text must be
// part of a batch's line, since it reads eight bytes at a time.
class Fields {
public:
    explicit Fields(std::string_view text, char separator = ' ')
        : at_(text.data()), end_(at_ + text.size()), separator_(separator) {}

    bool at_end() const { return at_ == end_; }

    // Whether the last field was followed by the separator, not merely by a blank.
    bool is_joined() const { return is_joined_; }

    [[gnu::always_inline]] std::string_view next_word() {
        const char* const first = at_;
        while (!at_field_end()) {
            ++at_;
        }
        const std::string_view word(first, at_);
        skip_gap();
        return word;
    }

    // Plain digits only, so that a time which a spreadsheet has rounded is refused.
    [[gnu::always_inline]] msprof::Int next_integer() {
        std::uint64_t value = 0;
        const char* const first = std::exchange(at_, msprof::detail::take_digits(at_, end_, value));
        const std::ptrdiff_t size = at_ - first;
        if (!at_field_end() || size == 0 || size > 19 || value >> 63 != 0) [[unlikely]] {
            next_word();
            return std::nullopt;
        }
        skip_gap();
        return static_cast<std::int64_t>(value);
    }

    // As msprof::parse_decimal, for a scale of up to 8.
    [[gnu::always_inline]] msprof::Int next_decimal(std::size_t scale) {
        const char* const first = at_;
        std::uint64_t value = 0;
        const std::size_t whole = take_digits(value);
        std::size_t fraction = 0;
        if (!at_end() && *at_ == '.') {
            ++at_;
            fraction = take_digits(value);
        }
        if (!at_field_end() || whole == 0 || fraction > scale) [[unlikely]] {
            at_ = first;
            return msprof::parse_decimal(next_word(), static_cast<int>(scale));
        }
        skip_gap();
        return static_cast<std::int64_t>(value * powers_of_ten[scale - fraction]);
    }

private:
    static constexpr std::array<std::uint64_t, 9> powers_of_ten{
        1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

    // Appends up to eight digits to `value` and counts them. Durations vary in width, unlike times
    // and counters, so this has no branch to mispredict.
    [[gnu::always_inline]] std::size_t take_digits(std::uint64_t& value) {
        constexpr std::uint64_t ones = 0x0101010101010101;
        const std::uint64_t word = msprof::load<std::uint64_t>(at_, 0) ^ ('0' * ones);
        const std::uint64_t others = ((word + 0x76 * ones) | word) & (0x80 * ones);
        const auto size = std::min<std::size_t>(std::countr_zero(others) / 8, end_ - at_);
        const std::size_t half_shift = 32 - 4 * size; // a shift by 64 would be undefined
        value = value * powers_of_ten[size] +
                msprof::detail::add_up_digits(word << half_shift << half_shift);
        at_ += size;
        return size;
    }

    bool at_field_end() const {
        return at_end() || *at_ == ' ' || *at_ == separator_ || *at_ == '\t';
    }

    // From the end of one field to the start of the next.
    [[gnu::always_inline]] void skip_gap() {
        if (end_ - at_ >= 2 && at_[1] >= '0' && at_[1] <= '9') [[likely]] {
            is_joined_ = *at_++ > ' ';
            return;
        }
        is_joined_ = false;
        for (; !at_end() && at_field_end(); ++at_) {
            if (*at_ > ' ' && std::exchange(is_joined_, true)) {
                return; // an empty field follows
            }
        }
    }

    const char* at_;
    const char* end_;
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
