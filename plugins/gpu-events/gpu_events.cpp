// The GPU back end's event files. An operator's time spans its whole launch call, so it feeds
// `operators` but is a host span; only kernels keep the device busy.
//
// Spans carry no `correlation`: by default the profiler waits for the device after each operator,
// and launch delays measured from such spans would describe the profiler, not the job.
#include "launchers.hpp"

#include <mindspore/kernels.hpp>
#include <mindspore/lanes.hpp>
#include <mindspore/layout.hpp>
#include <mindspore/stored_totals.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;
using gpu_events::Launchers;

constexpr std::string_view operator_file = "gpu_op_execute_timestamp_#.txt";
constexpr std::string_view early_operator_file = "op_execute_timestamp_#.txt";
constexpr std::string_view kernel_file = "activity_execute_timestamp_#.txt";
constexpr std::string_view operator_totals = "gpu_op_type_info_#.csv";
constexpr std::string_view kernel_totals = "gpu_activity_data_#.csv";

constexpr Table spans{{.name = "spans"},          column::Text{"name"},    column::Text{"type"},
                      column::Text{"kind"},       column::Text{"lane"},    column::Int{"start_ns"},
                      column::Int{"duration_ns"}, column::Text{"operator"}};
enum SpanColumn : std::uint8_t {
    name_column = 0,
    type_column = 1,
    start_column = 4,
    operator_column = 6
};

// Turns the lines "name;stream;start;duration" into spans. Launches of one name are adjacent, so
// what follows from the name and stream is worked out once for each run of them.
class KernelParser {
public:
    explicit KernelParser(const Context& context) : context_(context), lanes_(context) {}

    bool parse(std::string_view line, RowsOf<spans>& rows) {
        if (prefix_.empty() || !line.starts_with(prefix_)) [[unlikely]] {
            if (!describe(line)) {
                return false;
            }
        }
        mindspore::Scanner fields(line.substr(prefix_.size()));
        const std::int64_t start = fields.number(mindspore::latest_start_ns);
        fields.expect(";");
        const std::int64_t duration = fields.decimal(microseconds, mindspore::longest_duration_ns);
        if (!fields.finished()) {
            return false;
        }
        name_of_row_.push_back(static_cast<std::uint32_t>(names_.size() - 1));
        rows.add(Text::null, type_, kind_, lane_, start, duration, Text::null);
        return true;
    }

    // Fills in the names, which are quicker to intern all at once.
    void finish(RowsOf<spans>& rows) const {
        const std::vector<Text> ids = context_.intern(names_);
        std::ranges::transform(name_of_row_, rows.column<name_column>().begin(),
                               [&](std::uint32_t index) { return ids[index]; });
    }

private:
    // The name is not quoted, so the line is split from the right.
    bool describe(std::string_view line) {
        std::string_view name = line;
        take_last(name, ';');
        take_last(name, ';');
        const std::string_view prefix = line.substr(0, name.size() + 1);
        const Int stream = parse_integer(trim(take_last(name, ';')));
        name = trim(name);
        if (stream < 0 || name.empty()) {
            return false;
        }
        prefix_ = prefix;
        names_.push_back(name);
        kind_ = mindspore::kind_of_kernel(name);
        type_ = kind_ == kind::compute ? Text::null : context_.intern(communication_type(name));
        lane_ = lanes_[*stream];
        return true;
    }

    const Context& context_;
    mindspore::Lanes lanes_;
    std::string_view prefix_;             // "name;stream;"
    std::vector<std::string_view> names_; // one for each run
    std::vector<std::uint32_t> name_of_row_;
    Text type_ = Text::null;
    Text kind_ = Text::null;
    Text lane_ = Text::null;
};

class GpuEvents {
public:
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads MindSpore's GPU events, with each kernel under its operator",
                .looks_for = "gpu_op_execute_timestamp_N.txt, activity_execute_timestamp_N.txt",
                .provides = {spans, tables::operator_runs},
                .derive = Derive::kernels};
    }

    static void discover(Discovery& found) {
        mindspore::claim(found, {operator_file, early_operator_file, kernel_file},
                         {.with = {operator_totals, kernel_totals}});
    }

    void run(Capture& capture) {
        const auto kernels = mindspore::pick(capture, {kernel_file});
        if (const auto file = mindspore::pick(capture, {operator_file, early_operator_file})) {
            read_operators(capture, *file, kernels.has_value());
        }
        if (kernels) {
            read_kernels(capture, *kernels);
        }
    }

private:
    void read_operators(const Capture& capture, const File& file, bool keeps_runs) {
        struct Parsed {
            RowsOf<spans> calls;
            RowsOf<tables::operator_runs> executions;
            std::vector<Launchers::Run> runs = {};
            bool whole = true;
        };
        const Text device = capture.intern("device");
        const Text lane = capture.intern("GPU operators");
        const auto parse = [&](Parsed& parsed, const LineBatch& lines) {
            parsed.runs.clear();
            parsed.whole = mindspore::parse_executions<microseconds>(
                capture, lines, [&](const mindspore::Execution& run) {
                    parsed.calls.add(run.name, run.type, kind::host, lane, run.start_ns,
                                     run.duration_ns, Text::null);
                    parsed.executions.add(run.name, run.type, device, run.duration_ns);
                    parsed.runs.push_back(Launchers::Run::of(run));
                });
        };
        std::vector<std::vector<Launchers::Run>> runs;
        std::int64_t count = 0;
        bool whole = true;
        const auto commit = [&](Parsed& parsed, const LineBatch& /*lines*/) {
            if (keeps_runs) {
                runs.push_back(parsed.runs);
                remember_types(parsed.executions.column<0>(), parsed.executions.column<1>());
            }
            count += std::ssize(parsed.runs);
            whole &= parsed.whole;
            parsed.calls.flush();
            parsed.executions.flush();
        };
        const Parsed blank{Rows(capture, spans), Rows(capture, tables::operator_runs)};
        whole = capture.read(file, Lines{}, blank, parse, commit) && whole &&
                mindspore::matches_stored_count(capture, file, count, operator_totals,
                                                "type_occurrences");
        capture.count("operator_executions", count);
        launchers_ = Launchers(capture, std::move(runs), whole);
    }

    void remember_types(std::span<const Text> names, std::span<const Text> types) {
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (index_of(names[i]) >= types_.size()) {
                types_.resize(2 * index_of(names[i]));
            }
            types_[index_of(names[i])] = types[i];
        }
    }

    void read_kernels(const Capture& capture, const File& file) const {
        std::int64_t count = 0;
        bool whole = true;
        const auto parse = [&](RowsOf<spans>& rows, const LineBatch& lines) {
            KernelParser parser(capture);
            for (std::size_t i = 0; i < lines.size(); ++i) {
                if (lines.is_open(i) || !parser.parse(lines[i], rows)) {
                    mindspore::report_line(capture, lines, i, "name;stream;start;duration");
                }
            }
            parser.finish(rows);
            if (const std::int64_t orphans = add_operators(rows); orphans > 0) {
                capture.note(file, "no recorded operator launched a kernel", orphans);
            }
        };
        const auto commit = [&](RowsOf<spans>& rows, const LineBatch& lines) {
            count += static_cast<std::int64_t>(rows.size());
            whole &= rows.size() == lines.size();
            rows.flush();
        };
        if (capture.read(file, Lines{}, Rows(capture, spans), parse, commit) && whole) {
            mindspore::matches_stored_count(capture, file, count, kernel_totals, "occurrences");
        }
        capture.count("kernel_launches", count);
    }

    // Returns how many kernels are left without one.
    std::int64_t add_operators(RowsOf<spans>& kernels) const {
        const auto operators = kernels.column<operator_column>();
        const auto types = kernels.column<type_column>();
        launchers_.find(kernels.column<start_column>(), operators);
        for (std::size_t i = 0; i < kernels.size(); ++i) {
            types[i] = types[i] == Text::null ? types_[index_of(operators[i])] : types[i];
        }
        return std::ranges::count(operators, Text::null);
    }

    Launchers launchers_;
    std::vector<Text> types_ = {Text::null}; // by the id of the operator's name
};

} // namespace

MSPROF_PLUGIN(GpuEvents)
