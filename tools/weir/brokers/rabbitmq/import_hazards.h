// What an import ignores or refuses of one entry in a definitions file, though it is well formed.
#pragma once

#include <string>
#include <string_view>

#include "tools/weir/brokers/rabbitmq/definitions.h"

namespace weir::tool::rabbitmq {

// Adds findings about one entry. They quote its keys and never its values, which may be secret.
struct Remarks {
  Findings& findings;
  std::string subject;
  model::Version version;
  bool version_is_stated;

  void ignored(std::string message) const;
  void refused(std::string_view cause) const;
};

// Takes the arguments that are for another type of queue out of it.
void check_imported_queue(const io::Json& entry, QueueDefinition& queue, const Remarks& remarks);
void check_imported_exchange(const ExchangeDefinition& exchange, const Remarks& remarks);
void check_imported_policy(const io::Json& entry, const model::Policy& policy,
                           const Remarks& remarks);

// Says so if the model has no rules for that version.
void check_version(const std::string& version, Findings& findings);

}  // namespace weir::tool::rabbitmq
