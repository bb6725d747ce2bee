// Records, lines and JSON arrays: formats for Context::read. CSV is in csv.hpp.
#pragma once

#include <msprof/context.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

namespace msprof {

// The little-endian value at `offset`, which need not be aligned.
template <class T> T load(const char* record, std::size_t offset) {
    static_assert(std::endian::native == std::endian::little && std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(&value, record + offset, sizeof value);
    return value;
}

class RecordBatch {
public:
    RecordBatch(const msprof_records& batch, std::size_t record_size)
        : batch_(batch), record_size_(record_size) {}

    std::size_t size() const { return batch_.count; }
    const char* operator[](std::size_t index) const { return batch_.data + index * record_size_; }
    std::string_view bytes() const { return {batch_.data, batch_.count * record_size_}; }
    Place place(std::size_t index) const {
        const auto offset = batch_.offset + static_cast<std::int64_t>(index * record_size_);
        return {batch_.path, std::max<std::int64_t>(offset, 0), MSPROF_AT_BYTE};
    }

private:
    msprof_records batch_;
    std::size_t record_size_;
};

struct Records {
    std::size_t size;

    msprof_status read(const Context& context, msprof_source source, msprof_sink sink) const {
        return context.extension<msprof_records_reader>(MSPROF_RECORDS_READER)
            .read(context.handle(), source, size, sink);
    }
    RecordBatch view(const void* batch) const {
        return {*static_cast<const msprof_records*>(batch), size};
    }
};

// All of a source that has to be parsed in one piece. Empty, with the cause reported, if it is
// damaged or holds more than `limit` bytes.
inline std::optional<std::string> read_bytes(const Context& context, const Source& source,
                                             std::size_t limit = std::size_t{1} << 30) {
    std::string bytes;
    bytes.reserve(source.stored_size() <= limit ? source.stored_size() : 0);
    bool fits = true;
    const bool whole = context.read(source, Records{1}, [&](const RecordBatch& batch) {
        if (fits && bytes.size() + batch.size() > limit) {
            fits = false;
            context.error(batch.place(0), "the file is larger than the limit of " +
                                              std::to_string(limit >> 20) + " MiB for its kind");
        }
        if (fits) {
            bytes += batch.bytes();
        }
    });
    return whole && fits ? std::optional(std::move(bytes)) : std::nullopt;
}

// As read_bytes, less a byte-order mark.
inline std::optional<std::string> read_text(const Context& context, const Source& source,
                                            std::size_t limit = std::size_t{1} << 30) {
    auto text = read_bytes(context, source, limit);
    if (text && text->starts_with("\xEF\xBB\xBF")) {
        text->erase(0, 3);
    }
    return text;
}

class LineBatch {
public:
    explicit LineBatch(const msprof_lines& batch) : batch_(batch) {}

    std::size_t size() const { return batch_.count; }
    std::string_view operator[](std::size_t index) const {
        return detail::view(batch_.lines[index]);
    }
    Place place(std::size_t index) const {
        return {batch_.path, batch_.numbers[index], MSPROF_AT_LINE};
    }
    // The file ends within this line, which may therefore have been cut short.
    bool is_open(std::size_t index) const {
        return batch_.last_is_open != 0 && index + 1 == size();
    }

private:
    msprof_lines batch_;
};

struct Lines {
    bool end_at_nul = false;

    msprof_status read(const Context& context, msprof_source source, msprof_sink sink) const {
        return context.extension<msprof_lines_reader>(MSPROF_LINES_READER)
            .read(context.handle(), source, end_at_nul ? MSPROF_LINES_END_AT_NUL : 0, sink);
    }
    static LineBatch view(const void* batch) {
        return LineBatch(*static_cast<const msprof_lines*>(batch));
    }
};

class JsonBatch {
public:
    explicit JsonBatch(const msprof_json_elements& batch) : batch_(batch) {}

    std::size_t size() const { return batch_.count; }
    std::string_view operator[](std::size_t index) const {
        return detail::view(batch_.elements[index]);
    }
    Place place(std::size_t index) const {
        return {batch_.path, batch_.offsets[index], MSPROF_AT_BYTE};
    }
    // Its quotes or brackets are broken: repair it, or report it as lost.
    bool is_suspect(std::size_t index) const { return batch_.suspect[index] != 0; }

private:
    msprof_json_elements batch_;
};

struct JsonArray {
    const char* key = "";
    std::string* envelope = nullptr; // receives the document less the array's elements

    msprof_status read(const Context& context, msprof_source source, msprof_sink sink) const {
        auto keep = [&](msprof_string text) {
            if (envelope != nullptr) {
                context.guard([&] { envelope->assign(text.data, text.size); });
            }
        };
        return context.extension<msprof_json_reader>(MSPROF_JSON_READER)
            .read(context.handle(), source, key, sink, detail::call_with_text<decltype(keep)>,
                  &keep);
    }
    static JsonBatch view(const void* batch) {
        return JsonBatch(*static_cast<const msprof_json_elements*>(batch));
    }
};

} // namespace msprof
