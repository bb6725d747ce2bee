// Reads device memory over time, by operator and by CANN module.
#include <cann/discovery.hpp>
#include <cann/tasks.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace cann;

constexpr Table allocations{{.name = "allocations",
                             .about = "a block of device memory that an operator took",
                             .detail = true},
                            column::Text{"name"},
                            column::Int{"size_bytes"},
                            column::Int{"start_ns"},
                            column::Int{"duration_ns"},
                            column::Int{"active_ns"},
                            column::Int{"allocated_bytes"},
                            column::Int{"reserved_bytes"}};

constexpr Table operator_memory{{.name = "operator_memory",
                                 .about = "the device memory that an operator took",
                                 .order = "-total_bytes,name"},
                                column::Text{"name"},
                                column::Int{"count"},
                                column::Int{"total_bytes"},
                                column::Int{"max_bytes"}};

constexpr Table module_memory{{.name = "module_memory",
                               .about = "the most device memory that a CANN module reserved",
                               .order = "-reserved_bytes,module"},
                              column::Text{"module"},
                              column::Int{"reserved_bytes"}};

// Bytes per unit. The vendor's KB and MB are powers of two.
constexpr double kilobyte = 1024;
constexpr double megabyte = 1024 * 1024;

// The frameworks write totals in MB, and msprof in KB.
double unit_of_totals(const Context& context, const File& file) {
    const Head head(context, file);
    return head.has("reserved(kb)") || head.has("allocated(kb)") ? kilobyte : megabyte;
}

constexpr auto csv_device = csv::text("Device Type|Device|Device_id").optional();
constexpr auto database_device = csv::integer("deviceId").optional();

class MemoryReader {
public:
    explicit MemoryReader(Capture& capture) : capture_(capture), files_(capture) {}

    void add_samples() {
        PerText<int> coverages;
        int widest = -1;
        Text followed = Text::null;
        std::vector<Sample> samples;
        read(Kind::memory_record,
             Csv{csv_device, csv::text("Component"), csv::micros("Timestamp(us)").timestamp(),
                 csv::real("Total Allocated(MB)|Total Allocated(KB)").optional(),
                 csv::real("Total Reserved(MB)|Total Reserved(KB)").optional()},
             "MEMORY_RECORD",
             Csv{database_device, csv::text("component"), csv::integer("timestamp|time_stamp"),
                 csv::real("totalAllocated").optional(), csv::real("totalReserved").optional()},
             [&](const auto& row, Units units) {
                 const auto [device, component, time, allocated, reserved] = row;
                 const int covered = coverages.get(capture_, component, coverage);
                 if (covered > widest) {
                     widest = covered;
                     followed = component;
                     samples.clear();
                 }
                 if (component == followed) {
                     samples.push_back({time,
                                        to_bytes(allocated, units.total).value_or(MSPROF_NULL_INT),
                                        to_bytes(reserved, units.total).value_or(MSPROF_NULL_INT)});
                 }
             });
        if (!std::ranges::is_sorted(samples, {}, &Sample::time_ns)) {
            std::ranges::stable_sort(samples, {}, &Sample::time_ns);
        }
        auto& rows = capture_.rows(tables::memory_samples);
        for (const Sample& sample : samples) {
            rows.add(sample.time_ns, sample.allocated, sample.reserved);
        }
    }

    void add_operators() {
        struct Sums {
            std::int64_t count = 0;
            Int total, largest;
        };
        boost::unordered_flat_map<Text, Sums> operators;
        auto* detail =
            capture_.is_wanted(allocations.name()) ? &capture_.rows(allocations) : nullptr;
        read(Kind::operator_memory,
             Csv{csv_device, csv::text("Name").nullable(), csv::real("Size(KB)").nullable(),
                 csv::micros("Allocation Time(us)").timestamp().optional(),
                 csv::micros("Duration(us)").optional(),
                 csv::micros("Active Duration(us)").optional(),
                 csv::real("Allocation Total Allocated(MB)|Allocation Total Allocated(KB)")
                     .optional(),
                 csv::real("Allocation Total Reserved(MB)|Allocation Total Reserved(KB)")
                     .optional()},
             "OP_MEMORY",
             Csv{database_device, csv::text("name").nullable(), csv::real("size").nullable(),
                 csv::integer("allocationTime").optional(), csv::integer("duration").optional(),
                 csv::integer("activeDuration").optional(),
                 csv::real("allocationTotalAllocated").optional(),
                 csv::real("allocationTotalReserved").optional()},
             [&](const auto& row, Units units) {
                 const auto [device, name, size, start, duration, active, allocated, reserved] =
                     row;
                 // The size is negative where only the release was recorded.
                 const Int bytes = to_bytes(size ? Float(std::abs(*size)) : size, units.size);
                 Sums& sums = operators[name];
                 ++sums.count;
                 accumulate(sums.total, bytes);
                 sums.largest = std::max(sums.largest, bytes);
                 if (detail != nullptr) {
                     detail->add(name, bytes, start, plausible(duration), plausible(active),
                                 to_bytes(allocated, units.total), to_bytes(reserved, units.total));
                 }
             });
        for (const auto& [name, sums] : operators) {
            if (sums.total == figure_limit) {
                capture_.error(file_, absurd_total);
            }
            capture_.rows(operator_memory).add(name, sums.count, sums.total, sums.largest);
        }
    }

    void add_modules() {
        const bool in_database = !files_.has(Kind::module_memory) && files_.database() != nullptr;
        const Database::Names names =
            in_database ? files_.database()->names("ENUM_MODULE") : Database::Names();
        boost::unordered_flat_map<Text, Int> peaks;
        read(Kind::module_memory,
             Csv{csv_device, csv::text("Component"),
                 csv::real("Total Reserved(MB)|Total Reserved(KB)").nullable()},
             "NPU_MODULE_MEM",
             Csv{database_device, csv::integer("moduleId"), csv::real("totalReserved").nullable()},
             [&](const auto& row, Units units) {
                 const auto [device, component, reserved] = row;
                 Int& peak = peaks[module_name(names, component)];
                 peak = std::max(peak, to_bytes(reserved, units.total));
             });
        for (const auto& [name, peak] : peaks) {
            if (peak > 0) {
                capture_.rows(module_memory).add(name, peak);
            }
        }
    }

private:
    struct Units {
        double size = 1;
        double total = 1;
    };
    struct Sample {
        std::int64_t time_ns;
        std::int64_t allocated; // as a table stores them
        std::int64_t reserved;
    };

    // The components overlap, so only the one that covers most is used: "PTA+GE" is the sum of the
    // framework's and the graph engine's, and "APP" has no figure for what is allocated.
    static int coverage(std::string_view component) {
        if (component.find('+') != std::string_view::npos) {
            return 4;
        }
        return component == "APP" ? 0 : component == "WORKSPACE" ? 1 : component == "GE" ? 2 : 3;
    }

    // A negative figure is unknown.
    Int to_bytes(Float size, double unit) const {
        const double bytes = size.value_or(-1) * unit;
        if (bytes >= static_cast<double>(figure_limit)) [[unlikely]] {
            capture_.error(file_, absurd_total);
            return std::nullopt;
        }
        return bytes >= 0 ? Int(std::llround(bytes)) : std::nullopt;
    }

    static Text module_name(const Database::Names& /*names*/, Text name) { return name; }
    static Text module_name(const Database::Names& names, std::int64_t id) {
        return name_of(names, id);
    }

    bool owns(Int device) const { return files_.owns(device); }
    bool owns(Text device) { // "NPU:0"
        return owned_.get(capture_, device, [&](std::string_view text) {
            return !text.starts_with("CPU") && files_.owns(parse_digits(take_last(text, ':')));
        });
    }

    // Visits this device's rows of the CSV files or else of the database. The device comes first.
    void read(Kind kind, const auto& csv_format, const char* table, const auto& table_format,
              auto visit) {
        Units units;
        const auto visit_own = [&](const auto& rows) {
            for (const auto row : rows) {
                if (owns(std::get<0>(row))) {
                    visit(row, units);
                }
            }
        };
        for (const File& file : files_.files(kind)) {
            file_ = file;
            units = {kilobyte, unit_of_totals(capture_, file)};
            capture_.read(file, csv_format, visit_own);
        }
        if (Database* database = files_.has(kind) ? nullptr : files_.database()) {
            file_ = database->file();
            database->read(table, table_format, visit_own);
        }
    }

    Capture& capture_;
    Export files_;
    File file_{}; // being read
    PerText<bool> owned_;
};

struct CannMemory {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads device memory records from CANN exports",
                .looks_for = "memory_record.csv, operator_memory.csv, npu_module_mem.csv or the "
                             "database of a CANN export",
                .provides = {tables::memory_samples, allocations, operator_memory, module_memory}};
    }

    static void discover(Discovery& discovery) {
        claim_exports(discovery, {.kinds = {Kind::memory_record, Kind::operator_memory,
                                            Kind::module_memory, Kind::database}});
    }

    static void run(Capture& capture) {
        MemoryReader reader(capture);
        if (capture.is_wanted(tables::memory_samples.name())) {
            reader.add_samples();
        }
        reader.add_operators();
        reader.add_modules();
    }
};

} // namespace

MSPROF_PLUGIN(CannMemory)
