#include "header.hpp"

#include <chrome_trace/repair.hpp>
#include <msprof/standard_tables.hpp>

#include <map>

namespace kineto {
namespace {

using chrome_trace::Children;
using chrome_trace::Value;

struct Group {
    std::string_view role;
    Int size;
    std::string ranks;
};

// The usual short name where the description is Megatron's or a device mesh's.
std::string_view role_of(std::string_view description) {
    static constexpr auto roles = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"undefined", ""},
         {"DATA_PARALLEL_GROUP", "dp"},
         {"TENSOR_MODEL_PARALLEL_GROUP", "tp"},
         {"PIPELINE_MODEL_PARALLEL_GROUP", "pp"},
         {"CONTEXT_PARALLEL_GROUP", "cp"},
         {"EXPERT_MODEL_PARALLEL_GROUP", "ep"}});
    for (const auto& [recorded, role] : roles) {
        if (description == recorded) {
            return role;
        }
    }
    constexpr std::string_view mesh = "mesh_";
    return description.substr(description.starts_with(mesh) ? mesh.size() : 0);
}

// "0,2" for "[0, 2]". Empty for a list that was cut short with dots.
std::string plain_ranks(std::string_view list) {
    std::string ranks(list);
    std::erase_if(ranks, [](char c) { return c == '[' || c == ']' || msprof::is_blank(c); });
    return ranks.find_first_not_of("0123456789,") == std::string::npos ? ranks : std::string();
}

std::string plain_ranks(const Value& list) {
    std::string ranks(list.raw());
    Children rank(list);
    while (rank.next()) {
        ranks.append(ranks.empty() ? "" : ",").append(rank.value().raw());
    }
    return rank.broken() ? std::string() : plain_ranks(ranks);
}

bool can_be_read(const Value& document) {
    Children setting(document["distributedInfo"]);
    while (setting.next()) {
    }
    const Value base = document["baseTimeNanoseconds"];
    return document.is_whole_object() && document["traceEvents"].is_array() && !setting.broken() &&
           (!base.is_string() || base.integer());
}

bool lists_rank(const std::string& ranks, std::int64_t rank) {
    return (',' + ranks + ',').find(',' + std::to_string(rank) + ',') != std::string::npos;
}

} // namespace

Header::Header(std::string_view text)
    : text_(text), document_(parsers_.emplace_front().document(text)),
      is_whole_(can_be_read(document_) && text.find('\0') == std::string_view::npos),
      may_hide_members_(!is_whole_ || chrome_trace::escape_strings(text) != text) {}

Value Header::operator[](std::string_view key) const {
    if (const Value member = document_[key]; member || !may_hide_members_) {
        return member;
    }
    const std::size_t at = text_.find(std::string(key) + '"');
    if (at == std::string_view::npos) {
        return {};
    }
    return parsers_.emplace_front().document(std::string("{\"").append(text_.substr(at)))[key];
}

bool Header::may_use_several_devices() const {
    std::int64_t listed = 0;
    Children device((*this)["deviceProperties"]);
    while (device.next()) {
        ++listed;
    }
    const std::int64_t processes = (*this)["distributedInfo"]["world_size"].integer().value_or(1);
    return listed > processes || (processes == 1 && (listed == 0 || device.broken()));
}

std::int64_t Header::base_ns() const {
    const Int base = (*this)["baseTimeNanoseconds"].integer();
    return base > -time_limit && base < time_limit ? *base : 0;
}

void Header::write_run_info(msprof::Capture& capture, Int device) const {
    const auto add = [&](std::string_view key, const Value& value) {
        if (!value.raw().empty() && value.raw() != "null") {
            capture.rows(msprof::tables::run_info).add(key, value.raw());
        }
    };
    for (const std::string_view key :
         {"cuda_driver_version", "cuda_runtime_version", "cupti_version", "hip_driver_version",
          "hip_runtime_version", "roctracer_version", "record_shapes", "profile_memory",
          "with_stack"}) {
        add(key, (*this)[key]);
    }
    if (const Value synthetic = (*this)["synthetic"]; synthetic.raw() == "true") {
        add("synthetic", synthetic);
    }
    const Value distributed = (*this)["distributedInfo"];
    add("world_size", distributed["world_size"]);
    add("distributed_backend", distributed["backend"]);
    add("nccl_version", distributed["nccl_version"]);
    for (Children item((*this)["deviceProperties"]); device && item.next();) {
        if (const Value properties = item.value(); properties["id"].integer() == device) {
            add("device_name", properties["name"]);
            add("memory_capacity_bytes", properties["totalGlobalMem"]);
            add("multiprocessors", properties["numSms"]);
            break;
        }
    }
}

void Header::write_groups(msprof::Capture& capture, const Trace& trace) const {
    std::map<std::string_view, Group> groups;
    const Int own_rank = rank();
    for (Children item((*this)["distributedInfo"]["pg_config"]); item.next();) {
        const Value config = item.value();
        Group group{role_of(config["pg_desc"].raw()), figure(config["pg_size"].integer()),
                    plain_ranks(config["ranks"])};
        if (!own_rank || group.ranks.empty() || lists_rank(group.ranks, *own_rank)) {
            groups.emplace(config["pg_name"].raw(), std::move(group));
        }
    }
    const Collective* last = nullptr;
    const auto add = [&](const Collective& collective) {
        if (collective.group == Text::null || (last != nullptr && last->group == collective.group &&
                                               last->ranks == collective.ranks)) {
            return;
        }
        last = &collective;
        Group& group = groups[capture.text(collective.group)];
        group.size = group.size ? group.size : collective.group_size;
        if (group.ranks.empty()) {
            group.ranks = plain_ranks(capture.text(collective.ranks));
        }
    };
    std::for_each(trace.kernel_collectives.begin(), trace.kernel_collectives.end(), add);
    for (const CollectiveCall& call : trace.collective_calls) {
        add(call.collective);
    }
    for (const auto& [name, group] : groups) {
        if (!name.empty()) {
            capture.rows(msprof::tables::groups).add(name, group.role, group.size, group.ranks);
        }
    }
}

} // namespace kineto
