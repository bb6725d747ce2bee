// The C functions that plugins call. No exception passes them.
#include "base/threads.hpp"
#include "graph/context.hpp"
#include "input/readers.hpp"

#include <algorithm>

namespace host {
namespace {

template <class Result, class Body>
Result guarded(msprof_context* context, Result refusal, const Body& body) noexcept {
    try {
        return body();
    } catch (const std::exception& failure) {
        context->fail(failure.what());
    } catch (...) {
        context->fail("let an exception escape from a callback");
    }
    return refusal;
}

// A plugin that has failed is told so at its next call, which stops long reads early.
template <class Body> msprof_status attempt(msprof_context* context, const Body& body) noexcept {
    return guarded<msprof_status>(context, MSPROF_FAILED, [&]() -> msprof_status {
        msprof_status status = MSPROF_OK;
        if (context->has_failed()) {
            return MSPROF_FAILED;
        }
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
        } else {
            status = body();
        }
        if (status == MSPROF_FAILED) {
            context->fail("a callback failed without giving a reason");
        }
        return context->has_failed() ? MSPROF_FAILED : status;
    });
}

template <class T> T* required(T* pointer) {
    if (pointer == nullptr) {
        throw std::invalid_argument("passed the host a null pointer");
    }
    return pointer;
}

template <class T> std::span<T> array_of(T* items, std::size_t count) {
    return {count > 0 ? required(items) : items, count};
}

msprof_source checked(msprof_source source) {
    std::ranges::for_each(array_of(source.paths, source.path_count), required<const char>);
    return source;
}

TextVisitor visitor(void (*visit)(void*, msprof_string), void* user) {
    return [=](std::string_view text) {
        if (visit != nullptr) {
            visit(user, {text.data(), text.size()});
        }
    };
}

constexpr msprof_records_reader records_reader{
    .read =
        [](msprof_context* context, msprof_source source, std::size_t size, msprof_sink sink) {
            return attempt(context, [&] {
                return read_records(context->reading, checked(source), size, sink);
            });
        },
    .peek =
        [](msprof_context* context, msprof_source source, char* buffer, std::size_t* size) {
            return attempt(context, [&] {
                return peek(context->reading, checked(source), required(buffer), *required(size));
            });
        }};

constexpr msprof_shifted_records_reader shifted_records_reader{
    .read = [](msprof_context* context, msprof_source source, std::size_t size, std::size_t shift,
               msprof_sink sink) {
        return attempt(context, [&] {
            return read_records(context->reading, checked(source), size, sink, shift);
        });
    }};

constexpr msprof_lines_reader lines_reader{.read = [](msprof_context* context, msprof_source source,
                                                      std::uint32_t flags, msprof_sink sink) {
    return attempt(context,
                   [&] { return read_lines(context->reading, checked(source), flags, sink); });
}};

constexpr msprof_csv_reader csv_reader{
    .read =
        [](msprof_context* context, msprof_source source, const msprof_csv_column* columns,
           std::size_t count, msprof_sink sink) {
            return attempt(context, [&] {
                return read_csv(context->reading, checked(source), array_of(columns, count), sink);
            });
        },
    .header =
        [](msprof_context* context, msprof_source source, const msprof_csv_column* columns,
           std::size_t count, void (*visit)(void*, msprof_string), void* user) {
            return attempt(context, [&] {
                return read_csv_header(context->reading, checked(source), array_of(columns, count),
                                       visitor(visit, user));
            });
        }};

constexpr msprof_json_reader json_reader{
    .read = [](msprof_context* context, msprof_source source, const char* key, msprof_sink sink,
               void (*envelope)(void*, msprof_string), void* user) {
        return attempt(context, [&] {
            return read_json_array(context->reading, checked(source), text_from(key), sink,
                                   visitor(envelope, user));
        });
    }};

constexpr msprof_preview preview{
    .quietly =
        [](msprof_context* context, msprof_status (*work)(void*), void* user) {
            context->diagnostics.mute();
            const msprof_status status = attempt(context, [&] { return required(work)(user); });
            context->diagnostics.unmute();
            return status;
        },
    .sample_csv =
        [](msprof_context* context, msprof_source source, const msprof_csv_column* columns,
           std::size_t count, msprof_sink sink) {
            return attempt(context, [&] {
                return sample_csv(context->reading, checked(source), array_of(columns, count),
                                  sink);
            });
        }};

const void* find_extension(const char* name) {
    constexpr std::array<std::pair<std::string_view, const void*>, 6> extensions{
        {{MSPROF_RECORDS_READER, &records_reader},
         {MSPROF_SHIFTED_RECORDS_READER, &shifted_records_reader},
         {MSPROF_LINES_READER, &lines_reader},
         {MSPROF_CSV_READER, &csv_reader},
         {MSPROF_JSON_READER, &json_reader},
         {MSPROF_PREVIEW, &preview}}};
    for (const auto& [known, functions] : extensions) {
        if (name != nullptr && known == name) {
            return functions;
        }
    }
    return nullptr;
}

void report(msprof_context* context, std::uint32_t severity, msprof_place place,
            const char* message, std::int64_t count) {
    attempt(context, [&] {
        if (severity > MSPROF_ERROR || count < 0) {
            throw std::invalid_argument("reported an unknown severity or a negative count");
        }
        context->diagnostics.report(severity, place, required(message), count);
    });
}

msprof_string text_of(msprof_context* context, msprof_text id) {
    if (!context->strings.has_given(Text{id})) {
        context->fail("asked for a text id that was never interned");
        return {"", 0};
    }
    const std::string_view text = context->strings[Text{id}];
    return {text.data(), text.size()};
}

msprof_status run_parallel(msprof_context* context, std::size_t count, msprof_task work,
                           msprof_task commit, void* user) {
    const auto step = [&](msprof_task task) -> IndexTask {
        return [=](std::size_t index, std::uint32_t slot) {
            attempt(context, [&] { return task(user, index, slot); });
        };
    };
    return attempt(context, [&] {
        if (commit != nullptr) {
            for_each_in_order(count, step(required(work)), step(commit));
        } else {
            for_each_index(count, step(required(work)));
        }
    });
}

constexpr msprof_host api{
    .struct_size = sizeof(msprof_host),
    .extension = find_extension,
    .fail =
        [](msprof_context* context, const char* message) {
            return attempt(context, [&] { context->fail(required(message)); });
        },
    .report = report,
    .count =
        [](msprof_context* context, const char* name, std::int64_t amount) {
            attempt(context, [&] { context->count(required(name), amount); });
        },
    .option =
        [](msprof_context* context, const char* name) {
            return guarded<const msprof_value*>(context, nullptr,
                                                [&] { return context->option(required(name)); });
        },
    .intern =
        [](msprof_context* context, const char* data, std::size_t size) {
            return static_cast<msprof_text>(guarded(context, Text::null, [&] {
                return context->strings.intern({array_of(data, size).data(), size});
            }));
        },
    .text = text_of,
    .claim =
        [](msprof_context* context, const msprof_claim* claim) {
            return attempt(context, [&] { context->claim(*required(claim)); });
        },
    .capture = [](msprof_context* context) { return context->capture(); },
    .identify =
        [](msprof_context* context, std::int64_t rank, std::int64_t device, const char* backend) {
            attempt(context, [&] {
                context->identify({Storage<std::int64_t>::load(rank),
                                   Storage<std::int64_t>::load(device), text_from(backend)});
            });
        },
    .append =
        [](msprof_context* context, const char* table, const msprof_column* columns,
           std::size_t column_count, std::size_t row_count) {
            return attempt(context, [&] {
                const auto given = array_of(columns, column_count);
                context->append(required(table), {{given.begin(), given.end()}, row_count});
            });
        },
    .wanted =
        [](msprof_context* context, const char* table) {
            return guarded(context, 0, [&] { return context->is_wanted(required(table)) ? 1 : 0; });
        },
    .table =
        [](msprof_context* context, const char* name) {
            return guarded<const msprof_batch*>(context, nullptr,
                                                [&] { return context->table(required(name)); });
        },
    .slot_count = [](msprof_context*) { return slot_count(); },
    .parallel = run_parallel,
    .write =
        [](msprof_context* context, const char* name, const void* data, std::size_t size) {
            return attempt(context, [&] {
                context->write(required(name),
                               {array_of(static_cast<const char*>(data), size).data(), size});
            });
        },
    .intern_many =
        [](msprof_context* context, const msprof_string* texts, std::size_t count,
           msprof_text* ids) {
            return attempt(context, [&] {
                context->strings.intern(array_of(texts, count),
                                        array_of(reinterpret_cast<Text*>(ids), count));
            });
        }};

} // namespace

const msprof_host* host_api() { return &api; }

} // namespace host
