#include "tools/weir/brokers/rabbitmq/wording.h"

#include <algorithm>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::rabbitmq {

std::string named(std::string_view name) { return io::cat('\'', name, '\''); }

std::string some_of(const Names& names) {
  constexpr std::size_t kMostShown = 5;
  std::vector<std::string> quoted;
  for (const std::string_view name : names) quoted.push_back(named(name));
  return io::in_words(quoted, kMostShown);
}

Names names_of(const std::vector<const QueueView*>& queues) {
  Names names;
  names.reserve(queues.size());
  for (const QueueView* queue : queues) names.push_back(queue->name());
  return names;
}

std::string subject_of(std::string_view kind, std::string_view name, const Vhost& vhost) {
  return io::cat(kind, ' ', named(name), " in vhost ", named(vhost.name));
}

std::string subject_of(std::string_view kind, std::string_view name, const HostView& host) {
  return subject_of(kind, name, host.vhost());
}

std::string_view kind_of(const model::Policy& policy) {
  return policy.is_operator ? "operator policy" : "policy";
}

std::string value_text(model::Key key, const model::Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return text->empty() ? "''" : *text;
  const auto* const number = std::get_if<std::int64_t>(&value);
  if (number == nullptr) return "none";
  if (*number < 0) return io::cat(*number);
  return io::format_count(static_cast<std::uint64_t>(*number)) +
         (key == model::Key::kMessageTtl ? " ms" : "");
}

std::string source_text(const model::Claim& claim) {
  if (claim.source == model::Source::kOperatorPolicy)
    return "operator policy " + named(claim.policy);
  if (claim.source == model::Source::kPolicy) return "policy " + named(claim.policy);
  return std::string(to_string(claim.source));
}

std::string limits_text(const Rules& rules) {
  std::vector<std::string> parts;
  if (rules.max_count != kUnlimited) {
    parts.push_back("max-length " + io::format_count(rules.max_count));
  }
  if (rules.max_bytes != kUnlimited) {
    parts.push_back("max-length-bytes " + io::format_count(rules.max_bytes));
  }
  return parts.empty() ? "no limit" : io::join(parts, " and ");
}

std::string_view strategy_name(const Rules& rules) {
  if (rules.strategy == Strategy::kDropHead) return "drop-head";
  return rules.strategy == Strategy::kRejectPublish ? "reject-publish" : "reject-publish-dlx";
}

std::vector<model::Key> all_keys() {
  std::vector<model::Key> keys;
  for (std::size_t i = 0; i < model::kKeyCount; ++i) keys.push_back(static_cast<model::Key>(i));
  return keys;
}

}  // namespace weir::tool::rabbitmq
