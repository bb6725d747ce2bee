// Only simdjson's first stage, the index of tokens, runs on events, though its class is not part of
// the public interface. The public ways will not do: the DOM turns times into doubles, and On
// Demand takes twice as long to give the same tokens and gives up at the first byte of broken text.
#include <chrome_trace/parser.hpp>
#include <chrome_trace/repair.hpp>

#include <simdjson.h>

#include <forward_list>
#include <new>

namespace chrome_trace {

// Events are indexed in runs of about this size, so that text and tokens stay in cache.
constexpr std::ptrdiff_t run_bytes = 16 << 10;

// The tokens of one piece of text, handed out from front to back.
class Index {
public:
    // False, leaving no tokens, if a string is left open or holds a control character.
    bool build(std::string_view text) {
        if (!stage_ || stage_->capacity() < text.size()) {
            const std::size_t capacity = std::max<std::size_t>(text.size() * 5 / 4, run_bytes * 2);
            if (simdjson::get_active_implementation()->create_dom_parser_implementation(
                    capacity, 1, stage_) != simdjson::SUCCESS) {
                throw std::bad_alloc();
            }
        }
        const auto error = stage_->stage1(reinterpret_cast<const std::uint8_t*>(text.data()),
                                          text.size(), simdjson::stage1_mode::regular);
        // UTF-8 is checked last, and the host mends it when a name is interned.
        const bool indexed = error == simdjson::SUCCESS || error == simdjson::UTF8_ERROR;
        text_ = text.data();
        next_ = stage_->structural_indexes.get();
        end_ = next_ + (indexed ? stage_->n_structural_indexes : 0);
        return indexed;
    }

    Value all() const { return next_ == end_ ? Value() : Value(text_, next_, end_); }

    // Absent unless the part begins and ends with a token, as it does if its quotes pair up.
    Value take(std::string_view part) {
        const auto begin = static_cast<std::uint32_t>(part.data() - text_);
        const auto last = static_cast<std::uint32_t>(begin + part.size() - 1);
        while (next_ != end_ && *next_ < begin) {
            ++next_;
        }
        const std::uint32_t* const first = next_;
        if (part.empty() || first == end_ || *first != begin) {
            return {};
        }
        constexpr std::ptrdiff_t stride = 32;
        while (end_ - next_ > stride && next_[stride] <= last) {
            next_ += stride;
        }
        for (auto count = std::min(stride, end_ - next_); count > 1; count -= count / 2) {
            next_ += next_[count / 2] <= last ? count / 2 : 0;
        }
        return *next_++ == last ? Value(text_, first, next_) : Value();
    }

private:
    std::unique_ptr<simdjson::internal::dom_parser_implementation> stage_;
    const char* text_ = nullptr;
    const std::uint32_t* next_ = nullptr;
    const std::uint32_t* end_ = nullptr;
};

struct Parser::Buffers {
    Index run;
    std::size_t run_end = 0; // the first element that `run` does not cover
    bool run_failed = false; // its elements are indexed one by one
    Index repaired;
    std::string repaired_text;
    simdjson::dom::parser strings;
    std::forward_list<std::string> unescaped;
};

Parser::Parser() : buffers_(std::make_unique<Buffers>()) {}
Parser::~Parser() = default;

Value Parser::open(const msprof::JsonBatch& batch, std::size_t index) {
    Buffers& buffers = *buffers_;
    buffers.unescaped.clear();
    const std::string_view element = batch[index];
    if (index == 0 || index == buffers.run_end) {
        std::size_t last = index;
        while (last + 1 < batch.size() && !batch.is_suspect(last) && !batch.is_suspect(last + 1) &&
               batch[last + 1].data() > batch[last].data() &&
               batch[last + 1].data() - element.data() < run_bytes) {
            ++last;
        }
        buffers.run_end = last + 1;
        buffers.run_failed =
            batch.is_suspect(index) || !buffers.run.build({element.data(), batch[last].end()});
    }
    if (batch.is_suspect(index) || (buffers.run_failed && !buffers.run.build(element))) {
        return {};
    }
    return buffers.run.take(element);
}

std::string_view Parser::unescape(std::string_view raw) {
    std::string& text = buffers_->unescaped.emplace_front(1, '"');
    text.append(raw).push_back('"');
    std::string_view decoded;
    if (buffers_->strings.parse(text).get(decoded) != simdjson::SUCCESS) {
        return raw;
    }
    return text.assign(decoded);
}

Value Parser::document(std::string_view text) {
    buffers_->repaired_text = escape_strings(text);
    buffers_->repaired.build(buffers_->repaired_text);
    return buffers_->repaired.all();
}

bool Event::repair() {
    // Zeros stand where bytes were lost, so the two ends may belong to different events.
    const bool hopeless = repaired_ || text_.find('\0') != std::string_view::npos;
    const Value object = hopeless ? Value() : parser_.document(text_);
    repaired_ = true;
    lost_ |= !object.is_whole_object();
    members_ = Children(lost_ ? Value() : object);
    seen_ = 0;
    return !lost_;
}

} // namespace chrome_trace
