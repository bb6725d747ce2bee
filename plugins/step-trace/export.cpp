#include "export.hpp"

namespace steps {
namespace {

constexpr std::int64_t ns_per_unit = 10;
constexpr std::int64_t empty_cell = MSPROF_NULL_INT;
constexpr std::size_t cells_per_chunk = 8192;
constexpr std::size_t most_chunks = 64;

std::string as_csv(const std::string& name) {
    if (name.find_first_of(",\"") == std::string::npos) {
        return name;
    }
    std::string quoted = "\"";
    for (const char letter : name) {
        quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + '"';
}

} // namespace

StepsExport::StepsExport(const msprof::Capture& capture, const std::vector<Slot>& all,
                         const std::vector<std::size_t>& slots, bool is_training)
    : capture_(capture), file_(mindspore::export_name(capture, stored_file)),
      is_training_(is_training), first_cell_(all.size()), row_(is_training ? 9 : 7) {
    std::string header = "step_num,start_point,end_point,total,fp_point,";
    header += is_training ? "bp_point,iteration_interval,fp_and_bp,tail" : "iteration_interval,fp";
    for (const std::size_t slot : slots) {
        for (const std::string_view suffix : {std::string_view(), start_suffix, end_suffix}) {
            header += ',' + as_csv(all[slot].column().append(suffix));
        }
        first_cell_[slot] = row_.size();
        row_.resize(row_.size() + 3);
    }
    capture.write(file_, header + "\r\n");
    sums_.resize(row_.size());
}

void StepsExport::add(const Step& step) {
    std::ranges::fill(row_, empty_cell);
    const auto put = [&](std::size_t first, std::initializer_list<std::int64_t> values) {
        std::ranges::copy(values, row_.begin() + static_cast<std::ptrdiff_t>(first));
    };
    const std::int64_t start = step.start / ns_per_unit;
    const std::int64_t forward = step.forward / ns_per_unit;
    const std::int64_t backward = step.backward.value_or(step.end) / ns_per_unit;
    const std::int64_t end = step.end / ns_per_unit;
    put(0, {*step.number, start, end, end - start, forward});
    is_training_ ? put(5, {backward, forward - start, backward - forward, end - backward})
                 : put(5, {forward - start, end - forward});
    for (const Communication& communication : step.communication) {
        if (communication.has_columns && communication.slot < first_cell_.size() &&
            first_cell_[communication.slot] != 0) {
            const std::int64_t from = communication.start / ns_per_unit;
            const std::int64_t to = communication.end / ns_per_unit;
            put(first_cell_[communication.slot], {to - from, from, to});
        }
    }
    for (std::size_t cell = 0; rows_ > 0 && cell < row_.size(); ++cell) {
        if (row_[cell] != empty_cell) {
            sums_[cell].first += row_[cell];
            ++sums_[cell].second;
        }
    }
    ++rows_;
    std::vector<std::int64_t>& cells = chunks_.back().cells;
    cells.insert(cells.end(), row_.begin(), row_.end());
    if (cells.size() >= cells_per_chunk) {
        pass_on_chunk();
    }
}

void StepsExport::finish() {
    // A single step's cells are still in place, and are its own means.
    for (std::size_t cell = 0; rows_ > 1 && cell < row_.size(); ++cell) {
        const auto [sum, count] = sums_[cell];
        row_[cell] = count == 0 ? empty_cell : rounded_mean(sum, count);
    }
    row_[0] = empty_cell;
    Chunk& last = chunks_.back();
    last.cells.insert(last.cells.end(), row_.begin(), row_.end());
    format(last);
    format_waiting();
    write_formatted();
}

void StepsExport::pass_on_chunk() {
    Chunk* const full = &chunks_.back();
    if (spare_.empty()) {
        spare_.emplace_back();
    }
    chunks_.splice(chunks_.end(), spare_, spare_.begin());
    {
        const std::lock_guard lock(mutex_);
        waiting_.push_back(full);
    }
    if (chunks_.size() > most_chunks) {
        format_waiting();
    }
    write_formatted();
}

void StepsExport::format_waiting() {
    for (std::unique_lock lock(mutex_); !waiting_.empty(); lock.lock()) {
        Chunk& chunk = *waiting_.front();
        waiting_.pop_front();
        lock.unlock();
        format(chunk);
    }
}

void StepsExport::format(Chunk& chunk) const {
    const std::size_t width = sums_.size();
    mindspore::Output& output = chunk.output;
    output.clear();
    for (std::span rest(chunk.cells); !rest.empty(); rest = rest.subspan(width)) {
        rest[0] == empty_cell ? output.add('-') : output.add(rest[0]);
        for (const std::int64_t cell : rest.subspan(1, width - 1)) {
            cell == empty_cell ? output.add(',') : output.add(',', cell);
        }
        output.add("\r\n");
    }
    chunk.cells.clear();
    chunk.is_formatted = true;
}

void StepsExport::write_formatted() {
    while (!chunks_.empty() && chunks_.front().is_formatted.exchange(false)) {
        capture_.write(file_, chunks_.front().output.text());
        spare_.splice(spare_.begin(), chunks_, chunks_.begin());
    }
}

} // namespace steps
