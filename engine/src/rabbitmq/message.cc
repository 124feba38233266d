#include "weir/rabbitmq/message.h"

#include <array>
#include <utility>

namespace weir::rabbitmq {

Message::Message(const Publication& publication)
    : payload_(Payload::make(
          {publication.exchange, publication.routing_key, publication.id, publication.body},
          publication.bytes.value_or(publication.body.size()), publication.expiration,
          publication.headers != nullptr ? std::make_unique<const Table>(*publication.headers)
                                         : nullptr)) {}

std::optional<Value> Message::header(std::string_view name) const {
  if (history_ && name.starts_with("x-")) {
    const Death& first = history_->first;
    const Death& last = history_->deaths.front();
    if (name == "x-first-death-queue") return first.queue;
    if (name == "x-first-death-reason") return std::string(to_string(first.reason));
    if (name == "x-first-death-exchange") return std::string(payload_.text(kExchange));
    if (name == "x-last-death-queue") return last.queue;
    if (name == "x-last-death-reason") return std::string(to_string(last.reason));
    if (name == "x-last-death-exchange") return history_->previous_exchange;
  }
  const Table* const headers = payload_.header().headers.get();
  if (headers == nullptr) return std::nullopt;
  const auto found = headers->find(name);
  return found == headers->end() ? std::nullopt : std::optional(found->second);
}

Message Message::dead_lettered(std::string_view queue, DeathReason reason,
                               std::string_view to_exchange,
                               std::string_view with_routing_key) const {
  auto history = std::make_shared<History>();
  history->exchange = to_exchange;
  history->routing_key = with_routing_key;
  history->previous_exchange = exchange();
  history->deaths.reserve(deaths().size() + 1);
  history->deaths.push_back({std::string(queue), reason});
  history->first = history_ ? history_->first : history->deaths.front();
  for (const Death& earlier : deaths()) {
    if (earlier.queue == queue && earlier.reason == reason) {
      history->deaths.front().count += earlier.count;
    } else {
      history->deaths.push_back(earlier);
    }
  }
  return {payload_, std::move(history)};
}

std::string_view to_string(DeathReason reason) noexcept {
  constexpr std::array<std::string_view, 4> kNames{"maxlen", "expired", "rejected",
                                                   "delivery_limit"};
  return kNames[static_cast<std::size_t>(reason)];
}

}  // namespace weir::rabbitmq
