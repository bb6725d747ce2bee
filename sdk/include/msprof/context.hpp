// What the host offers in every phase: text, options, diagnostics, threads and files.
#pragma once

#include <msprof/abi.h>
#include <msprof/readers.h>
#include <msprof/table.hpp>

#include <concepts>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace msprof {

// The host has failed the plugin and knows why. Let it pass.
struct Stopped : std::exception {
    const char* what() const noexcept override { return "stopped by the host"; }
};

// A view of an input file's names, valid as long as the context that gave it.
struct File {
    std::string_view path; // all three end in NUL
    std::string_view folder;
    std::string_view name;
    std::uint64_t size = 0;
};

// Where trouble lies. It borrows the path.
struct Place : msprof_place {
    Place() : msprof_place{nullptr, MSPROF_NULL_INT, MSPROF_AT_BYTE} {}
    Place(const File& file) : msprof_place{file.path.data(), MSPROF_NULL_INT, MSPROF_AT_BYTE} {}
    Place(const char* file, std::int64_t at, std::uint32_t in) : msprof_place{file, at, in} {}
};

// One file, or slices to be read as one.
class Source {
public:
    Source(const File& file) : paths_{file.path.data()}, stored_size_(file.size) {}
    Source(const std::vector<File>& slices) {
        for (const File& slice : slices) {
            paths_.push_back(slice.path.data());
            stored_size_ += slice.size;
        }
    }

    operator msprof_source() const { return {paths_.data(), paths_.size()}; }
    std::uint64_t stored_size() const { return stored_size_; }

private:
    std::vector<const char*> paths_;
    std::uint64_t stored_size_ = 0;
};

namespace detail {

inline std::string_view view(msprof_string text) { return {text.data, text.size}; }

inline std::vector<File> to_files(const msprof_file* files, std::size_t count) {
    std::vector<File> result;
    result.reserve(count);
    for (const msprof_file& file : std::span(files, count)) {
        result.push_back({file.path, file.folder, file.name, file.size});
    }
    return result;
}

template <class Closure> void call_with_text(void* closure, msprof_string text) {
    (*static_cast<Closure*>(closure))(text);
}

// Keeps two threads' states off one cache line.
template <class State> struct alignas(128) Slot {
    State state;
};

} // namespace detail

// Cheap to copy. `read`, `peek` and `parallel` belong to the callback's own thread; the rest may be
// called from any.
class Context {
public:
    Context(const msprof_host* host, msprof_context* handle) : host_(host), handle_(handle) {}

    const msprof_host& host() const { return *host_; }
    msprof_context* handle() const { return handle_; }

    Text intern(std::string_view text) const {
        return Text{host_->intern(handle_, text.data(), text.size())};
    }
    // One id for each text. For a batch whose names are mostly new, this is the quicker way.
    std::vector<Text> intern(std::span<const std::string_view> texts) const {
        std::vector<msprof_string> given(texts.size());
        for (std::size_t i = 0; i < texts.size(); ++i) {
            given[i] = {texts[i].data(), texts[i].size()};
        }
        std::vector<Text> ids(texts.size());
        check(host_->intern_many(handle_, given.data(), given.size(),
                                 reinterpret_cast<msprof_text*>(ids.data())));
        return ids;
    }
    std::string_view text(Text id) const {
        return detail::view(host_->text(handle_, static_cast<msprof_text>(id)));
    }

    // Equal messages about one file become one row, so keep figures out of them.
    void note(Place place, const std::string& message, std::int64_t count = 1) const {
        host_->report(handle_, MSPROF_NOTE, place, message.c_str(), count);
    }
    void warn(Place place, const std::string& message, std::int64_t count = 1) const {
        host_->report(handle_, MSPROF_WARNING, place, message.c_str(), count);
    }
    // Records were lost: the report is marked incomplete.
    void error(Place place, const std::string& message, std::int64_t count = 1) const {
        host_->report(handle_, MSPROF_ERROR, place, message.c_str(), count);
    }
    void count(const char* name, std::int64_t amount) const { host_->count(handle_, name, amount); }

    // The value of a declared Option.
    template <class Declared> auto option(const Declared& declared) const {
        return Declared::load(*checked(host_->option(handle_, declared.name)));
    }

    // Calls work(index) for each index below `count`, in parallel.
    template <std::invocable<std::size_t> Work> void parallel(std::size_t count, Work work) const {
        auto task = [&](std::size_t index, std::uint32_t) { work(index); };
        Steps steps{this, task, task};
        check(host_->parallel(handle_, count, decltype(steps)::first, nullptr, &steps));
    }

    // Calls work(state, index) in parallel, each followed by commit(state, index) in index order.
    // States are copies of `blank` and are reused, so `work` or `commit` must reset them.
    template <std::copyable State, class Work, class Commit>
    void parallel(std::size_t count, const State& blank, Work work, Commit commit) const {
        auto slots = make_slots(blank);
        Steps steps{
            this, [&](std::size_t index, std::uint32_t slot) { work(slots[slot].state, index); },
            [&](std::size_t index, std::uint32_t slot) { commit(slots[slot].state, index); }};
        check(host_->parallel(handle_, count, decltype(steps)::first, decltype(steps)::second,
                              &steps));
    }

    // Calls visit(batch) in file order. `format` is Records, Lines, Csv, CsvColumns or JsonArray.
    // Returns false if the host lost input, which it has then reported.
    template <class Format, class Visit>
    bool read(const Source& source, const Format& format, Visit visit) const {
        return read(
            source, format, 0, [](int&, const auto&) {},
            [&](int&, const auto& batch) { visit(batch); });
    }

    // Calls parse(state, batch) in parallel, each followed by commit(state, batch) in file order.
    // States are as for `parallel`.
    template <class Format, std::copyable State, class Parse, class Commit>
    bool read(const Source& source, const Format& format, const State& blank, Parse parse,
              Commit commit) const {
        auto slots = make_slots(blank);
        Steps steps{this,
                    [&](std::uint32_t slot, const void* batch) {
                        parse(slots[slot].state, format.view(batch));
                    },
                    [&](std::uint32_t slot, const void* batch) {
                        commit(slots[slot].state, format.view(batch));
                    }};
        return check(
            format.read(*this, source, {&steps, decltype(steps)::first, decltype(steps)::second}));
    }

    // Up to `size` bytes from the start of a source, inflated. Empty if it cannot be read.
    std::string peek(const Source& source, std::size_t size) const {
        // Not zeroed, so a generous size costs only the pages that the source fills.
        const auto bytes = std::make_unique_for_overwrite<char[]>(size);
        check(extension<msprof_records_reader>(MSPROF_RECORDS_READER)
                  .peek(handle_, source, bytes.get(), &size));
        return {bytes.get(), size};
    }

    // Calls look() and discards what is reported meanwhile: for files that will be read again.
    template <std::invocable Look> void quietly(Look look) const {
        Steps steps{this, look, look};
        check(extension<msprof_preview>(MSPROF_PREVIEW)
                  .quietly(handle_, decltype(steps)::first, &steps));
    }

    template <class Functions> const Functions& extension(const char* name) const {
        const void* functions = host_->extension(name);
        if (functions == nullptr) {
            throw std::runtime_error(std::string("this host lacks the extension ") + name);
        }
        return *static_cast<const Functions*>(functions);
    }

    // Throws Stopped on failure; otherwise says whether all went well.
    static bool check(msprof_status status) {
        if (status == MSPROF_FAILED) {
            throw Stopped();
        }
        return status == MSPROF_OK;
    }

    // Runs `body`, turning any exception into a failure of the plugin.
    template <class Body> msprof_status guard(Body&& body) const noexcept {
        try {
            body();
            return MSPROF_OK;
        } catch (const std::exception& failure) {
            return host_->fail(handle_, failure.what());
        } catch (...) {
            return host_->fail(handle_, "threw something that is not a std::exception");
        }
    }

protected:
    template <class T> static const T* checked(const T* result) {
        check(result == nullptr ? MSPROF_FAILED : MSPROF_OK);
        return result;
    }

private:
    // Presents two closures as C callbacks whose `user` is this object.
    template <class First, class Second> struct Steps {
        Steps(const Context* owner, First one, Second two)
            : context(owner), first_step(one), second_step(two) {}

        template <class... Args> static msprof_status first(void* user, Args... args) noexcept {
            auto& self = *static_cast<Steps*>(user);
            return self.context->guard([&] { self.first_step(args...); });
        }
        template <class... Args> static msprof_status second(void* user, Args... args) noexcept {
            auto& self = *static_cast<Steps*>(user);
            return self.context->guard([&] { self.second_step(args...); });
        }

        const Context* context;
        First first_step;
        Second second_step;
    };

    template <class State> std::vector<detail::Slot<State>> make_slots(const State& blank) const {
        return std::vector<detail::Slot<State>>(host_->slot_count(handle_), {blank});
    }

    const msprof_host* host_;
    msprof_context* handle_;
};

} // namespace msprof
