#include "tools/weir/brokers/rabbitmq/change.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "rabbitmq/validation.h"
#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/rabbitmq/analysis.h"
#include "tools/weir/brokers/rabbitmq/hazards.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

using io::Json;
using BindingsByQueue = std::map<std::string_view, std::vector<const model::Binding*>>;

BindingsByQueue bindings_by_queue(const Vhost& vhost) {
  BindingsByQueue bindings;
  for (const model::Binding& binding : vhost.bindings) {
    if (!binding.to_exchange) bindings[binding.destination].push_back(&binding);
  }
  return bindings;
}

bool same_bindings(std::vector<const model::Binding*> a, std::vector<const model::Binding*> b) {
  const auto before = [](const model::Binding* x, const model::Binding* y) {
    return std::tie(x->source, x->routing_key) < std::tie(y->source, y->routing_key);
  };
  std::stable_sort(a.begin(), a.end(), before);
  std::stable_sort(b.begin(), b.end(), before);
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](const auto* x, const auto* y) {
    return !before(x, y) && !before(y, x) && x->arguments == y->arguments;
  });
}

// What RabbitMQ would refuse to change in place; empty if nothing.
std::string fixed_property(const QueueDefinition& before, const QueueDefinition& after,
                           model::Version version) {
  if (before.type != after.type) return "x-queue-type";
  if (before.durable != after.durable) return "durable";
  if (before.auto_delete != after.auto_delete) return "auto_delete";
  return model::internal::check_redeclaration(before.arguments, after.arguments, version).key;
}

// Of the keys that are not modelled, those that the queue's policies set.
model::Table other_policy_keys(const QueueView& queue) {
  model::Table keys;
  for (const bool is_operator : {true, false}) {
    if (const model::Policy* const policy = queue.matches.winner(is_operator)) {
      keys.insert(policy->definition.begin(), policy->definition.end());
    }
  }
  if (!queue.is_modelled()) return keys;
  for (const model::Key key : all_keys()) keys.erase(std::string(to_string(key)));
  return keys;
}

class Review {
 public:
  Review(const ExplainOptions& asked, Findings& findings)
      : asked_(asked),
        body_bytes_(asked.bytes.value_or(brokers::kDefaultBodyBytes)),
        findings_(findings) {}

  void compare(const HostView& before, const HostView& after) {
    BindingsByQueue old_bindings = bindings_by_queue(before.vhost());
    BindingsByQueue new_bindings = bindings_by_queue(after.vhost());
    for (const QueueView& queue : after.queues()) {
      if (asked_.queue && queue.name() != *asked_.queue) continue;
      if (const QueueView* const old = before.find_queue(queue.name())) {
        compare_queue(after, *old, queue,
                      !same_bindings(old_bindings[queue.name()], new_bindings[queue.name()]));
      } else {
        add_touched(after, queue, "added", Json::object(), {"new queue"});
      }
    }
    if (asked_.queue) return;
    for (const QueueView& queue : before.queues()) {
      if (after.find_queue(queue.name()) != nullptr) continue;
      add_touched(
          after, queue, "removed", Json::object(),
          {"not in the new file; an import leaves it, and deleting it discards its backlog"});
    }
    compare_exchanges(before.vhost(), after);
  }

  Json json() && {
    Json json = Json::object(
        {{"from", asked_.from->path}, {"depth", asked_.depth}, {"body_bytes", body_bytes_}});
    json.set("touched", std::move(touched_)).set("untouched", std::move(untouched_));
    return json;
  }

  std::string text() const {
    const std::string heading = "Change from " + io::escape_terminal(asked_.from->path);
    std::string text = io::cat('\n', cli::styled(heading, cli::Style::kBold), '\n',
                               touched_.empty() ? "No queue is touched.\n" : table_.terminal());
    if (untouched_.empty()) return text;
    const std::string list = io::cat("Untouched (", io::format_count(untouched_.size()),
                                     "): ", io::join(untouched_names_, ", "));
    return io::cat(text, cli::wrap(io::escape_terminal(list), 100, 2), '\n');
  }

 private:
  void compare_queue(const HostView& host, const QueueView& old, const QueueView& queue,
                     bool bindings_changed) {
    std::vector<std::string> lines;
    Json changes = Json::array();
    for (const model::Key key : all_keys()) {
      const model::Value& from = old.settings[key].value;
      const model::Value& to = queue.settings[key].value;
      if (from == to) continue;
      changes.push_back(
          Json::object({{"key", to_string(key)}, {"from", to_json(from)}, {"to", to_json(to)}}));
      lines.push_back(io::cat(to_string(key), ": ", value_text(key, from), " -> ",
                              value_text(key, to), " (", source_text(queue.settings[key]), ')'));
    }
    if (other_policy_keys(old) != other_policy_keys(queue)) {
      lines.emplace_back("policy keys that are not modelled change");
    }
    if (bindings_changed) lines.emplace_back("its bindings change");
    const std::string fixed =
        fixed_property(*old.definition, *queue.definition, host.vhost().version);
    if (!fixed.empty()) {
      lines.push_back("needs a new declaration: " + fixed + " differs");
      warn(host, queue, "needs-redeclaration", Severity::kWarning,
           io::cat(fixed,
                   " is fixed at declaration. An import leaves the queue as it is, and a client "
                   "that declares it the new way gets error 406. Deleting the queue to declare it "
                   "again discards its backlog."));
    }
    if (old.rules.has_limit() && !queue.rules.has_limit() && queue.is_modelled()) {
      warn(host, queue, "limit-removed", Severity::kWarning,
           io::cat("It had ", limits_text(old.rules), ", and would have no limit."));
    }
    // Policies reach the queue as it was declared, whatever the new file says of its arguments.
    const Json discarded = check_backlog(host, old, host.view_of(*old.definition), lines);
    if (lines.empty()) {
      untouched_.push_back(Json::object({{"vhost", host.name()}, {"name", queue.name()}}));
      untouched_names_.push_back(queue.name());
      return;
    }
    add_touched(host, queue, "changed",
                Json::object({{"settings", changes},
                              {"bindings_changed", bindings_changed},
                              {"needs_redeclaration", !fixed.empty()},
                              {"discarded", discarded}}),
                lines);
  }

  // How many messages go at once; null if that takes --depth, or is not modelled.
  Json check_backlog(const HostView& host, const QueueView& old, const QueueView& live,
                     std::vector<std::string>& lines) {
    if (!old.is_modelled()) return {};
    const bool by_old_strategy = !old.is_quorum() && old.rules.strategy == Strategy::kDropHead;
    const bool trims = live.rules.strategy == Strategy::kDropHead || by_old_strategy;
    const bool tighter =
        live.rules.max_count < old.rules.max_count || live.rules.max_bytes < old.rules.max_bytes;
    // A refusing queue can be over its limit. One that drops its head cannot.
    const std::uint64_t depth = std::min(asked_.depth.value_or(kUnlimited),
                                         old.refuses() ? kUnlimited : old.capacity(body_bytes_));
    const std::uint64_t kept = live.capacity(body_bytes_);
    if (!trims || (asked_.depth ? depth <= kept : !tighter)) return 0;

    const std::string amount = asked_.depth
                                   ? io::cat("the oldest ", io::format_count(depth - kept), " of ",
                                             io::counted(depth, "message"))
                                   : "the oldest of any backlog beyond " + limits_text(live.rules);
    lines.push_back("discards " + amount);
    const bool by_bytes = asked_.depth && kept < live.rules.max_count;
    warn(host, live, "backlog-discarded", asked_.depth ? Severity::kError : Severity::kWarning,
         io::cat("The change at once discards ", amount,
                 by_bytes ? " of " + io::format_bytes(body_bytes_) : "",
                 live.rules.dead_letter_exchange
                     ? ", to dead-letter exchange " + named(*live.rules.dead_letter_exchange)
                     : "",
                 live.rules.strategy == Strategy::kDropHead
                     ? "."
                     : ". A classic queue applies a new limit before a new overflow setting. To "
                       "keep the backlog, set overflow first and the limit in a second change.",
                 asked_.depth ? "" : " Give --depth for a number."));
    return asked_.depth ? Json(depth - kept) : Json();
  }

  void compare_exchanges(const Vhost& before, const HostView& after) {
    std::map<std::string_view, const ExchangeDefinition*> old;
    for (const ExchangeDefinition& exchange : before.exchanges) old[exchange.name] = &exchange;
    for (const ExchangeDefinition& exchange : after.vhost().exchanges) {
      const ExchangeDefinition* const was = old[exchange.name];
      if (was == nullptr ||
          (was->type == exchange.type && was->options.internal == exchange.options.internal &&
           was->options.arguments == exchange.options.arguments)) {
        continue;
      }
      findings_.push_back({"needs-redeclaration", Severity::kWarning,
                           subject_of("exchange", exchange.name, after),
                           "Its type and arguments are fixed at declaration. Deleting it to "
                           "declare it again removes its bindings."});
    }
  }

  void warn(const HostView& host, const QueueView& queue, const char* code, Severity severity,
            std::string message) {
    findings_.push_back(
        {code, severity, subject_of("queue", queue.name(), host), std::move(message)});
  }

  void add_touched(const HostView& host, const QueueView& queue, const char* status,
                   const Json& details, const std::vector<std::string>& lines) {
    Json json = Json::object({{"vhost", host.name()}, {"name", queue.name()}, {"status", status}});
    for (const Json::Member& member : details.members()) json.set(member.key, member.value);
    touched_.push_back(std::move(json));
    for (const std::string& line : lines) {
      const bool first = &line == &lines.front();
      table_.add_row({first ? host.name() : "", first ? queue.name() : "", line});
    }
  }

  const ExplainOptions& asked_;
  const std::uint64_t body_bytes_;
  Findings& findings_;
  Json::Array touched_;
  Json::Array untouched_;
  std::vector<std::string> untouched_names_;
  cli::Table table_{{"vhost", "queue", "change"}};
};

}  // namespace

absl::Status review_change(const Definitions& proposed, const ExplainOptions& asked,
                           brokers::Explanation& explanation) {
  // A file written by hand may not say its version, and is then for the same broker.
  const ReadOptions options{asked.vhost,
                            stated_version(asked.from->json) ? std::nullopt : proposed.version};
  WEIR_ASSIGN_OR_RETURN(Definitions current,
                        read_definitions(asked.from->json, asked.from->path, options));
  // Two files of one virtual host each are compared, wherever they were exported from.
  if (current.vhosts.size() == 1 && proposed.vhosts.size() == 1 && !current.names_vhosts &&
      !proposed.names_vhosts) {
    current.vhosts.front().name = proposed.vhosts.front().name;
  }
  std::map<std::string_view, std::pair<const Vhost*, const Vhost*>> pairs;
  for (const Vhost& vhost : current.vhosts) pairs[vhost.name].first = &vhost;
  for (const Vhost& vhost : proposed.vhosts) pairs[vhost.name].second = &vhost;

  Review review(asked, explanation.findings);
  for (const auto& [name, pair] : pairs) {
    if (asked.vhost && name != *asked.vhost) continue;
    const Vhost empty{.name = std::string(name)};
    review.compare(HostView(pair.first != nullptr ? *pair.first : empty),
                   HostView(pair.second != nullptr ? *pair.second : empty));
  }
  explanation.text += review.text();
  explanation.json.set("change", std::move(review).json());
  return absl::OkStatus();
}

}  // namespace weir::tool::rabbitmq
