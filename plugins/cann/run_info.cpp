#include "run_info.hpp"

#include <cann/json_walk.hpp>
#include <msprof/standard_tables.hpp>

namespace cann {
namespace {

using Settings = std::map<std::string, std::string>;

// Versions, and the profiler's options less any that is a path.
void read_profiler_info(const Context& context, const File& file, Settings& settings) {
    walk_json(context, file, {[&](JsonPath path, std::string_view value) {
                  std::string key;
                  if (path.size() == 1 && path[0].ends_with("_version")) {
                      key = path[0];
                  } else if (path.size() > 2 && path[0] == "config") {
                      key = "profiler";
                      for (const std::string& part : path.subspan(2)) {
                          key +=
                              part.empty() ? "" : '.' + part.substr(part.starts_with('_') ? 1 : 0);
                      }
                  }
                  if (!key.empty() && !value.empty() &&
                      value.find_first_of("/\\") == std::string_view::npos) {
                      std::string& setting = settings[key];
                      setting.append(setting.empty() ? "" : ",").append(value);
                  }
              }});
}

void read_device_info(const Context& context, const File& file, Settings& settings) {
    walk_json(context, file, {[&](JsonPath path, std::string_view value) {
                  if (path.size() == 3 && path[0] == "DeviceInfo" &&
                      (path[2].ends_with("_num") || path[2].ends_with("_frequency"))) {
                      settings.emplace(path[2], value);
                  }
              }});
}

// Without a recorded pipeline group, stages are taken to hold consecutive ranks, as in Megatron.
void add_pipeline(Int rank, const Metadata& metadata, Settings& settings) {
    const auto number = [&](const char* key) {
        const auto found = settings.find(key);
        return found == settings.end() ? std::nullopt : parse_digits(found->second);
    };
    Int world = number("world_size");
    Int stages = number("pipeline_model_parallel_size");
    Int stage;
    for (const auto& [id, group] : metadata.groups) {
        if (group.role == "default_group" && !world) {
            world = std::ssize(group.ranks);
        } else if (group.role == "pp") {
            stages = std::ssize(group.ranks);
            stage = group.position;
        }
    }
    if (!stage && rank && stages > 0 && rank < world && *world % *stages == 0) {
        stage = *rank / (*world / *stages);
    }
    for (const auto& [key, value] :
         {std::pair{"world_size", world}, {"pipeline_stages", stages}, {"pipeline_stage", stage}}) {
        if (value) {
            settings[key] = std::to_string(*value);
        }
    }
}

// A database that is not named after its rank has it in a table.
void read_database_info(Export& files, Settings& settings) {
    const Capture& capture = files.capture();
    files.read(Kind::database, "NPU_INFO",
               Csv{csv::integer("id").optional(), csv::text("name").optional()},
               [&](const auto& rows) {
                   for (const auto [device, name] : rows) {
                       if (files.owns(device) && name != Text::null) {
                           settings.emplace("device_name", capture.text(name));
                       }
                   }
               });
    const Csv ranks{csv::integer("rankId").optional(), csv::integer("deviceId").optional()};
    files.read(Kind::database, "RANK_DEVICE_MAP", ranks, [&](const auto& rows) {
        for (const auto [rank, device] : rows) {
            if (!capture.rank() && known_id(rank) && device == capture.device()) {
                capture.identify(rank);
            }
        }
    });
}

} // namespace

void add_run_info(Export& files, const Metadata& metadata, const char* task_source) {
    Capture& capture = files.capture();
    Settings settings = metadata.settings;
    if (files.has(Kind::profiler_info)) {
        read_profiler_info(capture, files.files(Kind::profiler_info).front(), settings);
    }
    if (files.has(Kind::device_info)) {
        read_device_info(capture, files.files(Kind::device_info).front(), settings);
    }
    read_database_info(files, settings);
    add_pipeline(capture.rank(), metadata, settings);
    if (task_source != nullptr) {
        settings["task_source"] = task_source;
    }
    for (const auto& [key, value] : settings) {
        capture.rows(tables::run_info).add(key, value);
    }
}

} // namespace cann
