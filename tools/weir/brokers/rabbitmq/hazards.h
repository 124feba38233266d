// The ways in which a virtual host can lose messages or memory without its owner meaning it to.
// Only the selected queues are looked at.
#pragma once

#include "tools/weir/brokers/rabbitmq/analysis.h"
#include "tools/weir/brokers/rabbitmq/routes.h"

namespace weir::tool::rabbitmq {

void find_queue_hazards(const HostView& host, Routes& routes, Findings& findings);
// Dead letters that come back to a queue by way of others, or under only some of its keys.
void find_loop_hazards(const HostView& host, Routes& routes, Findings& findings);
void find_routing_hazards(const HostView& host, Routes& routes, Findings& findings);
void find_policy_hazards(const HostView& host, Findings& findings);

}  // namespace weir::tool::rabbitmq
