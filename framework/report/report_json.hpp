#pragma once

#include "report/formatting.hpp"
#include "report/report.hpp"

namespace host {

// One row a line, so that two reports can be compared as text.
void write_report_json(const Report& report, const Sink& sink);

// Whether a file begins or is named like a report.json.
bool looks_like_report(const std::string& path);

using TableFilter = std::function<bool(std::string_view table)>;

// Throws UsageError, naming the file and the cause, if it is no report or of a newer format. Tables
// that a filter turns down are left empty, apart from the host's own.
Report read_report_json(const std::string& path, const TableFilter& wants_rows = {});

} // namespace host
