// weir explain --publish: a backlog run through the model.
#pragma once

#include <list>

#include <absl/status/statusor.h>

#include "tools/weir/brokers/rabbitmq/analysis.h"
#include "tools/weir/brokers/rabbitmq/explain_options.h"

namespace weir::tool::rabbitmq {

absl::StatusOr<brokers::BacklogTrial> run_trial(const std::list<HostView>& hosts,
                                                const ExplainOptions& asked);

}  // namespace weir::tool::rabbitmq
