#include "merge/outcome.hpp"

#include <msprof/decimal.hpp>
#include <msprof/text.hpp>

namespace host {
namespace {

constexpr std::array status_names{"ok", "skipped", "failed"};

std::string to_text(Int number) { return number ? std::to_string(*number) : ""; }

} // namespace

const char* name_of(Status status) { return status_names.at(static_cast<std::size_t>(status)); }

void Identity::complete_from(const Identity& other) {
    rank = rank ? rank : other.rank;
    device = device ? device : other.device;
    backend = backend.empty() ? other.backend : backend;
}

// Fields that each end in a NUL: status, message, rank, device, backend, earliest time.
void Outcome::write(PartialWriter& out, std::string_view plugin) const {
    std::string fields;
    for (const std::string& field :
         {std::string(name_of(status)), message, to_text(identity.rank), to_text(identity.device),
          identity.backend, to_text(earliest_ns)}) {
        fields.append(field, 0, field.find('\0')).push_back('\0');
    }
    out.write(FrameKind::document, plugin, "outcome", fields);
}

std::optional<Outcome> Outcome::read(const Partial& partial, std::string_view plugin) {
    const Frame* frame = partial.find(FrameKind::document, plugin, "outcome");
    if (frame == nullptr) {
        return std::nullopt;
    }
    const std::string fields = frame->payload();
    std::string_view rest = fields;
    const auto next = [&] { return std::string(msprof::take_first(rest, '\0')); };
    const std::string status = next();
    const Status stopped = status == name_of(Status::skipped) ? Status::skipped : Status::failed;
    return Outcome{status == name_of(Status::ok) ? Status::ok : stopped,
                   next(),
                   {msprof::parse_integer(next()), msprof::parse_integer(next()), next()},
                   msprof::parse_integer(next())};
}

} // namespace host
