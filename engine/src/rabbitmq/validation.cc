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

struct EarlierRule {
  Version until;  // The first version that it no longer holds for.
  KeyRule rule;
};

constexpr std::string_view kOverflows = " drop-head reject-publish reject-publish-dlx ";
constexpr std::string_view kLocators = " client-local balanced random least-leaders ";

// As the newest version has them, without plugins.
constexpr std::array kKeyRules = std::to_array<KeyRule>({
    {"max-length", Shape::kNatural, kClassic | kQuorum, kBoth, kStream},
    {"max-length-bytes", Shape::kNatural, kAnyType, kBoth, kNone},
    {"overflow", Shape::kChoice, kClassic | kQuorum, kBoth, kStream, kOverflows},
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
    {"queue-master-locator", Shape::kText, kClassic, kBoth, kQuorum | kStream},
    {"queue-leader-locator", Shape::kChoice, kAnyType, kPlain, kNone, kLocators},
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
    {"ha-sync-batch-size", Shape::kAny, kNone, kNone, kNone},
    {"delayed-retry-type", Shape::kText, kNone, kBoth, kNone},
    {"delayed-retry-min", Shape::kNatural, kNone, kBoth, kNone},
    {"delayed-retry-max", Shape::kNatural, kNone, kBoth, kNone},
    {"consumer-disconnected-timeout", Shape::kNatural, kNone, kBoth, kNone},
});

// Where 3.10.8, 3.12.13, 3.13.7, 4.1.3 and 4.2.5 differ from that, oldest first.
constexpr std::array kEarlierRules = std::to_array<EarlierRule>({
    {{3, 11}, {"overflow", Shape::kChoice, kClassic | kQuorum, kPlain, kStream, kOverflows}},
    {{3, 11}, {"queue-version", Shape::kPositive, kClassic, kPlain, kNone}},
    {{3, 11}, {"consumer-timeout", Shape::kNatural, kNone, kNone, kNone}},
    {{3, 11}, {"target-group-size", Shape::kPositive, kNone, kNone, kNone}},
    {{3, 11}, {"max-in-memory-length", Shape::kNatural, kQuorum, kBoth, kStream}},
    {{3, 11}, {"max-in-memory-bytes", Shape::kNatural, kQuorum, kBoth, kStream}},
    {{3, 11}, {"ha-mode", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{3, 11}, {"ha-params", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{3, 11}, {"ha-sync-mode", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{3, 13}, {"stream-filter-size-bytes", Shape::kNatural, kNone, kNone, kNone}},
    {{4, 0}, {"queue-master-locator", Shape::kText, kClassic, kPlain, kQuorum | kStream}},
    {{4, 0}, {"delivery-limit", Shape::kNatural, kQuorum, kBoth, kClassic | kStream}},
    {{4, 0},
     {"queue-leader-locator", Shape::kChoice, kQuorum | kStream, kPlain, kClassic, kLocators}},
    {{4, 0}, {"ha-mode", Shape::kAny, kNone, kBoth, kQuorum | kStream}},
    {{4, 0}, {"ha-params", Shape::kAny, kNone, kBoth, kQuorum | kStream}},
    {{4, 0}, {"ha-sync-mode", Shape::kAny, kNone, kBoth, kQuorum | kStream}},
    {{4, 0}, {"ha-promote-on-shutdown", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{4, 0}, {"ha-promote-on-failure", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{4, 0}, {"ha-sync-batch-size", Shape::kAny, kNone, kPlain, kNone}},
    {{4, 3}, {"delayed-retry-type", Shape::kText, kNone, kNone, kNone}},
    {{4, 3}, {"delayed-retry-min", Shape::kNatural, kNone, kNone, kNone}},
    {{4, 3}, {"delayed-retry-max", Shape::kNatural, kNone, kNone, kNone}},
    {{4, 3}, {"consumer-disconnected-timeout", Shape::kNatural, kNone, kNone, kNone}},
});

const KeyRule* policy_rule(std::string_view key, Version version) {
  for (const EarlierRule& earlier : kEarlierRules) {
    if (version < earlier.until && earlier.rule.name == key) return &earlier.rule;
  }
  const auto* const found = std::find_if(kKeyRules.begin(), kKeyRules.end(),
                                         [&](const KeyRule& rule) { return rule.name == key; });
  return found == kKeyRules.end() ? nullptr : &*found;
}

const KeyRule* argument_rule(std::string_view key, Version version) {
  const KeyRule* const rule = key.starts_with("x-") ? policy_rule(key.substr(2), version) : nullptr;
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

bool is_allowed(const KeyRule* rule, const Policy& policy) {
  return rule != nullptr && (rule->policy_of & (policy.is_operator ? kOperator : kPlain)) != 0;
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

Status check_arguments(const Table& arguments, Version version, bool lenient) {
  const std::optional<QueueType> type = type_of_queue(arguments);
  for (const auto& [key, value] : arguments) {
    const KeyRule* const rule = argument_rule(key, version);
    if (rule == nullptr) continue;
    if (key != "x-delivery-limit") {  // The broker takes any value for that one.
      if (Status status = check_value(key, value, *rule); !status.ok()) return status;
    }
    if (type && !lenient && is_foreign_argument(key, *type, version)) {
      return refusal(key, std::string("is not for a queue of type ").append(to_string(*type)));
    }
  }
  const auto* const priorities = find<std::int64_t>(arguments, "x-max-priority");
  if (!lenient && priorities != nullptr && *priorities > 255) {
    return refusal("x-max-priority", "must be at most 255");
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

Status check_redeclaration(const Table& existing, const Table& arguments, Version version) {
  const std::optional<QueueType> type = type_of_queue(existing);
  if (type != type_of_queue(arguments)) return refusal("x-queue-type", "cannot be changed");
  for (const KeyRule& rule : kKeyRules) {
    const unsigned argument_of = policy_rule(rule.name, version)->argument_of;
    if (rule.name == "queue-type" || (type && (argument_of & bit_of(*type)) == 0)) continue;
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

Status check_policy(const Policy& policy, Version version, bool lenient) {
  if (lenient) version = kNewestVersion;
  Status status = check_choice("apply-to", policy.apply_to,
                               version < Version{3, 11}
                                   ? " all queues exchanges "
                                   : " all queues classic_queues quorum_queues streams exchanges ");
  if (!status.ok()) return status;
  if (policy.definition.empty()) return refusal("definition", "must not be empty");
  for (const auto& [key, value] : policy.definition) {
    const KeyRule* const rule = policy_rule(key, version);
    if (is_allowed(rule, policy)) {
      if (status = check_value(key, value, *rule); !status.ok()) return status;
    } else if (!lenient || (rule != nullptr && rule->shape != Shape::kAny)) {
      return refusal(key, policy.is_operator ? "is not a key of operator policies"
                                             : "is not a key of policies");
    }
  }
  return {};
}

std::string_view foreign_key(const Policy& policy, QueueType type, Version version) {
  for (const auto& entry : policy.definition) {
    const KeyRule* const rule = policy_rule(entry.first, version);
    if (rule != nullptr && (rule->foreign_to & bit_of(type)) != 0) return rule->name;
  }
  return {};
}

bool is_foreign_argument(std::string_view key, QueueType type, Version version) {
  const KeyRule* const rule = argument_rule(key, version);
  return rule != nullptr && (rule->argument_of & bit_of(type)) == 0;
}

const std::vector<std::string_view>& known_keys() {
  static const std::vector<std::string_view> keys = [] {
    std::vector<std::string_view> names;
    for (const KeyRule& rule : kKeyRules) names.push_back(rule.name);
    return names;
  }();
  return keys;
}

}  // namespace weir::rabbitmq::internal
