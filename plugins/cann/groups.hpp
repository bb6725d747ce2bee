// The rank's communication groups, and which of them an operation ran in.
#pragma once

#include <cann/metadata.hpp>

namespace cann {

inline constexpr Table group_table{{.name = "groups"},    column::Text{"group"},
                                   column::Text{"role"},  column::Int{"size"},
                                   column::Text{"ranks"}, column::Text{"group_id"}};

class Groups {
public:
    // Learns each operation's group from `recorded_collectives`, else from the database.
    Groups(Export& files, const Metadata& metadata);

    // Of the operation that has these digits in its name and starts then.
    std::string_view name_of(std::string_view digits, std::int64_t start_ns) const;
    Int size_of(std::string_view name) const;

    void add_rows(Capture& capture) const;

private:
    struct Operation {
        std::int64_t start_ns;
        std::string_view group_id;
    };

    const Metadata& metadata_;
    GroupNames names_;
    std::vector<Operation> contested_; // those in groups that share their digits, by start
};

} // namespace cann
