// The ways in which a virtual host can lose messages or memory without its owner meaning it to.
// Only the selected queues are looked at.
#pragma once

#include <vector>

#include "tools/weir/explain/explanation.h"
#include "tools/weir/rabbitmq/analysis.h"
#include "tools/weir/rabbitmq/routes.h"

namespace weir::tool::rabbitmq {

using explain::Severity;
using Findings = std::vector<explain::Finding>;

void find_queue_hazards(const HostView& host, Routes& routes, Findings& findings);
void find_routing_hazards(const HostView& host, Routes& routes, Findings& findings);
void find_policy_hazards(const HostView& host, Findings& findings);

}  // namespace weir::tool::rabbitmq
