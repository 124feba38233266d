#include "tools/weir/brokers/rabbitmq/broker.h"

#include <memory>

#include "tools/weir/brokers/rabbitmq/explain.h"
#include "tools/weir/brokers/rabbitmq/scenario.h"
#include "tools/weir/brokers/rabbitmq/sweep_model.h"

namespace weir::tool::rabbitmq {
namespace {

std::string_view given_option(const ExplainOptions& options) {
  if (options.vhost) return "--vhost";
  if (options.queue) return "--queue";
  if (options.exchange) return "--exchange";
  if (options.routing_key) return "--routing-key";
  if (options.prefetch) return "--prefetch";
  if (options.consumers) return "--consumers";
  if (options.replicas) return "--replicas";
  if (options.depth) return "--depth";
  return {};
}

brokers::Explainer explainer(cli::Command& command) {
  const auto options = std::make_shared<ExplainOptions>();
  const auto add = [&](const char* name, auto& target, const char* value, const char* help) {
    command.option(name, target, help).value(value).group("RabbitMQ");
  };
  add("--vhost", options->vhost, "NAME", "Look at this virtual host only");
  add("--queue", options->queue, "NAME", "Look at this queue only, and publish to it");
  add("--exchange", options->exchange, "NAME", "Publish to this exchange");
  add("--routing-key", options->routing_key, "KEY", "The routing key for --exchange");
  add("--prefetch", options->prefetch, "N", "Each consumer's prefetch; 0 is unlimited");
  add("--consumers", options->consumers, "N", "Consumers on each queue (default: 1)");
  add("--replicas", options->replicas, "N", "Members of each quorum queue");
  add("--depth", options->depth, "N", "With --from: messages waiting in each queue");
  return {[options] { return given_option(*options); },
          [options](brokers::CommonOptions common) {
            static_cast<brokers::CommonOptions&>(*options) = std::move(common);
            return explain_definitions(*options);
          }};
}

}  // namespace

brokers::Broker broker() {
  return {
      .name = "RabbitMQ",
      .file_in_words = "a RabbitMQ definitions export (an object with \"queues\" or \"policies\")",
      .recognises = recognises,
      .explainer = explainer,
      .sweep_model = sweep_model,
      .claims_scenario = [](const io::Json&) { return false; },
      .play_scenario = play_scenario};
}

}  // namespace weir::tool::rabbitmq
