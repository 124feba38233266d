#include "tools/weir/brokers/registry.h"

#include "tools/weir/brokers/azure/broker.h"
#include "tools/weir/brokers/rabbitmq/broker.h"

namespace weir::tool::brokers {

const std::vector<Broker>& all() {
  static const std::vector<Broker> known{rabbitmq::broker(), azure::broker()};
  return known;
}

const Broker* broker_of(const io::Json& document) {
  for (const Broker& broker : all()) {
    if (broker.recognises(document)) return &broker;
  }
  return nullptr;
}

const Broker& player_of(const io::Json& scenario) {
  for (const Broker& broker : all()) {
    if (broker.claims_scenario(scenario)) return broker;
  }
  return all().front();
}

}  // namespace weir::tool::brokers
