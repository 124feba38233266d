#include "tools/weir/sweep/brokers.h"

#include "tools/weir/azure/sweep_model.h"

namespace weir::tool::sweep {

const std::vector<Broker>& brokers() {
  static const std::vector<Broker> known{
      // RabbitMQ

      // Azure IoT Operations
      {azure::recognises, azure::sweep_model},
  };
  return known;
}

}  // namespace weir::tool::sweep
