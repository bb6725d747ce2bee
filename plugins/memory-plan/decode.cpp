// The wire format of memory_usage_N.pb; examples/synthetic/memory_usage.proto has the schema.
#include "plan.hpp"

#include <protozero/pbf_reader.hpp>

namespace memory_plan {
namespace {

using protozero::pbf_reader;

constexpr std::uint32_t number(std::uint32_t field) {
    return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t bytes(std::uint32_t field) {
    return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

// The report holds no number from here on.
constexpr std::uint64_t number_limit = std::uint64_t{1} << 53;

struct OutOfRange : protozero::exception {};

std::int64_t checked(std::uint64_t value) {
    if (value >= number_limit) {
        throw OutOfRange();
    }
    return static_cast<std::int64_t>(value);
}

// For positions, where an unset value may be written as the largest there is.
std::int64_t saturated(std::uint64_t value) {
    return static_cast<std::int64_t>(std::min(value, number_limit - 1));
}

std::string_view take_text(pbf_reader& message) {
    const auto text = message.get_view();
    return {text.data(), text.size()};
}

Lifetime lifetime_named(std::string_view name) {
    return name == "LifeLongNone"         ? Lifetime::bounded
           : name == "LifeLongGraphStart" ? Lifetime::from_start
           : name == "LifeLongGraphEnd"   ? Lifetime::to_end
           : name == "LifeLongGraphAll"   ? Lifetime::whole_graph
                                          : Lifetime::unknown;
}

class Decoder {
public:
    Decoder(const msprof::Context& context, const msprof::File& file, std::string_view bytes)
        : context_(context), file_(file), bytes_(bytes), field_(bytes.data()) {}

    Plan decode() {
        Plan plan;
        pbf_reader message(bytes_.data(), bytes_.size());
        try {
            while (next(message)) {
                if (message.tag_and_type() == bytes(1)) {
                    add_graph(plan, message);
                } else if (message.tag_and_type() == number(2)) {
                    plan.capacity_bytes = checked(message.get_uint64());
                } else {
                    message.skip();
                }
            }
        } catch (const protozero::exception&) {
            report(plan);
        }
        return plan;
    }

private:
    bool next(pbf_reader& message) {
        field_ = message.data().data();
        return message.next();
    }

    void report(Plan& plan) const {
        plan.whole = false;
        context_.error({file_.path.data(), field_ - bytes_.data(), MSPROF_AT_BYTE},
                       "the memory plan is cut off or damaged here, so its peak is unknown");
    }

    // Unlike get_message, this takes what there is of a graph in which the file ends.
    void add_graph(Plan& plan, pbf_reader& message) {
        const char* start = message.data().data();
        const char* const end = bytes_.data() + bytes_.size();
        const std::uint64_t size = protozero::decode_varint(&start, end);
        const auto present = std::min<std::uint64_t>(size, end - start);
        message = pbf_reader(start + present, end - start - present);
        Graph& graph = plan.graphs.emplace_back();
        try {
            fill(graph, pbf_reader(start, present));
            graph.whole = present == size;
        } catch (const protozero::exception&) {
            graph.whole = false;
        }
        if (!graph.whole) {
            report(plan);
        }
        if (graph.nodes.empty() && graph.tensors.empty()) {
            plan.graphs.pop_back();
        }
    }

    // Counting first is far cheaper than growing the lists.
    static void make_room(Graph& graph, pbf_reader message) {
        std::size_t tensors = 0;
        try {
            for (; message.next(); message.skip()) {
                tensors += message.tag_and_type() == bytes(4) ? 1 : 0;
            }
        } catch (const protozero::exception&) { // NOLINT(bugprone-empty-catch): fill reports it
        }
        graph.tensors.reserve(tensors);
        graph.writes.reserve(tensors);
    }

    void fill(Graph& graph, pbf_reader message) {
        make_room(graph, message);
        std::int64_t total = 0; // bounds every sum of sizes
        while (next(message)) {
            switch (message.tag_and_type()) {
            case number(1):
                graph.id = checked(message.get_uint64());
                break;
            case number(2):
                graph.static_bytes = checked(message.get_uint64());
                total = checked(total + graph.static_bytes);
                break;
            case bytes(3):
                add_node(graph, message.get_message());
                break;
            case bytes(4):
                graph.tensors.push_back(tensor(message.get_message()));
                total = checked(total + graph.tensors.back().size);
                break;
            case bytes(5):
                graph.forward_start_name = context_.intern(take_text(message));
                break;
            case bytes(6):
                graph.backward_end_name = context_.intern(take_text(message));
                break;
            default:
                message.skip();
            }
        }
    }

    void add_node(Graph& graph, pbf_reader message) const {
        Node node;
        const auto position = static_cast<std::int32_t>(graph.nodes.size());
        std::int32_t outputs = 0;
        while (message.next()) {
            const auto writes = [&, is_output = message.tag() == 4](std::uint64_t id) {
                graph.writes.push_back({checked(id), position, is_output ? outputs++ : -1});
            };
            switch (message.tag_and_type()) {
            case bytes(1):
                node.name = context_.intern(take_text(message));
                break;
            case number(2):
                node.id = checked(message.get_uint64());
                break;
            case number(4):
            case number(5):
                writes(message.get_uint64());
                break;
            case bytes(4):
            case bytes(5):
                for (const std::uint64_t id : message.get_packed_uint64()) {
                    writes(id);
                }
                break;
            default:
                message.skip();
            }
        }
        graph.nodes.push_back(node);
    }

    Tensor tensor(pbf_reader message) const {
        Tensor result;
        while (message.next()) {
            switch (message.tag_and_type()) {
            case number(1):
                result.id = checked(message.get_uint64());
                break;
            case number(2):
                result.size = checked(message.get_uint64());
                break;
            case bytes(3):
                result.type = context_.intern(take_text(message));
                break;
            case number(4):
                result.recorded_start = saturated(message.get_uint64());
                break;
            case number(5):
                result.recorded_end = saturated(message.get_uint64());
                break;
            case bytes(6): {
                const std::string_view name = take_text(message);
                result.lifetime = lifetime_named(name);
                result.lifetime_name = context_.intern(name);
                break;
            }
            default:
                message.skip();
            }
        }
        return result;
    }

    const msprof::Context& context_;
    const msprof::File& file_;
    std::string_view bytes_;
    const char* field_; // where the field being decoded begins
};

} // namespace

Plan decode(const msprof::Context& context, const msprof::File& file, std::string_view bytes) {
    return Decoder(context, file, bytes).decode();
}

} // namespace memory_plan
