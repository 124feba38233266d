// The work of following dead letters stays in step with the size of the file.
#include "tools/weir/brokers/rabbitmq/routes.h"

#include <gtest/gtest.h>

#include <string>

namespace weir::tool::rabbitmq {
namespace {

// Each of 200 queues dead-letters with a key of its own, and is bound by that key or by "#".
Vhost dead_lettering_to_each_other(bool bound_to_all) {
  Vhost vhost;
  for (int i = 0; i < 200; ++i) {
    const std::string name = std::to_string(i);
    vhost.queues.push_back(
        {name,
         "classic",
         {{"x-dead-letter-exchange", "amq.topic"}, {"x-dead-letter-routing-key", name}}});
    vhost.bindings.push_back({"amq.topic", name, bound_to_all ? "#" : name});
  }
  return vhost;
}

TEST(RabbitRoutes, EachBindingsShareOfTheWorkCoversAnOrdinaryFile) {
  const Vhost vhost = dead_lettering_to_each_other(false);
  const HostView host(vhost);
  Routes routes(host, 0);
  for (const QueueView& queue : host.queues()) {
    EXPECT_TRUE(routes.dead_letter_route(queue)->leads_only_to(queue));
  }
  EXPECT_FALSE(routes.is_spent());
}

TEST(RabbitRoutes, WhereAllLeadToAllTheRestAreLeftUnknown) {
  const Vhost vhost = dead_lettering_to_each_other(true);
  const HostView host(vhost);
  Routes routes(host, 0);
  std::size_t targets = 0;
  for (const QueueView& queue : host.queues())
    targets += routes.dead_letter_route(queue)->targets.size();
  EXPECT_LE(targets, 20U * 200);
  EXPECT_TRUE(routes.is_spent());
  EXPECT_EQ(routes.dead_letter_route(host.queues().front())->targets.size(), 200U);
  EXPECT_TRUE(routes.dead_letter_route(host.queues().back())->is_partly_unknown);
}

}  // namespace
}  // namespace weir::tool::rabbitmq
