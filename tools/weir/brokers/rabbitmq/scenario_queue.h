// A scenario's view of one queue: the channel that holds its deliveries, which steps name by id.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "tools/weir/base/io/json.h"
#include "tools/weir/brokers/rabbitmq/definitions.h"

namespace weir::tool::rabbitmq {

class ScenarioQueue {
 public:
  ScenarioQueue(model::VirtualHost& host, std::string name)
      : host_(&host), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  model::VirtualHost& host() const { return *host_; }
  std::uint64_t ready() const { return host_->stats(name_)->ready; }

  io::Json get(std::uint64_t count);
  // False if it has a consumer already.
  bool consume(std::uint32_t prefetch);
  // `op` is ack, nack or reject. False unless the id is unacked.
  bool settle(std::string_view op, const std::string& id, bool multiple, bool requeue);
  void disconnect();

  // What the consumer has received since the last call.
  io::Json::Array take_pushed();
  io::Json final_state();

 private:
  model::Consumer& channel();
  io::Json hold(const model::Delivery& delivery);
  void receive_pushed();

  model::VirtualHost* host_;
  std::string name_;
  std::optional<model::Consumer> channel_;
  bool consuming_ = false;
  std::map<std::uint64_t, std::string> id_by_tag_;
  std::set<std::pair<std::string, std::uint64_t>> ids_and_tags_;
  io::Json::Array pushed_;
};

}  // namespace weir::tool::rabbitmq
