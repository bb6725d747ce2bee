#include <cann/metadata.hpp>

#include <cann/collectives.hpp>
#include <cann/json_walk.hpp>

namespace cann {
namespace {

// Other variables could name a host or a user.
constexpr auto harmless_variables = std::to_array<std::string_view>(
    {"ACLNN_CACHE_LIMIT", "ASCEND_ENHANCE_ENABLE", "ASCEND_GLOBAL_LOG_LEVEL",
     "ASCEND_LAUNCH_BLOCKING", "HCCL_ALGO", "HCCL_RDMA_SL", "HCCL_RDMA_TC", "HOST_CACHE_CAPACITY",
     "PYTORCH_NPU_ALLOC_CONF"});

void add_value(Metadata& metadata, std::string_view section, JsonPath path,
               std::string_view value) {
    if (path.empty() || value.empty()) {
        return;
    }
    if (section == "distributed_args" && path.size() == 1 && path[0] != "rank" &&
        (parse_digits(value) || value == "true" || value == "false")) {
        metadata.settings[path[0]] = value;
    } else if (section == "ENV_VARIABLES" && std::ranges::count(harmless_variables, path[0]) > 0) {
        metadata.settings["env." + path[0]] = value;
    } else if (section == "parallel_group_info" && path.size() > 1) {
        Group& group = metadata.groups[group_id(path[0])];
        const Int number = plausible(parse_integer(value));
        if (path[1] == "group_name") {
            group.role = value;
        } else if (path[1] == "group_rank") {
            group.position = number;
        } else if (path[1] == "global_ranks" && number) {
            group.ranks.push_back(*number);
        }
    }
}

std::string_view digits_of(std::string_view id) {
    return id.substr(id.size() - std::min<std::size_t>(id.size(), 3));
}

} // namespace

GroupNames::GroupNames(const Metadata& metadata) {
    for (const auto& [id, group] : metadata.groups) {
        listed_[std::string(digits_of(id))].insert(id);
    }
}

void GroupNames::use(std::string_view id) { used_[std::string(digits_of(id))].emplace(id); }

std::string_view GroupNames::operator()(std::string_view id) const {
    const std::string_view digits = digits_of(id);
    const ByDigits& known = used_.contains(digits) ? used_ : listed_;
    const auto rivals = known.find(digits);
    const bool is_alone =
        rivals == known.end() || (rivals->second.size() == 1 && rivals->second.contains(id));
    return is_alone ? digits : id;
}

Metadata read_metadata(Export& files) {
    const Capture& capture = files.capture();
    Metadata metadata;
    if (files.has(Kind::metadata)) {
        std::map<std::string, Group> whole; // a list of ranks that was cut off would mislead
        walk_json(capture, files.files(Kind::metadata).front(),
                  {[&](JsonPath path, std::string_view value) {
                       if (!path.empty()) {
                           add_value(metadata, path[0], path.subspan(1), value);
                       }
                   },
                   [&](JsonPath path) {
                       if (path.size() == 2) {
                           whole.merge(metadata.groups);
                       }
                   }});
        metadata.groups = std::move(whole);
        return metadata;
    }
    const Csv format{csv::text("name").optional(), csv::text("value").optional()};
    files.read(Kind::database, "META_DATA", format, [&](const auto& rows) {
        for (const auto [name, json] : rows) {
            const std::string_view section = capture.text(name);
            walk_json(capture.text(json), {[&](JsonPath path, std::string_view value) {
                          add_value(metadata, section, path, value);
                      }});
        }
    });
    return metadata;
}

} // namespace cann
