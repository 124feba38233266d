#include "tools/weir/sweep/brokers.h"

namespace weir::tool::sweep {

const std::vector<Broker>& brokers() {
  static const std::vector<Broker> known{
      // RabbitMQ

      // Azure IoT Operations
  };
  return known;
}

}  // namespace weir::tool::sweep
