// The tables are joined here rather than in SQL, where an export's missing indexes cost seconds.
#include <cann/collectives.hpp>
#include <cann/host_events.hpp>
#include <cann/tasks.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

namespace cann {
namespace {

// The step in which the framework asked for a task, or else in which the task began.
class LaunchSteps {
public:
    explicit LaunchSteps(Database& database) {
        database.read("STEP_TIME", Csv{csv::integer("id"), csv::integer("startNs")},
                      [&](const auto& rows) {
                          for (const auto [step, start] : rows) {
                              if (plausible(step)) {
                                  steps_.add(step, start);
                              }
                          }
                      });
        if (steps_.size() > 1) {
            const auto keep = [&](const HostEvent& event) {
                if (event.connection) {
                    launches_.emplace(*event.connection, event.start_ns);
                }
            };
            read_database_operators(database, keep);
        }
        if (steps_.size() > 1 && launches_.empty()) {
            launches_.reserve(database.estimate_rows("CANN_API"));
            database.read("CANN_API",
                          Csv{csv::integer("connectionId").optional(), csv::integer("startNs")},
                          [&](const auto& rows) {
                              for (const auto [connection, start] : rows) {
                                  if (connection) {
                                      launches_.emplace(*connection, start);
                                  }
                              }
                          });
        }
    }

    PackedInt of(const Task& task) {
        const std::int64_t* launch = launches_.find(task.connection.raw());
        return steps_.at(launch == nullptr ? task.start_ns : *launch);
    }

private:
    HostSteps steps_;
    ById<std::int64_t> launches_;
};

struct ComputeInfo {
    Text name;
    Text type;
    Text core;
    std::uint32_t blocks;
    mutable bool has_run = false;
};

ById<ComputeInfo> read_compute_info(Database& database) {
    ById<ComputeInfo> infos;
    infos.reserve(database.estimate_rows("TASK"));
    const Csv format{csv::integer("globalTaskId"), csv::text("name").nullable(),
                     csv::text("opType").optional(), csv::text("taskType").optional(),
                     csv::integer("blockDim|blockNum").optional()};
    database.read("COMPUTE_TASK_INFO", format, [&](const auto& rows) {
        for (const auto [id, name, type, core, blocks] : rows) {
            infos.emplace(id,
                          ComputeInfo{name, type, core,
                                      static_cast<std::uint32_t>(known_id(blocks).value_or(0))});
        }
    });
    return infos;
}

class TaskTables {
public:
    TaskTables(Export& files, Database& database, const TaskVisitor& visit)
        : files_(files), database_(database), visit_(visit), steps_(database) {}

    void read_tasks() {
        const ById<ComputeInfo> infos = read_compute_info(database_);
        const Csv format{csv::integer("startNs"),
                         csv::integer("endNs"),
                         csv::integer("globalTaskId"),
                         csv::integer(files_.is_shared() ? "deviceId" : "").optional(),
                         csv::integer("streamId").optional(),
                         csv::integer("connectionId").optional(),
                         csv::text("taskType").optional()};
        std::size_t task_count = 0;
        std::size_t orphans = infos.size();
        database_.read("TASK", format, [&](const auto& rows) {
            task_count += rows.size();
            for (const auto [start, end, id, device, stream, connection, type] : rows) {
                const ComputeInfo* info = infos.find(id);
                orphans -= info != nullptr && !std::exchange(info->has_run, true) ? 1 : 0;
                if (!files_.owns(device)) {
                    foreign_connections_.insert(connection.value_or(-1));
                    continue;
                }
                Task task{.listed = Listed::control,
                          .name = type,
                          .stream = stream,
                          .connection = known_id(connection)};
                if (info != nullptr) {
                    task.listed = Listed::compute;
                    task.name = info->name;
                    task.type = info->type;
                    task.core = info->core;
                    task.blocks = std::int64_t{info->blocks};
                }
                finish(task, start, end);
            }
        });
        if (orphans > 0 && database_.has("TASK")) {
            report_orphans(static_cast<std::int64_t>(orphans), task_count);
        }
    }

    // Where an operation does not name its device, the tasks launched with it do.
    void read_communication() {
        const Database::Names data_types = database_.names("ENUM_HCCL_DATA_TYPE");
        const Csv format{csv::integer("startNs"),
                         csv::integer("endNs"),
                         csv::text("opName").nullable(),
                         csv::integer("connectionId").optional(),
                         csv::integer("deviceId").optional(),
                         csv::integer("count").optional(),
                         csv::integer("dataType").optional(),
                         csv::integer("rankSize").optional()};
        database_.read("COMMUNICATION_OP", format, [&](const auto& rows) {
            for (const auto [start, end, name, id, device, count, data_type, group_size] : rows) {
                const Int connection = known_id(id);
                if (device ? files_.owns(device)
                           : !connection || !foreign_connections_.contains(*connection)) {
                    Task task{.listed = Listed::communication,
                              .name = name,
                              .connection = connection,
                              .payload_bytes = payload_bytes(
                                  count, files_.capture().text(name_of(data_types, data_type))),
                              .group_size = known_id(group_size)};
                    finish(task, start, end);
                }
            }
        });
    }

private:
    // A task may be described and never run, but an export numbers the rows of TASK without gaps.
    void report_orphans(std::int64_t count, std::size_t task_count) const {
        if (task_count <= database_.estimate_rows("TASK")) {
            files_.capture().error(database_.file(),
                                   "compute tasks have lost their rows in the table TASK", count);
        } else {
            files_.capture().warn(database_.file(),
                                  "compute tasks have no row in the table TASK: they did not "
                                  "run while it was recorded, or their rows were removed",
                                  count);
        }
    }

    [[gnu::always_inline]] void finish(Task& task, std::int64_t start, std::int64_t end) {
        const Int duration = elapsed(start, end);
        if (!duration) {
            files_.capture().error(database_.file(), unsound_times);
            return;
        }
        task.start_ns = start;
        task.duration_ns = *duration;
        task.step = steps_.of(task);
        visit_(task);
    }

    Export& files_;
    Database& database_;
    const TaskVisitor& visit_;
    LaunchSteps steps_;
    boost::unordered_flat_set<std::int64_t> foreign_connections_;
};

} // namespace

void read_database_tasks(Export& files, const TaskVisitor& visit) {
    Database* database = files.database();
    if (database == nullptr) {
        return;
    }
    if (database->has("COMPUTE_TASK_INFO") && !database->has("TASK")) {
        files.capture().error(database->file(),
                              "the table TASK is missing, so the tasks have no times");
    }
    TaskTables tables(files, *database, visit);
    tables.read_tasks();
    tables.read_communication();
}

} // namespace cann
