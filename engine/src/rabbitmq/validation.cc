#include "rabbitmq/validation.h"

#include <algorithm>
#include <array>
#include <string>

namespace weir::rabbitmq::internal {
namespace {

// Sets of queue types, and of kinds of policy.
constexpr unsigned kNone = 0, kClassic = 1, kQuorum = 2, kStream = 4, kAnyType = 7;
constexpr unsigned kPlain = 1, kOperator = 2, kBoth = 3;

unsigned bit_of(QueueType type) { return 1U << static_cast<unsigned>(type); }

enum class Shape : std::uint8_t { kAny, kText, kChoice, kBoolean, kInteger, kNatural, kPositive };

struct KeyRule {
  std::string_view name;
  Shape shape;
  unsigned argument_of;  // With "x-" before it.
  unsigned policy_of;
  unsigned foreign_to;
  std::string_view choices{};  // Each between two spaces.
};

// As RabbitMQ 4.2.5 has them, without plugins.
constexpr std::array kKeyRules = std::to_array<KeyRule>({
    {"max-length", Shape::kNatural, kClassic | kQuorum, kBoth, kStream},
    {"max-length-bytes", Shape::kNatural, kAnyType, kBoth, kNone},
    {"overflow", Shape::kChoice, kClassic | kQuorum, kBoth, kStream,
     " drop-head reject-publish reject-publish-dlx "},
    {"message-ttl", Shape::kNatural, kClassic | kQuorum, kBoth, kStream},
    {"expires", Shape::kPositive, kClassic | kQuorum, kBoth, kStream},
    {"dead-letter-exchange", Shape::kText, kClassic | kQuorum, kPlain, kStream},
    {"dead-letter-routing-key", Shape::kText, kClassic | kQuorum, kPlain, kStream},
    {"dead-letter-strategy", Shape::kChoice, kQuorum, kPlain, kClassic | kStream,
     " at-most-once at-least-once "},
    {"delivery-limit", Shape::kInteger, kQuorum, kBoth, kClassic | kStream},
    {"alternate-exchange", Shape::kText, kNone, kPlain, kNone},
    {"consumer-timeout", Shape::kNatural, kNone, kPlain, kNone},
    {"queue-type", Shape::kChoice, kAnyType, kNone, kNone, " classic quorum stream "},
    {"max-priority", Shape::kNatural, kClassic, kNone, kQuorum | kStream},
    {"single-active-consumer", Shape::kBoolean, kClassic | kQuorum, kNone, kNone},
    {"queue-mode", Shape::kChoice, kClassic, kPlain, kQuorum | kStream, " default lazy "},
    {"queue-version", Shape::kPositive, kClassic, kBoth, kNone},
    {"queue-master-locator", Shape::kText, kClassic, kPlain, kQuorum | kStream},
    {"queue-leader-locator", Shape::kChoice, kAnyType, kPlain, kNone,
     " client-local balanced random least-leaders "},
    {"max-in-memory-length", Shape::kNatural, kQuorum, kBoth, kClassic | kStream},
    {"max-in-memory-bytes", Shape::kNatural, kQuorum, kBoth, kClassic | kStream},
    {"quorum-initial-group-size", Shape::kPositive, kQuorum, kNone, kNone},
    {"target-group-size", Shape::kPositive, kNone, kBoth, kClassic | kStream},
    {"max-age", Shape::kText, kStream, kPlain, kClassic | kQuorum},
    {"stream-max-segment-size-bytes", Shape::kNatural, kStream, kPlain, kClassic | kQuorum},
    {"stream-filter-size-bytes", Shape::kNatural, kNone, kPlain, kNone},
    {"initial-cluster-size", Shape::kNatural, kStream, kPlain, kClassic | kQuorum},
    {"ha-mode", Shape::kAny, kNone, kNone, kQuorum | kStream},
    {"ha-params", Shape::kAny, kNone, kNone, kQuorum | kStream},
    {"ha-sync-mode", Shape::kAny, kNone, kNone, kQuorum | kStream},
    {"ha-promote-on-shutdown", Shape::kAny, kNone, kNone, kQuorum | kStream},
    {"ha-promote-on-failure", Shape::kAny, kNone, kNone, kQuorum | kStream},
});

const KeyRule* policy_rule(std::string_view key) {
  const auto* const found = std::find_if(kKeyRules.begin(), kKeyRules.end(),
                                         [&](const KeyRule& rule) { return rule.name == key; });
  return found == kKeyRules.end() ? nullptr : &*found;
}

const KeyRule* argument_rule(std::string_view key) {
  const KeyRule* const rule = key.starts_with("x-") ? policy_rule(key.substr(2)) : nullptr;
  return rule != nullptr && rule->argument_of != kNone ? rule : nullptr;
}

Status refusal(std::string_view key, std::string_view cause) {
  return {Code::kPreconditionFailed, std::string(key).append(" ").append(cause), std::string(key)};
}

Status check_choice(std::string_view key, const Value& value, std::string_view choices) {
  const auto* const text = std::get_if<std::string>(&value);
  if (text != nullptr && text->find(' ') == std::string::npos &&
      choices.find(' ' + *text + ' ') != std::string_view::npos) {
    return {};
  }
  return refusal(key, std::string("must be one of:").append(choices.substr(0, choices.size() - 1)));
}

Status check_value(std::string_view key, const Value& value, const KeyRule& rule) {
  const auto* const number = std::get_if<std::int64_t>(&value);
  const auto require = [&](bool holds, std::string_view cause) {
    return holds ? Status() : refusal(key, cause);
  };
  switch (rule.shape) {
    case Shape::kAny:
      return {};
    case Shape::kText:
      return require(std::holds_alternative<std::string>(value), "must be text");
    case Shape::kChoice:
      return check_choice(key, value, rule.choices);
    case Shape::kBoolean:
      return require(std::holds_alternative<bool>(value), "must be true or false");
    case Shape::kInteger:
      return require(number != nullptr, "must be a whole number, with no quotes or point");
    case Shape::kNatural:
      return require(number != nullptr && *number >= 0,
                     "must be a whole number from 0, with no quotes or point");
    case Shape::kPositive:
      return require(number != nullptr && *number > 0,
                     "must be a whole number from 1, with no quotes or point");
  }
  return {};
}

}  // namespace

std::optional<QueueType> type_of_queue(const Table& arguments) {
  if (!arguments.contains("x-queue-type")) return QueueType::kClassic;
  const auto* const name = find<std::string>(arguments, "x-queue-type");
  for (const QueueType type : {QueueType::kClassic, QueueType::kQuorum, QueueType::kStream}) {
    if (name != nullptr && *name == to_string(type)) return type;
  }
  return std::nullopt;
}

Status check_arguments(const Table& arguments, bool lenient) {
  const std::optional<QueueType> type = type_of_queue(arguments);
  for (const auto& [key, value] : arguments) {
    const KeyRule* const rule = argument_rule(key);
    if (rule == nullptr) continue;
    if (Status status = check_value(key, value, *rule); !status.ok()) return status;
    if (type && !lenient && (rule->argument_of & bit_of(*type)) == 0) {
      return refusal(key, std::string("is not for a queue of type ").append(to_string(*type)));
    }
  }
  const auto* const ttl = find<std::int64_t>(arguments, "x-message-ttl");
  if (ttl != nullptr && *ttl > kLongestTtl.count()) {
    return refusal("x-message-ttl", "must be at most ten years");
  }
  if (arguments.contains("x-dead-letter-routing-key") &&
      !arguments.contains("x-dead-letter-exchange")) {
    return refusal("x-dead-letter-routing-key", "needs x-dead-letter-exchange");
  }
  return {};
}

Status check_redeclaration(const Table& existing, const Table& arguments) {
  const std::optional<QueueType> type = type_of_queue(existing);
  if (type != type_of_queue(arguments)) return refusal("x-queue-type", "cannot be changed");
  for (const KeyRule& rule : kKeyRules) {
    if (rule.name == "queue-type" || (type && (rule.argument_of & bit_of(*type)) == 0)) continue;
    const std::string key = std::string("x-").append(rule.name);
    const auto before = existing.find(key);
    const auto after = arguments.find(key);
    const bool same = before == existing.end() || after == arguments.end()
                          ? before == existing.end() && after == arguments.end()
                          : before->second == after->second;
    if (!same) return refusal(key, "differs from the queue's declaration");
  }
  return {};
}

Status check_binding_arguments(const Table& arguments) {
  const auto match = arguments.find("x-match");
  if (match == arguments.end()) return {};
  return check_choice("x-match", match->second, " all any all-with-x any-with-x ");
}

Status check_policy(const Policy& policy, bool lenient) {
  Status status = check_choice("apply-to", policy.apply_to,
                               " all queues classic_queues quorum_queues streams exchanges ");
  if (!status.ok()) return status;
  if (policy.definition.empty()) return refusal("definition", "must not be empty");
  for (const auto& [key, value] : policy.definition) {
    const KeyRule* const rule = policy_rule(key);
    const unsigned allowed_in = rule != nullptr ? rule->policy_of : kNone;
    if ((allowed_in & (policy.is_operator ? kOperator : kPlain)) != 0) {
      if (status = check_value(key, value, *rule); !status.ok()) return status;
    } else if (!lenient || (rule != nullptr && rule->shape != Shape::kAny)) {
      return refusal(key, policy.is_operator ? "is not a key of operator policies"
                                             : "is not a key of policies");
    }
  }
  return {};
}

std::string_view foreign_key(const Policy& policy, QueueType type) {
  for (const auto& entry : policy.definition) {
    const KeyRule* const rule = policy_rule(entry.first);
    if (rule != nullptr && (rule->foreign_to & bit_of(type)) != 0) return rule->name;
  }
  return {};
}

}  // namespace weir::rabbitmq::internal
