#include "weir/rabbitmq/settings.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weir::rabbitmq {
namespace {

constexpr std::int64_t kDefaultDeliveryLimit = 20;

bool lowest_wins(Key key) {
  return key == Key::kMaxLength || key == Key::kMaxLengthBytes || key == Key::kMessageTtl ||
         key == Key::kDeliveryLimit;
}

// Lower is stronger.
std::uint64_t rank(const Claim& claim, Key key, QueueType type, Version version) {
  if (lowest_wins(key)) {
    const auto* const number = std::get_if<std::int64_t>(&claim.value);
    if (number != nullptr && *number < 0 && version < Version{4, 0}) return 0;
    // From 4.0 a negative delivery limit means none, and so converts to the weakest.
    return static_cast<std::uint64_t>(number != nullptr ? *number : -1);
  }
  if (claim.source == Source::kArgument) {
    return key == Key::kOverflow && type == QueueType::kQuorum ? 3 : 0;
  }
  return claim.source == Source::kOperatorPolicy ? 1 : 2;
}

bool is_setting_of(Key key, QueueType type) {
  if (type == QueueType::kStream) return false;
  return type == QueueType::kQuorum ||
         (key != Key::kDeliveryLimit && key != Key::kDeadLetterStrategy);
}

// The broker does not check the type of x-delivery-limit. Until 4.2 it compares counts with
// whatever it was given, and from then on it passes over all but a whole number.
void settle_odd_delivery_limit(std::vector<Claim>& claims, Version version) {
  if (claims.empty() || std::holds_alternative<std::int64_t>(claims.front().value)) return;
  if (version >= Version{4, 2}) {
    claims.erase(claims.begin());
  } else if (const auto* const number = std::get_if<double>(&claims.front().value)) {
    claims.front().value = static_cast<std::int64_t>(std::floor(std::clamp(*number, -1.0, 1e18)));
  }
}

Value default_of(Key key, Version version) {
  if (key == Key::kOverflow) return "drop-head";
  if (key == Key::kDeadLetterStrategy) return "at-most-once";
  return key == Key::kDeliveryLimit && version >= Version{4, 0} ? Value(kDefaultDeliveryLimit)
                                                                : Value();
}

}  // namespace

Settings effective_settings(QueueType type, const Table& arguments, const Policy* policy,
                            const Policy* operator_policy, Version version) {
  Settings settings{.type = type};
  for (std::size_t index = 0; index < kKeyCount; ++index) {
    const auto key = static_cast<Key>(index);
    if (!is_setting_of(key, type)) continue;
    std::vector<Claim> claims;
    const auto add = [&](const Table& table, std::string_view name, Source source,
                         std::string_view giver) {
      const auto found = table.find(name);
      if (found != table.end()) claims.push_back({found->second, source, std::string(giver)});
    };
    add(arguments, std::string("x-").append(to_string(key)), Source::kArgument, "");
    if (key == Key::kDeliveryLimit) settle_odd_delivery_limit(claims, version);
    if (policy != nullptr) add(policy->definition, to_string(key), Source::kPolicy, policy->name);
    if (operator_policy != nullptr) {
      add(operator_policy->definition, to_string(key), Source::kOperatorPolicy,
          operator_policy->name);
    }
    if (claims.empty()) {
      settings[key].value = default_of(key, version);
      continue;
    }
    const auto winner =
        std::min_element(claims.begin(), claims.end(), [&](const Claim& a, const Claim& b) {
          return rank(a, key, type, version) < rank(b, key, type, version);
        });
    Claim strongest = std::move(*winner);
    claims.erase(winner);
    settings[key] = {std::move(strongest), std::move(claims)};
  }
  return settings;
}

std::string_view to_string(Key key) noexcept {
  constexpr std::array<std::string_view, kKeyCount> kNames{
      "max-length",           "max-length-bytes",     "overflow",
      "message-ttl",          "dead-letter-exchange", "dead-letter-routing-key",
      "dead-letter-strategy", "delivery-limit"};
  return kNames[static_cast<std::size_t>(key)];
}

std::string_view to_string(Source source) noexcept {
  constexpr std::array<std::string_view, 4> kNames{"default", "argument", "policy",
                                                   "operator_policy"};
  return kNames[static_cast<std::size_t>(source)];
}

std::string_view to_string(QueueType type) noexcept {
  constexpr std::array<std::string_view, 3> kNames{"classic", "quorum", "stream"};
  return kNames[static_cast<std::size_t>(type)];
}

}  // namespace weir::rabbitmq
