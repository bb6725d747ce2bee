#include <cann/json_walk.hpp>

#include <msprof/formats.hpp>

#include <boost/json/basic_parser_impl.hpp>

namespace cann {
namespace {

using Error = boost::json::error_code;
using Piece = boost::json::string_view;

constexpr std::size_t deepest = 32;

class Handler {
public:
    static constexpr std::size_t max_object_size = -1;
    static constexpr std::size_t max_array_size = -1;
    static constexpr std::size_t max_key_size = 1 << 16;
    static constexpr std::size_t max_string_size = 1 << 24;

    explicit Handler(const JsonVisitor& visitor) : visitor_(visitor) {}

    static bool on_document_begin(Error& /*error*/) { return true; }
    static bool on_document_end(Error& /*error*/) { return true; }
    static bool on_comment_part(Piece /*text*/, Error& /*error*/) { return true; }
    static bool on_comment(Piece /*text*/, Error& /*error*/) { return true; }
    static bool on_null(Error& /*error*/) { return true; }

    bool on_object_begin(Error& /*error*/) { return enter(); }
    bool on_array_begin(Error& /*error*/) { return enter(); }
    bool on_object_end(std::size_t /*size*/, Error& /*error*/) {
        visitor_.object_end({keys_.data(), --depth_});
        return true;
    }
    bool on_array_end(std::size_t /*size*/, Error& /*error*/) {
        --depth_;
        return true;
    }

    bool on_key_part(Piece text, std::size_t /*size*/, Error& /*error*/) { return gather(text); }
    bool on_string_part(Piece text, std::size_t /*size*/, Error& /*error*/) { return gather(text); }
    bool on_number_part(Piece text, Error& /*error*/) { return gather(text); }
    bool on_key(Piece text, std::size_t /*size*/, Error& /*error*/) {
        keys_[depth_ - 1] = whole(text);
        parts_.clear();
        return true;
    }

    bool on_string(Piece text, std::size_t /*size*/, Error& /*error*/) { return deliver(text); }
    bool on_int64(std::int64_t /*value*/, Piece text, Error& /*error*/) { return deliver(text); }
    bool on_uint64(std::uint64_t /*value*/, Piece text, Error& /*error*/) { return deliver(text); }
    bool on_double(double /*value*/, Piece text, Error& /*error*/) { return deliver(text); }
    bool on_bool(bool value, Error& /*error*/) { return deliver(value ? "true" : "false"); }

private:
    bool enter() {
        keys_[depth_++].clear();
        return true;
    }

    // A token comes in parts if it has escapes or straddles two batches.
    bool gather(Piece text) {
        if (parts_.size() <= max_string_size) {
            parts_.append(text.data(), text.size());
        }
        return true;
    }

    std::string_view whole(Piece last) {
        return parts_.empty() ? std::string_view(last.data(), last.size())
                              : parts_.append(last.data(), last.size());
    }

    bool deliver(Piece last) {
        visitor_.value({keys_.data(), depth_}, whole(last));
        parts_.clear();
        return true;
    }

    const JsonVisitor& visitor_;
    std::array<std::string, deepest + 1> keys_;
    std::size_t depth_ = 0;
    std::string parts_;
};

class Walk {
public:
    explicit Walk(const JsonVisitor& visitor)
        : parser_({.max_depth = deepest, .allow_trailing_commas = true, .allow_invalid_utf8 = true},
                  visitor) {}

    void feed(std::string_view text) {
        if (position_ == 0 && text.starts_with("\xEF\xBB\xBF")) {
            position_ = 3;
            text.remove_prefix(3);
        }
        if (!error_ && !parser_.done()) {
            position_ += static_cast<std::int64_t>(
                parser_.write_some(true, text.data(), text.size(), error_));
        }
    }

    bool is_complete() const { return parser_.done() && !error_; }
    std::int64_t position() const { return position_; }

private:
    boost::json::basic_parser<Handler> parser_;
    Error error_;
    std::int64_t position_ = 0;
};

} // namespace

void walk_json(const Context& context, const File& file, const JsonVisitor& visitor) {
    Walk walk(visitor);
    const bool is_whole =
        context.read(file, Records{1}, [&](const RecordBatch& batch) { walk.feed(batch.bytes()); });
    if (is_whole && !walk.is_complete()) {
        context.error({file.path.data(), walk.position(), MSPROF_AT_BYTE},
                      "the JSON is broken or cut off, and what follows was lost");
    }
}

void walk_json(std::string_view text, const JsonVisitor& visitor) { Walk(visitor).feed(text); }

} // namespace cann
