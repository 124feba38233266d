#include "rabbitmq/validation.h"

#include <algorithm>
#include <string>

#include "rabbitmq/key_rules.h"

namespace weir::rabbitmq::internal {
namespace {

using namespace keys;

unsigned bit_of(QueueType type) { return 1U << static_cast<unsigned>(type); }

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

Status check_argument_shape(std::string_view key, const Value& value, Version version) {
  const KeyRule* const rule = argument_rule(key, version);
  const bool takes_any_value = key == "x-delivery-limit" || key.starts_with("x-delayed-retry-") ||
                               (key == "x-queue-mode" && version >= Version{4, 3});
  return rule == nullptr || takes_any_value ? Status() : check_value(key, value, *rule);
}

Status check_range(std::string_view key, const Value& value, const ValueRule& rule) {
  const auto* const number = std::get_if<std::int64_t>(&value);
  if (number == nullptr) return refusal(key, "must be a whole number, with no quotes or point");
  if (*number >= rule.least && *number <= rule.most) return {};
  const bool is_low = *number < rule.least;
  const char* const bound = rule.least == rule.most ? "" : is_low ? "at least " : "at most ";
  return refusal(key,
                 std::string("must be ") + bound + std::to_string(is_low ? rule.least : rule.most));
}

Status check_age(std::string_view key, std::string_view age) {
  const std::size_t unit = age.find_first_not_of("0123456789");
  if (age.size() > 1 && unit == age.size() - 1 && age.find_first_not_of('0') < unit &&
      age.find_first_of("YMDhms") == unit) {
    return {};
  }
  return refusal(key, "must be a number from 1 and then Y, M, D, h, m or s");
}

// What a version asks of a value that has the right shape. `type` is nothing for a policy's key.
Status check_narrowed(std::string_view key, const Value& value, std::optional<QueueType> type,
                      Version version) {
  const std::string_view name = key.substr(type ? 2 : 0);
  if (name == "queue-master-locator" && version >= Version{4, 3}) {
    return refusal(key,
                   "needs deprecated_features.permit.queue_master_locator = true in rabbitmq.conf");
  }
  if (const auto* const text = std::get_if<std::string>(&value);
      text != nullptr && name == "max-age") {
    return check_age(key, *text);
  }
  for (const ValueRule& rule : kValueRules) {
    const bool applies = type ? (rule.argument_of & bit_of(*type)) != 0 : rule.of_policies;
    if (rule.name != name || !applies || version < rule.from || version >= rule.until) continue;
    return rule.choices.empty() ? check_range(key, value, rule)
                                : check_choice(key, value, rule.choices);
  }
  return {};
}

Status check_delayed_retry(const Table& definition) {
  const auto* const type = find<std::string>(definition, "delayed-retry-type");
  const auto* const least = find<std::int64_t>(definition, "delayed-retry-min");
  const auto* const most = find<std::int64_t>(definition, "delayed-retry-max");
  if (type != nullptr && *type != "disabled" && least == nullptr) {
    return refusal("delayed-retry-type", "needs delayed-retry-min");
  }
  if (least != nullptr && most != nullptr && *most < *least) {
    return refusal("delayed-retry-max", "must be at least delayed-retry-min");
  }
  return {};
}

bool differs_between_versions(std::string_view key) {
  return std::any_of(kEarlierRules.begin(), kEarlierRules.end(),
                     [&](const EarlierRule& earlier) { return earlier.rule.name == key; });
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

Status check_argument(std::string_view key, const Value& value, QueueType type, Version version) {
  if (!key.starts_with("x-")) return {};
  if (is_foreign_argument(key, type, version)) {
    return refusal(key, std::string("is not for a queue of type ").append(to_string(type)));
  }
  if (Status status = check_argument_shape(key, value, version); !status.ok()) return status;
  return check_narrowed(key, value, type, version);
}

Status check_arguments(const Table& arguments, Version version, bool lenient) {
  const std::optional<QueueType> type = type_of_queue(arguments);
  for (const auto& [key, value] : arguments) {
    // The oldest version ignores an argument that came later, whatever its value.
    if (lenient && argument_rule(key, kOldestVersion) == nullptr) continue;
    Status status = type && !lenient ? check_argument(key, value, *type, version)
                                     : check_argument_shape(key, value, version);
    if (!status.ok()) return status;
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
                               version < Version{3, 12}
                                   ? " all queues exchanges "
                                   : " all queues classic_queues quorum_queues streams exchanges ");
  if (!status.ok()) return status;
  if (policy.definition.empty()) return refusal("definition", "must not be empty");
  for (const auto& [key, value] : policy.definition) {
    const KeyRule* const rule = policy_rule(key, version);
    if (is_allowed(rule, policy)) {
      status = check_value(key, value, *rule);
      if (status.ok() && !lenient) status = check_narrowed(key, value, std::nullopt, version);
      if (!status.ok()) return status;
    } else if (!lenient || (rule != nullptr && !differs_between_versions(key))) {
      return refusal(key, policy.is_operator ? "is not a key of operator policies"
                                             : "is not a key of policies");
    }
  }
  return lenient ? Status() : check_delayed_retry(policy.definition);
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

bool is_known_key(std::string_view key) { return policy_rule(key, kNewestVersion) != nullptr; }

}  // namespace weir::rabbitmq::internal
