#include "tools/weir/sweep/brokers.h"

#include "tools/weir/azure/sweep_model.h"
#include "tools/weir/rabbitmq/sweep_model.h"

namespace weir::tool::sweep {

const std::vector<Broker>& brokers() {
  static const std::vector<Broker> known{
      {rabbitmq::recognises, rabbitmq::sweep_model},
      {azure::recognises, azure::sweep_model},
  };
  return known;
}

}  // namespace weir::tool::sweep
