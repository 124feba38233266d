#include "tools/weir/brokers/rabbitmq/listing.h"

#include <array>
#include <map>
#include <utility>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

using io::Json;

struct PolicyQueues {
  Names matched;
  Names applied;
  Names outranked;
};
using QueuesByPolicy = std::map<std::pair<std::string_view, bool>, PolicyQueues>;

QueuesByPolicy queues_by_policy(const HostView& host) {
  QueuesByPolicy all;
  for (const QueueView& queue : host.queues()) {
    if (!queue.selected) continue;
    std::array<bool, 2> has_winner{};
    for (const model::Policy* policy : queue.matches.ranked) {
      PolicyQueues& queues = all[{policy->name, policy->is_operator}];
      queues.matched.push_back(queue.name());
      const bool lost = std::exchange(has_winner[policy->is_operator ? 1 : 0], true);
      (lost ? queues.outranked : queues.applied).push_back(queue.name());
    }
  }
  return all;
}

// A quorum queue accepts reject-publish-dlx, and at-least-once where it cannot keep it. What a
// delivery limit below 0 means depends on the version. Null where the setting means what it says.
Json acts_as(const QueueView& queue, model::Key key) {
  const model::Value& value = queue.settings[key].value;
  if (key == model::Key::kDeliveryLimit && value != model::Value()) {
    if (queue.rules.delivery_limit == kUnlimited) return "none";
    if (queue.rules.delivery_limit == 0 && value != model::Value(std::int64_t{0})) return 0;
  }
  const auto* const text = std::get_if<std::string>(&value);
  if (text == nullptr) return {};
  if (key == model::Key::kOverflow && *text != strategy_name(queue.rules)) return "drop-head";
  if (key == model::Key::kDeadLetterStrategy && *text == "at-least-once" &&
      !queue.rules.at_least_once) {
    return "at-most-once";
  }
  return {};
}

Json claim_json(const model::Claim& claim) {
  Json json = Json::object({{"value", to_json(claim.value)}, {"source", to_string(claim.source)}});
  if (!claim.policy.empty()) json.set("policy", claim.policy);
  return json;
}

Json name_json(const model::Policy* policy) { return policy != nullptr ? policy->name : Json(); }

void add_queue_rows(const QueueView& queue, cli::Table& table) {
  std::string label = io::cat(queue.name(), " (", queue.definition->type,
                              queue.is_modelled() ? ")" : ", not modelled)");
  for (const model::Key key : all_keys()) {
    const model::Setting& setting = queue.settings[key];
    if (setting.value == model::Value()) continue;
    std::vector<std::string> overrode;
    for (const model::Claim& claim : setting.overrode) {
      overrode.push_back(io::cat(value_text(key, claim.value), " from ", source_text(claim)));
    }
    const Json actual = acts_as(queue, key);
    const std::string note =
        actual.is_null() ? "" : io::cat(", acts as ", actual.as_string().value_or("0"));
    table.add_row({std::exchange(label, ""), to_string(key), value_text(key, setting.value) + note,
                   source_text(setting), io::join(overrode, ", ")});
  }
  if (!label.empty()) table.add_row({label});
}

std::string policies_text(const HostView& host) {
  QueuesByPolicy all = queues_by_policy(host);
  const auto list = [](const char* label, const Names& names) {
    const std::string line = label + io::join({names.begin(), names.end()}, ", ");
    return names.empty() ? "" : io::cat("  ", cli::wrap(io::escape_terminal(line), 98, 4), '\n');
  };
  std::string text;
  for (const model::Policy& policy : host.vhost().policies) {
    const PolicyQueues& queues = all[{policy.name, policy.is_operator}];
    if (queues.matched.empty() && !host.all_selected()) continue;
    text += io::escape_terminal(io::cat(kind_of(policy), ' ', named(policy.name), ": pattern ",
                                        named(policy.pattern), ", priority ", policy.priority,
                                        ", for ", policy.apply_to));
    text += io::cat('\n', queues.matched.empty() ? "  matches no queue\n" : "",
                    list("applies to: ", queues.applied),
                    list("matches, but is outranked on: ", queues.outranked));
  }
  return text.empty() ? text : '\n' + text;
}

}  // namespace

Json queue_json(const HostView& host, const QueueView& queue) {
  Json effective = Json::object();
  for (const model::Key key : all_keys()) {
    const model::Setting& setting = queue.settings[key];
    Json overrode = Json::array();
    for (const model::Claim& claim : setting.overrode) overrode.push_back(claim_json(claim));
    Json json = claim_json(setting);
    if (const Json actual = acts_as(queue, key); !actual.is_null()) json.set("acts_as", actual);
    json.set("overrode", std::move(overrode));
    effective.set(to_string(key), std::move(json));
  }
  Json json = Json::object({{"vhost", host.name()},
                            {"name", queue.name()},
                            {"type", queue.definition->type},
                            {"modelled", queue.is_modelled()},
                            {"policy", name_json(queue.matches.winner(false))},
                            {"operator_policy", name_json(queue.matches.winner(true))}});
  json.set("effective", std::move(effective));
  return json;
}

void append_policies_json(const HostView& host, Json::Array& policies) {
  QueuesByPolicy all = queues_by_policy(host);
  for (const model::Policy& policy : host.vhost().policies) {
    const PolicyQueues& queues = all[{policy.name, policy.is_operator}];
    Json json = Json::object({{"vhost", host.name()},
                              {"name", policy.name},
                              {"operator", policy.is_operator},
                              {"pattern", policy.pattern},
                              {"priority", policy.priority},
                              {"apply-to", policy.apply_to}});
    json.set("matches", Json::array_of(queues.matched))
        .set("applies_to", Json::array_of(queues.applied));
    policies.push_back(std::move(json));
  }
}

std::string host_text(const HostView& host) {
  if (host.queues().empty() && host.vhost().policies.empty()) return "";
  cli::Table table({"queue", "setting", "value", "source", "overrode"});
  for (const QueueView& queue : host.queues()) {
    if (queue.selected) add_queue_rows(queue, table);
  }
  const std::string heading = io::escape_terminal("Virtual host " + named(host.name()));
  return io::cat('\n', cli::styled(heading, cli::Style::kBold), '\n',
                 table.rows().empty() ? "No queues.\n" : table.terminal(), policies_text(host));
}

}  // namespace weir::tool::rabbitmq
