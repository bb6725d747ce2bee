// Reading a capture's task log, as executions or as records.
#pragma once

#include "pairing.hpp"

#include <mindspore/sink.hpp>

namespace hwts {

using mindspore::MakeSink;
using mindspore::Sink;

struct LogCounts : PairCounts {
    std::int64_t records = 0; // the valid ones
};

class TaskLog {
public:
    // The binary log if it has any bytes, else its text form.
    TaskLog(const msprof::Capture& capture, const Operators& operators);

    bool exists() const { return !runs_.empty(); }
    bool is_text() const { return is_text_; }
    const msprof::File& first_file() const { return runs_.front().front(); }

    // Executions come in order of their ends. Damage is reported.
    LogCounts read_executions(const MakeSink<Execution>& make_sink) const;

    // Every record, the damaged ones included.
    void read_records(const MakeSink<Record>& make_sink) const;

private:
    const msprof::Capture& capture_;
    const Operators& operators_;
    std::vector<mindspore::SliceRun> runs_;
    bool is_text_ = false;
};

} // namespace hwts
