#pragma once

#include "report/formatting.hpp"
#include "report/report.hpp"

namespace host {

// One self-contained page of under 10 MB, whatever the report holds.
void write_report_html(const Report& report, const Sink& sink);

// The files in page/, joined at build time: what stands before and after the data.
extern const std::string_view page_opening;
extern const std::string_view page_closing;

} // namespace host
