// The effective settings of queues, and the queues of policies, as JSON and as tables.
#pragma once

#include <string>

#include "tools/weir/base/io/json.h"
#include "tools/weir/brokers/rabbitmq/analysis.h"

namespace weir::tool::rabbitmq {

io::Json queue_json(const HostView& host, const QueueView& queue);
void append_policies_json(const HostView& host, io::Json::Array& policies);

// Empty if the virtual host has neither queues nor policies.
std::string host_text(const HostView& host);

}  // namespace weir::tool::rabbitmq
