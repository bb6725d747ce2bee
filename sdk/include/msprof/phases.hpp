// What a plugin's callbacks receive: Discovery, then a Capture or the Job.
#pragma once

#include <msprof/context.hpp>
#include <msprof/rows.hpp>

#include <memory>

namespace msprof {

// See msprof_claim.
struct Claim {
    std::string location;
    std::string id = {};
    const char* backend = nullptr;
    Int rank = std::nullopt;
    Int device = std::nullopt;
};

class Discovery : public Context {
public:
    Discovery(const Context& context, std::vector<File> files)
        : Context(context), files_(std::move(files)) {}

    // Every input file, in natural order of path.
    const std::vector<File>& files() const { return files_; }

    void claim(const File& file, const Claim& capture) const {
        const msprof_claim claim{sizeof(msprof_claim),
                                 file.path.data(),
                                 capture.location.c_str(),
                                 capture.id.c_str(),
                                 capture.backend,
                                 capture.rank.value_or(MSPROF_NULL_INT),
                                 capture.device.value_or(MSPROF_NULL_INT)};
        check(host().claim(handle(), &claim));
    }

private:
    std::vector<File> files_;
};

// Tables in and tables out: what captures and the job have in common.
class Work : public Context {
public:
    explicit Work(const Context& context) : Context(context) {}

    // All rows of a table that is needed and not streamed.
    Batch table(const char* name) const { return Batch(*checked(host().table(handle(), name))); }

    // False for a detail table that no plugin and no output will read.
    bool is_wanted(const char* table) const { return host().wanted(handle(), table) != 0; }

    // Rows for a provided table that flush themselves, at the latest when `run` returns.
    // For the callback's own thread and for commit steps.
    template <class... Stored> Rows<Stored...>& rows(const Table<Stored...>& table) {
        for (const OpenRows& open : open_) {
            if (open.table == &table) {
                return *static_cast<Rows<Stored...>*>(open.rows.get());
            }
        }
        const auto rows = std::make_shared<Rows<Stored...>>(*this, table);
        rows->flush_when_full();
        open_.push_back(
            {&table, rows, [](void* erased) { static_cast<Rows<Stored...>*>(erased)->flush(); }});
        return *rows;
    }

    // Calls parse(rows, batch) in parallel, and appends the rows to `table` in file order.
    template <class Format, class Parse, class... Stored>
    bool read_into(const Table<Stored...>& table, const Source& source, const Format& format,
                   Parse parse) const {
        return read(source, format, Rows(*this, table), parse,
                    [](Rows<Stored...>& rows, const auto& /*batch*/) { rows.flush(); });
    }

    void flush() {
        for (const OpenRows& open : open_) {
            open.flush(open.rows.get());
        }
    }

private:
    struct OpenRows {
        const void* table;
        std::shared_ptr<void> rows;
        void (*flush)(void*);
    };
    std::vector<OpenRows> open_;
};

class Capture : public Work {
public:
    explicit Capture(const Context& context)
        : Work(context), capture_(checked(host().capture(handle()))),
          files_(detail::to_files(capture_->files, capture_->file_count)) {}

    // The files this plugin claimed, in the order it claimed them.
    const std::vector<File>& files() const { return files_; }
    std::string_view location() const { return capture_->location; }
    std::string_view id() const { return capture_->id; }
    std::string_view backend() const { return capture_->backend; }
    Int rank() const { return Storage<std::int64_t>::load(capture_->rank); }
    Int device() const { return Storage<std::int64_t>::load(capture_->device); }

    // Corrects the claim with what only reading revealed.
    void identify(Int rank, Int device = std::nullopt, const char* backend = nullptr) const {
        host().identify(handle(), rank.value_or(MSPROF_NULL_INT), device.value_or(MSPROF_NULL_INT),
                        backend);
    }

    // In write_export: appends bytes to a file of the export.
    void write(const std::string& name, std::string_view bytes) const {
        check(host().write(handle(), name.c_str(), bytes.data(), bytes.size()));
    }

private:
    const msprof_capture* capture_;
    std::vector<File> files_;
};

// All captures together. Its tables begin with `capture` and `rank`, and include `captures`.
class Job : public Work {
public:
    using Work::Work;
};

} // namespace msprof
