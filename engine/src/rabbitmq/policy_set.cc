#include "rabbitmq/policy_set.h"

#include <algorithm>

#include "rabbitmq/validation.h"

namespace weir::rabbitmq::internal {
namespace {

bool is_meant_for(std::string_view apply_to, std::optional<QueueType> type) {
  if (apply_to == "all") return true;
  if (!type) return apply_to == "exchanges";
  return apply_to == "queues" || apply_to.starts_with(to_string(*type));
}

bool outranks(const Policy* a, const Policy* b) {
  return a->priority != b->priority ? a->priority > b->priority : a->name < b->name;
}

}  // namespace

const Policy* Matches::winner(bool is_operator) const {
  for (const Policy* policy : ranked) {
    if (policy->is_operator == is_operator) return policy;
  }
  return nullptr;
}

Status PolicySet::set(const Policy& policy, bool lenient) {
  if (Status status = check_policy(policy, version_, lenient); !status.ok()) return status;
  Compiled compiled{policy, Pattern(policy.pattern)};
  if (!compiled.pattern.error().empty()) {
    return {Code::kPreconditionFailed,
            "pattern is not a regular expression: " + compiled.pattern.error(), "pattern"};
  }
  remove(policy.name, policy.is_operator);
  const Compiled& stored =
      by_name_.emplace(std::pair(policy.name, policy.is_operator), std::move(compiled))
          .first->second;
  by_prefix_.emplace(stored.pattern.prefix(), &stored);
  ++prefix_lengths_[stored.pattern.prefix().size()];
  return {};
}

bool PolicySet::remove(std::string_view name, bool is_operator) {
  const auto found = by_name_.find({std::string(name), is_operator});
  if (found == by_name_.end()) return false;
  const std::string& prefix = found->second.pattern.prefix();
  auto indexed = by_prefix_.lower_bound(prefix);
  while (indexed->second != &found->second) ++indexed;
  by_prefix_.erase(indexed);
  if (--prefix_lengths_[prefix.size()] == 0) prefix_lengths_.erase(prefix.size());
  by_name_.erase(found);
  return true;
}

const Pattern* PolicySet::pattern_of(std::string_view name, bool is_operator) const {
  const auto found = by_name_.find({std::string(name), is_operator});
  return found == by_name_.end() ? nullptr : &found->second.pattern;
}

Matches PolicySet::match(std::string_view name, std::optional<QueueType> type) const {
  Matches matches;
  for (const auto& [length, count] : prefix_lengths_) {
    if (length > name.size()) break;
    for (auto [each, end] = by_prefix_.equal_range(name.substr(0, length)); each != end; ++each) {
      const Policy& policy = each->second->policy;
      if (!is_meant_for(policy.apply_to, type)) continue;
      const Match match = each->second->pattern.match(name);
      if (match == Match::kGaveUp) matches.gave_up.push_back(&policy);
      if (match != Match::kYes) continue;
      const bool foreign = type && !foreign_key(policy, *type, version_).empty();
      (foreign ? matches.skipped : matches.ranked).push_back(&policy);
    }
  }
  std::sort(matches.ranked.begin(), matches.ranked.end(), outranks);
  return matches;
}

}  // namespace weir::rabbitmq::internal
