// Reads spans from sheet.csv and stored totals from totals.csv, so that tests of the host need no
// vendor.
#include <msprof/plugin.hpp>

namespace {

using namespace msprof;

constexpr Option<bool> throws{"throws", "false", "throw from a parallel step"};
constexpr Option<std::int64_t> size{"size", "3", "copied to run_info"};
constexpr Option<double> ratio{"ratio", "0.5", "copied to run_info"};
constexpr Option<std::string_view> label{"label", "plain", "copied to run_info"};

constexpr Table stored{{.name = "operators"},  column::Text{"name"}, column::Text{"type"},
                       column::Text{"side"},   column::Int{"count"}, column::Int{"total_ns"},
                       column::Float{"remark"}};

struct Sheet {
    static About about() {
        return {.version = "1",
                .summary = "reads sheets",
                .looks_for = "sheet.csv, totals.csv",
                .provides = {tables::spans, stored, tables::run_info},
                .derive = Derive::summaries,
                .options = {throws, size, ratio, label}};
    }

    static void discover(Discovery& found) {
        for (const File& file : found.files()) {
            std::string_view folder = file.folder;
            if (file.name == "sheet.csv" || file.name == "totals.csv") {
                found.claim(file, {.location = std::string(file.folder),
                                   .rank = parse_integer(take_last(folder, '/'))});
            }
        }
    }

    static void read_spans(Capture& capture, const File& file) {
        const Csv format{csv::text("name"), csv::text("kind").optional(),
                         csv::micros("start us").timestamp(), csv::micros("duration us"),
                         csv::integer("step").optional()};
        capture.read_into(tables::spans, file, format, [&](auto& spans, const auto& rows) {
            if (capture.option(throws)) {
                throw std::runtime_error("thrown on purpose");
            }
            for (const auto [name, given_kind, start, duration, step] : rows) {
                spans.add(Span{.name = name,
                               .type = name,
                               .kind = given_kind == Text::null ? kind::compute : given_kind,
                               .start_ns = start,
                               .duration_ns = duration,
                               .step = step});
            }
        });
    }

    static void read_totals(Capture& capture, const File& file) {
        const Csv format{csv::text("name").unquoted(), csv::text("side"), csv::integer("count"),
                         csv::micros("total"), csv::real("remark").nullable()};
        capture.read_into(stored, file, format, [](auto& operators, const auto& rows) {
            for (const auto [name, side, count, total, remark] : rows) {
                operators.add(name, name, side, count, total, remark);
            }
        });
    }

    static void run(Capture& capture) {
        for (const File& file : capture.files()) {
            (file.name == "sheet.csv" ? read_spans : read_totals)(capture, file);
        }
        auto& info = capture.rows(tables::run_info);
        info.add("size", std::to_string(capture.option(size)));
        info.add("ratio", format_fixed(capture.option(ratio), 2));
        info.add("label", capture.option(label));
    }
};

} // namespace

MSPROF_PLUGIN(Sheet)
