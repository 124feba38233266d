#include "rabbitmq/rules.h"

namespace weir::rabbitmq::internal {

Rules Rules::from(const Settings& settings, Version version) {
  const auto limit = [&](Key key) {
    const auto* const number = std::get_if<std::int64_t>(&settings[key].value);
    return number != nullptr && *number >= 0 ? static_cast<std::uint64_t>(*number) : kUnlimited;
  };
  const auto text = [&](Key key) {
    const auto* const value = std::get_if<std::string>(&settings[key].value);
    return value != nullptr ? std::optional(*value) : std::nullopt;
  };

  Rules rules;
  rules.max_count = limit(Key::kMaxLength);
  rules.max_bytes = limit(Key::kMaxLengthBytes);
  if (const std::uint64_t ttl = limit(Key::kMessageTtl); ttl != kUnlimited) {
    rules.ttl = std::chrono::milliseconds(ttl);
  }
  const bool quorum = settings.type == QueueType::kQuorum;
  const Value& deliveries = settings[Key::kDeliveryLimit].value;
  rules.delivery_limit = limit(Key::kDeliveryLimit);
  if (rules.delivery_limit == kUnlimited && std::holds_alternative<std::int64_t>(deliveries) &&
      version < Version{4, 0}) {
    rules.delivery_limit = 0;  // Any count exceeds a negative limit.
  }
  // A limit that is text is never reached, but the queue still requeues as one with a limit does.
  rules.requeues_to_tail = quorum && rules.delivery_limit == kUnlimited &&
                           !std::holds_alternative<std::string>(deliveries);
  rules.nack_counts = version < Version{4, 3};
  const std::optional<std::string> overflow = text(Key::kOverflow);
  if (overflow == "reject-publish") rules.strategy = Strategy::kRejectPublish;
  if (overflow == "reject-publish-dlx" && !quorum) rules.strategy = Strategy::kRejectPublishDlx;
  rules.dead_letter_exchange = text(Key::kDeadLetterExchange);
  rules.dead_letter_routing_key = text(Key::kDeadLetterRoutingKey);
  rules.at_least_once = quorum && rules.dead_letter_exchange &&
                        rules.strategy == Strategy::kRejectPublish &&
                        text(Key::kDeadLetterStrategy) == "at-least-once";
  return rules;
}

}  // namespace weir::rabbitmq::internal
