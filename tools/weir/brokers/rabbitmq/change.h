// weir explain --from: what would happen to a running broker if its definitions were replaced.
#pragma once

#include <absl/status/status.h>

#include "tools/weir/brokers/rabbitmq/definitions.h"
#include "tools/weir/brokers/rabbitmq/explain_options.h"

namespace weir::tool::rabbitmq {

// Adds "change", its text and its findings to the explanation.
absl::Status review_change(const Definitions& proposed, const ExplainOptions& asked,
                           brokers::Explanation& explanation);

}  // namespace weir::tool::rabbitmq
