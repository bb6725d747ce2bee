// JSON files whose arrays grow with the run. A plugin that includes this adds simdjson_dep.
#pragma once

#include <msprof/formats.hpp>

#include <simdjson.h>

namespace mindspore::json {

// A value, or the absence of one: value["a"]["b"] is safe whatever the document holds.
using Value = simdjson::simdjson_result<simdjson::dom::element>;

// A whole file. If that cannot be had, the cause is reported and the root is absent.
class Document {
public:
    Document(const msprof::Context& context, const msprof::File& file) {
        const auto text = msprof::read_text(context, file);
        if (text && text->empty()) {
            context.error(file, "the file is empty");
        } else if (text) {
            root_ = parser_.parse(*text);
            if (!root_.is_object()) {
                context.error(file, "the file is cut off, damaged or not a JSON object");
            }
        }
    }
    Document(const Document&) = delete;
    Document& operator=(const Document&) = delete;

    bool is_whole() const { return root_.is_object(); }
    Value operator[](std::string_view key) const { return root_[key]; }

private:
    simdjson::dom::parser parser_;
    Value root_ = simdjson::EMPTY;
};

inline bool exists(const Value& value) {
    return value.error() == simdjson::SUCCESS && !value.is_null();
}

inline std::string_view text(const Value& value) {
    return value.is_string() ? value.get_string().value_unsafe() : "";
}

inline msprof::Float real(const Value& value) {
    return value.is_number() ? msprof::Float(value.get_double().value_unsafe()) : std::nullopt;
}

// The number times `factor`, to the nearest integer; unknown unless that is from 0 to 2^53. These
// files hold no timestamps but whole milliseconds, and their writers computed in doubles.
inline msprof::Int scaled(const Value& value, double factor) {
    const double product = real(value).value_or(-1) * factor;
    return product >= 0 && product < 0x1p53 ? msprof::Int(std::llround(product)) : std::nullopt;
}

inline msprof::Int integer(const Value& value) { return scaled(value, 1); }

// Calls visit(value) for each element, if it is an array.
template <class Visit> void for_each_element(const Value& value, Visit visit) {
    if (simdjson::dom::array array; value.get(array) == simdjson::SUCCESS) {
        for (const simdjson::dom::element element : array) {
            visit(Value(simdjson::dom::element(element)));
        }
    }
}

// Calls visit(key, value) for each member, if it is an object.
template <class Visit> void for_each_member(const Value& value, Visit visit) {
    if (simdjson::dom::object object; value.get(object) == simdjson::SUCCESS) {
        for (const auto member : object) {
            visit(member.key, Value(simdjson::dom::element(member.value)));
        }
    }
}

} // namespace mindspore::json
