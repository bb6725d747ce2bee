#include "graph/plugin_run.hpp"

#include "base/log.hpp"
#include "registry/loader.hpp"
#include "report/report.hpp"
#include "tables/screen.hpp"
#include "tables/summaries.hpp"

#include <msprof/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace host {

PluginRun::PluginRun(const Manifest& manifest, const Assignment& assignment,
                     const Surroundings& surroundings, Exchange& exchange, PartialWriter& out)
    : msprof_context(manifest, surroundings), assignment_(assignment), exchange_(exchange),
      out_(out),
      fold_(strings, manifest.flags & (MSPROF_DERIVE_OPERATORS | MSPROF_DERIVE_KERNELS)) {
    if (const Capture* at_hand = assignment.capture) {
        if (const auto claimed = at_hand->files.find(plugin.name);
            claimed != at_hand->files.end()) {
            for (const InputFile* file : claimed->second) {
                files_.push_back(file->view());
            }
        }
        capture_ = {sizeof capture_,
                    at_hand->location.c_str(),
                    at_hand->id.c_str(),
                    at_hand->identity.backend.c_str(),
                    at_hand->identity.rank.value_or(null_int),
                    at_hand->identity.device.value_or(null_int),
                    files_.data(),
                    files_.size()};
    }
}

void PluginRun::begin() {
    if (phase_ != Phase::unloaded) {
        return;
    }
    phase_ = Phase::waiting;
    call("begin", [&] {
        entry_ = load_plugin(plugin.path);
        const msprof_status status =
            entry_.begin != nullptr ? entry_.begin(host_api(), this, &state_) : MSPROF_OK;
        has_state_ = status != MSPROF_FAILED;
        return status;
    });
}

void PluginRun::consume(const char* provider, const std::string& table, const View& rows) {
    const std::lock_guard lock(consuming_);
    if (!has_failed() && rows.size > 0) {
        const msprof_batch batch = rows.batch(table.c_str(), provider);
        call("consume", [&] { return entry_.consume(host_api(), this, state_, &batch); });
    }
}

void PluginRun::work() {
    for (const Need& need : plugin.needs) {
        // A summary does not exist until its last provider has finished.
        if (need.streamed && !plugin.is_job() && !ingredients_of(need.table).empty()) {
            consume("", need.table, exchange_.gather(plugin, need.table, gathered_));
        }
    }
    phase_ = Phase::running;
    for (const auto& [table, rows] : std::exchange(early_, {})) {
        accept(provided(table), rows.view());
    }
    if (has_failed() || !call("run", [&] { return entry_.run(host_api(), this, state_); })) {
        return;
    }
    phase_ = Phase::exporting;
    for (const std::string& format : plugin.exports) {
        if (contains(assignment_.plan.exports, format) && !has_failed()) {
            format_ = format;
            diagnostics.settle();
            call("write_export",
                 [&] { return entry_.write_export(host_api(), this, state_, format.c_str()); });
        }
    }
}

void PluginRun::store_tables(Tables& kept) {
    const std::int64_t overflows = fold_.finish([&](const char* table, const View& rows) {
        out_.write_rows(plugin.name, table, rows, strings);
        if (exchange_.is_kept(table)) {
            kept_[table].append(rows);
        }
    });
    if (overflows > 0) {
        diagnostics.error(Place(), overflow_message, overflows);
    }
    for (const auto& [name, rows] : spilled_) {
        out_.write_rows(plugin.name, name, rows.view(), strings, detail_frame_rows);
    }
    kept = std::move(kept_);
}

void PluginRun::end() {
    phase_ = Phase::ended;
    if (has_state_ && entry_.end != nullptr) {
        call("end", [&] {
            entry_.end(state_);
            return MSPROF_OK;
        });
    }
}

Status PluginRun::run(Tables& kept) {
    const auto started = std::chrono::steady_clock::now();
    begin();
    call("run", [&] {
        work();
        end();
        if (!has_failed()) {
            store_tables(kept);
        }
        return MSPROF_OK;
    });
    const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - started;
    log::detail(
        fmt::format("{} ran on {} in {}", plugin.name,
                    assignment_.capture != nullptr ? assignment_.capture->label() : "the job",
                    msprof::format_duration(took.count())));
    return conclude(outcome_, out_);
}

Status PluginRun::skip(const std::string& reason) {
    end();
    return conclude({Status::skipped, reason}, out_);
}

const msprof_capture* PluginRun::capture() const {
    return assignment_.capture != nullptr ? &capture_ : nullptr;
}

void PluginRun::identify(const Identity& identity) {
    const std::lock_guard lock(mutex_);
    Identity newest = identity;
    newest.complete_from(outcome_.identity);
    outcome_.identity = newest;
}

const TableSpec& PluginRun::provided(std::string_view table) const {
    const TableSpec* declared = plugin.provided(table);
    if (declared == nullptr) {
        throw std::logic_error(
            fmt::format("used the table '{}', which it does not declare", table));
    }
    return *declared;
}

bool PluginRun::is_wanted(std::string_view table) const {
    const Plan& plan = assignment_.plan;
    return !plan.catalog.find(provided(table).name)->detail || table == "spans" ||
           table == "operator_runs" || plan.needed.contains(table) || plan.stored.contains(table);
}

void PluginRun::append(std::string_view table, View rows) {
    const TableSpec& declared = provided(table);
    if (phase_ > Phase::running) {
        msprof_context::append(table, {});
    }
    if (rows.size == 0) {
        return;
    }
    if (rows.size > UINT32_MAX) {
        throw std::logic_error("appended more than 2^32 rows at once");
    }
    Screened screened = screen(std::move(rows), declared, strings, diagnostics);
    const std::lock_guard lock(mutex_);
    // Rows that exist only for the sake of some output must not move the origin.
    if (!assignment_.plan.catalog.find(table)->detail || table == "spans" ||
        assignment_.plan.needed.contains(table)) {
        outcome_.earliest_ns = earlier_of(outcome_.earliest_ns, screened.earliest_ns);
    }
    if (phase_ == Phase::running) {
        accept(declared, std::move(screened.rows));
    } else {
        early_[declared.name].append(screened.rows);
    }
}

void PluginRun::add_ranks(View& rows, std::vector<std::int64_t>& ranks) const {
    const Table& captures = assignment_.report->table("captures");
    const auto known = captures.view().ints("rank");
    const auto numbers = rows.ints("capture");
    for (std::size_t row = 0; row < rows.size; ++row) {
        const auto number = static_cast<std::size_t>(numbers[row].value_or(0));
        if (numbers[row] && number >= captures.size()) {
            throw std::logic_error("appended a row about a capture that does not exist");
        }
        ranks.push_back(numbers[row] ? known[number].value_or(null_int) : null_int);
    }
    rows.columns.push_back({"rank", MSPROF_INT, ranks.data()});
}

void PluginRun::accept(const TableSpec& table, View rows) {
    if (table.name == "operator_runs") {
        fold_.add_runs(rows);
        return;
    }
    if (table.name == "spans") {
        fold_.add_spans(rows);
    }
    std::vector<std::int64_t> ranks;
    if (plugin.is_job()) {
        add_ranks(rows, ranks);
    }
    const bool is_detail = assignment_.plan.catalog.find(table.name)->detail;
    if (exchange_.is_kept(table.name)) {
        kept_[table.name].append(rows);
    }
    if (!is_detail || exchange_.is_stored(table.name)) {
        const std::size_t frame_rows = is_detail ? detail_frame_rows : summary_frame_rows;
        Table& waiting = spilled_[table.name];
        waiting.append(rows);
        if (waiting.size() >= frame_rows) {
            out_.write_rows(plugin.name, table.name, waiting.view(), strings, frame_rows);
            waiting.resize(0);
        }
    }
    exchange_.publish(plugin, table.name, rows);
}

const msprof_batch* PluginRun::table(std::string_view name) {
    static const Need captures{"captures"};
    const Need* need = plugin.is_job() && name == captures.table ? &captures : plugin.need(name);
    if (need == nullptr || need->streamed) {
        throw std::logic_error(
            fmt::format("asked for all of '{}', which it does not need, or streams", name));
    }
    if (phase_ < Phase::running) {
        return msprof_context::table(name);
    }
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = lent_.try_emplace(need->table);
    Lent& lent = entry->second;
    if (is_new) {
        lent.rows = exchange_.gather(plugin, need->table, gathered_);
        lent.batch = lent.rows.batch(need->table.c_str());
    }
    return &lent.batch;
}

void PluginRun::write(std::string_view name, std::string_view bytes) {
    if (phase_ != Phase::exporting) {
        msprof_context::write(name, bytes);
    }
    if (!is_plain_file_name(name)) {
        throw std::logic_error(
            fmt::format("'{}' is no plain file name, so it cannot be exported", name));
    }
    out_.write(FrameKind::file, plugin.name, fmt::format("{}/{}", format_, name), bytes);
}

} // namespace host
