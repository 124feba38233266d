// weir explain --publish: a backlog run through the model.
#pragma once

#include <list>

#include <absl/status/statusor.h>

#include "tools/weir/explain/explanation.h"
#include "tools/weir/rabbitmq/analysis.h"

namespace weir::tool::rabbitmq {

absl::StatusOr<explain::Trial> run_trial(const std::list<HostView>& hosts,
                                         const explain::Request& request);

}  // namespace weir::tool::rabbitmq
