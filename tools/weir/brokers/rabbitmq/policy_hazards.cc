// Hazards of policies: ties, displaced limits, and patterns that do not say what they seem to.
#include <algorithm>
#include <map>
#include <utility>

#include "rabbitmq/validation.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/rabbitmq/hazards.h"
#include "tools/weir/brokers/rabbitmq/intended_pattern.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

using model::Key;
using model::Policy;
using PolicyId = std::pair<std::string_view, bool>;

void check_tie(const HostView& host, const QueueView& queue, const Policy& winner,
               Findings& findings) {
  Names tied;
  for (const Policy* policy : queue.matches.ranked) {
    if (policy->is_operator == winner.is_operator && policy->priority == winner.priority) {
      tied.push_back(policy->name);
    }
  }
  if (tied.size() < 2) return;
  findings.push_back(
      {"equal-priority", Severity::kWarning, subject_of("queue", queue.name(), host),
       io::cat(winner.is_operator ? "Operator policies " : "Policies ", some_of(tied),
               " overlap on it with equal priority ", winner.priority,
               ". Only one applies, and RabbitMQ does not say which; the values here assume ",
               named(winner.name), '.')});
}

// A winner that sets its own, looser limit means to. One that sets none may not.
void check_displaced(const HostView& host, const QueueView& queue, const Policy& winner,
                     Findings& findings) {
  for (const Policy* loser : queue.matches.ranked) {
    if (loser->is_operator != winner.is_operator) continue;
    std::vector<std::string> lost;
    for (const Key key : {Key::kMaxLength, Key::kMaxLengthBytes}) {
      const auto* const limit = model::find<std::int64_t>(loser->definition, to_string(key));
      const std::uint64_t actual =
          key == Key::kMaxLength ? queue.rules.max_count : queue.rules.max_bytes;
      if (limit != nullptr && static_cast<std::uint64_t>(*limit) < actual) {
        lost.push_back(io::cat(to_string(key), ' ', value_text(key, *limit)));
      }
    }
    if (lost.empty()) continue;
    const bool has_own =
        winner.definition.contains("max-length") || winner.definition.contains("max-length-bytes");
    findings.push_back({"displaced-limit", has_own ? Severity::kInfo : Severity::kWarning,
                        subject_of("queue", queue.name(), host),
                        io::cat("The ", kind_of(winner), ' ', named(winner.name), " displaces ",
                                named(loser->name), ", and with it ", io::join(lost, " and "),
                                ". Policies do not merge, so the queue is left with ",
                                limits_text(queue.rules), '.')});
    return;
  }
}

struct PolicyUse {
  Names matched;
  Names skipped;
  Names gave_up;
  std::string_view foreign_key;
};

std::map<PolicyId, PolicyUse> uses_of_policies(const HostView& host) {
  std::map<PolicyId, PolicyUse> uses;
  for (const QueueView& queue : host.queues()) {
    if (!queue.selected) continue;
    const auto use_of = [&](const Policy* policy) -> PolicyUse& {
      return uses[{policy->name, policy->is_operator}];
    };
    for (const Policy* policy : queue.matches.ranked)
      use_of(policy).matched.push_back(queue.name());
    for (const Policy* policy : queue.matches.gave_up)
      use_of(policy).gave_up.push_back(queue.name());
    for (const Policy* policy : queue.matches.skipped) {
      if (!queue.is_modelled()) continue;
      use_of(policy).skipped.push_back(queue.name());
      use_of(policy).foreign_key =
          model::internal::foreign_key(*policy, queue.settings.type, host.vhost().version);
    }
  }
  return uses;
}

void check_pattern(const Policy& policy, const PolicyUse& use, const std::string& subject,
                   Findings& findings) {
  const IntendedPattern intended = intended_pattern(policy.pattern);
  if (intended.reasons.empty()) return;
  const model::internal::Pattern narrower(intended.pattern);
  if (!narrower.error().empty()) return;
  Names surprises = use.matched;
  std::erase_if(surprises, [&](std::string_view name) {
    return narrower.match(name) != model::internal::Match::kNo;
  });
  const std::vector<std::string> reasons(intended.reasons.begin(), intended.reasons.end());
  findings.push_back({"broad-pattern", surprises.empty() ? Severity::kInfo : Severity::kWarning,
                      subject,
                      io::cat("The pattern ", named(policy.pattern),
                              " matches more than it seems to: ", io::join(reasons, ", and "), ". ",
                              surprises.empty() ? "No queue is caught by that yet"
                                                : "It catches " + some_of(surprises),
                              ". Perhaps you mean ", named(intended.pattern), '.')});
}

void check_policy(const HostView& host, const Policy& policy, const PolicyUse& use,
                  Findings& findings) {
  const std::string subject = subject_of(kind_of(policy), policy.name, host);
  const bool abandoned = host.policies().pattern_of(policy.name, policy.is_operator) == nullptr;
  if (abandoned || !use.gave_up.empty()) {
    findings.push_back(
        {"pattern-match-limit", Severity::kError, subject,
         io::cat("Its pattern hit the match limit of ",
                 io::format_count(model::internal::Pattern::kMatchLimit), " steps on ",
                 abandoned ? "many names, so the policy is left out of everything here"
                           : some_of(use.gave_up) + ", which is taken here as no match",
                 ". A broker may decide otherwise. Simplify the pattern.")});
  }
  if (!use.skipped.empty()) {
    findings.push_back({"policy-skipped", Severity::kWarning, subject,
                        io::cat("It holds ", use.foreign_key, ", which is not for queues such as ",
                                some_of(use.skipped), ". They skip the whole policy.")});
  }
  if (policy.apply_to == "exchanges" || abandoned) return;
  if (host.all_selected() || !use.matched.empty()) check_pattern(policy, use, subject, findings);
  if (host.all_selected() && use.matched.empty() && use.skipped.empty() && use.gave_up.empty()) {
    findings.push_back({"policy-unused", Severity::kInfo, subject, "It matches no queue."});
  }
}

}  // namespace

void find_policy_hazards(const HostView& host, Findings& findings) {
  for (const QueueView& queue : host.queues()) {
    if (!queue.selected || !queue.is_modelled()) continue;
    for (const bool is_operator : {false, true}) {
      if (const Policy* const winner = queue.matches.winner(is_operator)) {
        check_tie(host, queue, *winner, findings);
        check_displaced(host, queue, *winner, findings);
      }
    }
  }
  std::map<PolicyId, PolicyUse> uses = uses_of_policies(host);
  for (const Policy& policy : host.vhost().policies) {
    check_policy(host, policy, uses[{policy.name, policy.is_operator}], findings);
  }
}

}  // namespace weir::tool::rabbitmq
