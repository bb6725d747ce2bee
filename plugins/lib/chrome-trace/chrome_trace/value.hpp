// JSON values as positions in simdjson's index of tokens. Nothing is converted until it is asked
// for, and numbers keep their decimal text.
#pragma once

#include <msprof/decimal.hpp>
#include <msprof/table.hpp>
#include <msprof/text.hpp>

#include <cstdint>
#include <string_view>

namespace chrome_trace {

// A default Value is absent: it has no text, number or content.
class Value {
public:
    Value() = default;
    // Tokens are offsets into `text`. Those from `limit` on belong to something else.
    Value(const char* text, const std::uint32_t* token, const std::uint32_t* limit)
        : text_(text), token_(token), limit_(limit) {}

    explicit operator bool() const { return token_ != nullptr; }
    bool is_string() const { return first() == '"'; }
    bool is_object() const { return first() == '{'; }
    bool is_array() const { return first() == '['; }

    // A string less its quotes but with its escapes (see Parser::text), or a number or bare word.
    std::string_view raw() const {
        if (token_ == nullptr || is_object() || is_array()) {
            return {};
        }
        const char* begin = text_ + token_[0];
        const char* end = text_ + token_[1];
        while (msprof::is_blank(end[-1])) {
            --end;
        }
        if (*begin == '"' && end - begin >= 2) {
            ++begin;
            --end;
        }
        return {begin, static_cast<std::size_t>(end - begin)};
    }

    // Both accept a number in quotes, and are exact.
    msprof::Int integer() const { return msprof::parse_integer(raw()); }
    msprof::Int microseconds_as_ns() const {
        return msprof::parse_decimal(raw(), msprof::microseconds);
    }

    // The first member of an object with that key. To get several, use Children.
    Value operator[](std::string_view key) const;

    // Whether this is an object whose members can all be read, with nothing after it.
    bool is_whole_object() const;

private:
    friend class Children;

    char first() const { return token_ == nullptr ? '\0' : text_[*token_]; }

    const char* text_ = nullptr;
    const std::uint32_t* token_ = nullptr;
    const std::uint32_t* limit_ = nullptr;
};

// Steps through an object or an array: for (Children item(list); item.next();) use(item.value());
// A missing value or a surplus comma is passed over. Any other fault ends the walk as broken.
class Children {
public:
    Children() = default;
    explicit Children(const Value& parent)
        : text_(parent.text_), limit_(parent.limit_), keyed_(parent.is_object()) {
        at_ = keyed_ || parent.is_array() ? parent.token_ + 1 : nullptr;
    }

    [[gnu::always_inline]] bool next() {
        if (at_ == nullptr) {
            return false;
        }
        if (unskipped_ && !skip_container()) {
            return stop(true);
        }
        for (;;) {
            if (at_ == limit_) {
                return stop(true);
            }
            const char lead = text_[*at_];
            if (lead == ',') {
                ++at_;
                continue;
            }
            if (is_closer(lead)) {
                ends_text_ = at_ + 1 == limit_;
                return stop(false);
            }
            if (keyed_) {
                if (lead != '"' || limit_ - at_ < 3 || text_[at_[1]] != ':') {
                    return stop(true);
                }
                at_ += 2;
            }
            const char first = text_[*at_];
            if (ends_value(first)) {
                continue;
            }
            value_ = at_++;
            unskipped_ = is_opener(first);
            return unskipped_ || (at_ != limit_ && ends_value(text_[*at_])) || stop(true);
        }
    }

    // For the members of an object only.
    std::string_view key() const {
        const char* begin = text_ + value_[-2] + 1;
        const char* end = text_ + value_[-1] - 1;
        while (*end != '"') {
            --end;
        }
        return {begin, static_cast<std::size_t>(std::max(begin, end) - begin)};
    }
    Value value() const { return {text_, value_, limit_}; }
    // A child's position is smaller to keep than its value, and sibling() turns it into one.
    const std::uint32_t* position() const { return value_; }
    Value sibling(const std::uint32_t* position) const { return {text_, position, limit_}; }
    bool broken() const { return broken_; }
    // The walk has reached the closing bracket, and no token follows that.
    bool ends_text() const { return ends_text_; }

private:
    static bool is_opener(char c) { return (c | 0x20) == '{'; }
    static bool is_closer(char c) { return (c | 0x20) == '}'; }
    static bool ends_value(char c) { return c == ',' || is_closer(c); }

    bool stop(bool broken) {
        at_ = nullptr;
        broken_ = broken;
        return false;
    }

    // Put off until the next child is wanted, which for an event's `args` is usually never.
    bool skip_container() {
        unskipped_ = false;
        for (std::ptrdiff_t depth = 1; at_ != limit_;) {
            const char c = text_[*at_++];
            depth += static_cast<int>(is_opener(c)) - static_cast<int>(is_closer(c));
            if (depth == 0) {
                return true;
            }
        }
        return false;
    }

    const char* text_ = nullptr;
    const std::uint32_t* at_ = nullptr;
    const std::uint32_t* limit_ = nullptr;
    const std::uint32_t* value_ = nullptr;
    bool keyed_ = false;
    bool unskipped_ = false;
    bool broken_ = false;
    bool ends_text_ = false;
};

inline Value Value::operator[](std::string_view key) const {
    for (Children member(*this); is_object() && member.next();) {
        if (member.key() == key) {
            return member.value();
        }
    }
    return {};
}

inline bool Value::is_whole_object() const {
    Children members(*this);
    while (members.next()) {
    }
    return is_object() && members.ends_text();
}

} // namespace chrome_trace
