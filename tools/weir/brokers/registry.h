// The brokers that explain, sweep and replay know.
#pragma once

#include <vector>

#include "tools/weir/brokers/common/broker.h"

namespace weir::tool::brokers {

const std::vector<Broker>& all();

// Null if the document is no broker's configuration.
const Broker* broker_of(const io::Json& document);

// Scenarios need not name their broker, so one that no broker claims goes to the first.
const Broker& player_of(const io::Json& scenario);

}  // namespace weir::tool::brokers
