// Reads the vendor's summaries of each communication operation and of the traffic between ranks.
#include "matrix.hpp"
#include "operations.hpp"

#include <cann/discovery.hpp>
#include <msprof/plugin.hpp>

namespace {

using namespace cann;

struct CannCommunication {
    static About about() {
        return {.version = "0.1.0",
                .summary = "Reads communication operations and links from CANN's summaries",
                .looks_for =
                    "communication.json, communication_matrix.json or analysis.db of a CANN export",
                .provides = {collectives, links, transports}};
    }

    static void discover(Discovery& discovery) {
        claim_exports(discovery, {.kinds = {Kind::communication, Kind::matrix, Kind::analysis},
                                  .companions = {Kind::metadata, Kind::database},
                                  .takes_first_device_only = true});
    }

    static void run(Capture& capture) {
        Export files(capture);
        const Metadata metadata = read_metadata(files);
        GroupNames names(metadata);
        add_operations(files, names);
        add_links(files, metadata, names);
    }
};

} // namespace

MSPROF_PLUGIN(CannCommunication)
