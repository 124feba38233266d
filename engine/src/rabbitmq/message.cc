#include "weir/rabbitmq/message.h"

#include <array>
#include <utility>

#include "rabbitmq/messages.h"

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

Message internal::Messages::dead_lettered(Message& message, const Burial& burial) {
  auto history = std::make_shared<Message::History>();
  history->exchange = burial.exchange;
  history->routing_key = burial.routing_key;
  history->previous_exchange = message.exchange();
  history->delivery_failed = burial.delivery_failed || delivery_failed(message);
  history->deaths.reserve(message.deaths().size() + 1);
  history->deaths.push_back({std::string(burial.queue), burial.reason});
  history->first = message.history_ ? message.history_->first : history->deaths.front();
  for (const Death& earlier : message.deaths()) {
    if (earlier.queue == burial.queue && earlier.reason == burial.reason) {
      history->deaths.front().count += earlier.count;
    } else {
      history->deaths.push_back(earlier);
    }
  }
  return {message.payload_.share(), std::move(history)};
}

std::string_view to_string(DeathReason reason) noexcept {
  constexpr std::array<std::string_view, 4> kNames{"maxlen", "expired", "rejected",
                                                   "delivery_limit"};
  return kNames[static_cast<std::size_t>(reason)];
}

}  // namespace weir::rabbitmq
