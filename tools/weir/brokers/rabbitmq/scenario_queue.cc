#include "tools/weir/brokers/rabbitmq/scenario_queue.h"

namespace weir::tool::rabbitmq {

using io::Json;

Json ScenarioQueue::get(std::uint64_t count) {
  Json messages = Json::array();
  for (; count > 0; --count) {
    const std::optional<model::Delivery> delivery = channel().get();
    if (!delivery) break;
    messages.push_back(hold(*delivery));
  }
  return messages;
}

bool ScenarioQueue::consume(std::uint32_t prefetch) {
  if (std::exchange(consuming_, true)) return false;
  channel().subscribe(prefetch);
  return true;
}

bool ScenarioQueue::settle(std::string_view op, const std::string& id, bool multiple,
                           bool requeue) {
  receive_pushed();
  const auto oldest = ids_and_tags_.lower_bound({id, 0});
  if (oldest == ids_and_tags_.end() || oldest->first != id) return false;
  const std::uint64_t tag = oldest->second;
  for (auto held = multiple ? id_by_tag_.begin() : id_by_tag_.find(tag);
       held != id_by_tag_.end() && held->first <= tag; held = id_by_tag_.erase(held)) {
    ids_and_tags_.erase({held->second, held->first});
  }
  if (op == "ack") return channel().ack(tag, {.multiple = multiple});
  if (op == "reject") return channel().reject(tag, {.requeue = requeue});
  return channel().nack(tag, {.requeue = requeue, .multiple = multiple});
}

void ScenarioQueue::disconnect() {
  channel_.reset();
  consuming_ = false;
  id_by_tag_.clear();
  ids_and_tags_.clear();
}

Json::Array ScenarioQueue::take_pushed() {
  receive_pushed();
  return std::exchange(pushed_, {});
}

Json ScenarioQueue::final_state() {
  Json unacked = Json::array();
  for (const auto& [tag, id] : id_by_tag_) unacked.push_back(id);
  Json state = Json::object();
  state.set("ready", get(ready())).set("unacked", std::move(unacked));
  return state;
}

model::Consumer& ScenarioQueue::channel() {
  if (!channel_) channel_ = host_->open_consumer(name_);
  return *channel_;
}

Json ScenarioQueue::hold(const model::Delivery& delivery) {
  const model::Message& message = delivery.message;
  id_by_tag_.emplace(delivery.tag, message.id());
  ids_and_tags_.emplace(message.id(), delivery.tag);

  Json json = Json::object({{"id", message.id()}});
  if (delivery.redelivered) json.set("redelivered", true);
  if (message.deaths().empty()) return json;
  Json deaths = Json::array();
  for (const model::Death& death : message.deaths()) {
    deaths.push_back(Json::object(
        {{"queue", death.queue}, {"reason", to_string(death.reason)}, {"count", death.count}}));
  }
  json.set("routing_key", message.routing_key()).set("deaths", std::move(deaths));
  return json;
}

void ScenarioQueue::receive_pushed() {
  if (!consuming_) return;
  while (const auto delivery = channel().receive()) pushed_.push_back(hold(*delivery));
}

}  // namespace weir::tool::rabbitmq
