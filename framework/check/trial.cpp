#include "check/trial.hpp"

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "cli/analysis.hpp"

#include <fmt/core.h>

namespace host::check {
namespace {

// Its workers have the user's time limit, so the process that supervises them needs none.
constexpr Seconds unlimited{1e8};

Verdict outcome_of(const std::string& plugin, const Report& report, const Supervisor& supervisor) {
    const View runs = report.table("plugin_runs").view();
    const auto plugins = runs.texts("plugin");
    const auto statuses = runs.texts("status");
    const auto messages = runs.texts("message");
    Verdict verdict{Result::skip, "the input has nothing that it reads or needs"};
    for (std::size_t row = 0; row < runs.size; ++row) {
        if (report.text(plugins[row]) != plugin) {
            continue;
        }
        const std::string_view status = report.text(statuses[row]);
        const std::string message(report.text(messages[row]));
        if (status == name_of(Status::failed)) {
            return blame(message, supervisor.has_lost(plugin));
        }
        if (verdict.result == Result::skip) {
            verdict = status == name_of(Status::ok) ? Verdict() : Verdict{Result::skip, message};
        }
    }
    return verdict;
}

// FNV-1a, whose result does not depend on how the bytes are cut up.
struct Hash {
    std::uint64_t value = 0xcbf29ce484222325;

    void add(std::string_view bytes) {
        for (const char byte : bytes) {
            value = (value ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
        }
    }
};

void add_column(Hash& hash, const msprof_column& column, std::size_t size, const Report& report) {
    with_stored_type(static_cast<Type>(column.type), [&]<class Stored>(Stored) {
        for (const Stored value : std::span(static_cast<const Stored*>(column.values), size)) {
            if constexpr (std::is_same_v<Stored, Text>) {
                hash.add(report.text(value));
            } else if (!is_null(value)) {
                hash.add({reinterpret_cast<const char*>(&value), sizeof value});
            }
            hash.add("\n");
        }
    });
}

} // namespace

Verdict Trial::run(const std::function<Verdict(const Report&)>& examine) const {
    return in_child(
        [&]() -> Verdict {
            if (block_bytes > 0) {
                ::setenv("MSPROF_BLOCK_BYTES", std::to_string(block_bytes).c_str(), 1);
            }
            limit_threads(1); // only the workers may have threads
            try {
                const Demand everything{[](std::string_view) { return true; }, plugin.exports};
                Analysis analysis(options, options.inputs, everything);
                const Report report = analysis.run();
                const Verdict verdict = outcome_of(plugin.name, report, analysis.supervisor());
                return verdict.result == Result::pass && examine ? examine(report) : verdict;
            } catch (const UsageError& refusal) {
                const std::string_view message = refusal.what();
                return {Result::skip, std::string(message.substr(0, message.find('\n')))};
            }
        },
        unlimited);
}

std::string fingerprint(const Report& report) {
    std::map<std::string, Hash> hashes;
    for (const TableSpec& table : report.specs) {
        report.for_each_batch(table.name, [&](const View& rows) {
            for (const msprof_column& column : rows.columns) {
                add_column(hashes[table.name + '.' + column.name], column, rows.size, report);
            }
        });
    }
    for (const StoredFrame& stored : report.stored) {
        if (stored.frame.kind == FrameKind::file) {
            hashes[stored.frame.name].add(stored.frame.payload());
        }
    }
    std::string lines;
    for (const auto& [name, hash] : hashes) {
        lines += fmt::format("{}\t{:x}\n", name, hash.value);
    }
    return lines;
}

} // namespace host::check
