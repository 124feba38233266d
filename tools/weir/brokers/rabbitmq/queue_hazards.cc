// Hazards of a queue's limits, and of where its dead letters go.
#include <map>
#include <utility>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/rabbitmq/hazards.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

using model::Key;

struct QueueReport {
  const HostView& host;
  const QueueView& queue;
  Findings& findings;

  void add(const char* code, Severity severity, std::string message) const {
    findings.push_back(
        {code, severity, subject_of("queue", queue.name(), host), std::move(message)});
  }
};

void report_not_modelled(const QueueReport& report) {
  const QueueDefinition& queue = *report.queue.definition;
  report.add(
      "not-modelled", Severity::kInfo,
      io::cat("It is of type ", queue.type, queue.type == "classic" ? " with x-max-priority" : "",
              ", and ", queue.not_modelled(),
              " are not modelled. It has no budget or trial here, and ",
              queue.type == "classic" ? "most of " : "", "its hazards are not looked for."));
}

bool sets(const QueueView& queue, std::string_view key) {
  for (const bool is_operator : {false, true}) {
    const model::Policy* const policy = queue.matches.winner(is_operator);
    if (policy != nullptr && policy->definition.contains(key)) return true;
  }
  return queue.definition->arguments.contains(io::cat("x-", key));
}

// A queue that is deleted takes its messages with it, whether or not it has a dead-letter exchange.
void check_deletion(const QueueReport& report) {
  const QueueDefinition& queue = *report.queue.definition;
  if (sets(report.queue, "expires")) {
    report.add("silent-queue-expiry", Severity::kWarning,
               "It has expires. Once it has had no consumer for that long, the queue is deleted "
               "with its messages, and none is dead-lettered. Publishing does not keep it alive.");
  }
  if (queue.type == "classic" && (queue.auto_delete || !queue.durable)) {
    report.add("temporary-queue", Severity::kInfo,
               io::cat("It is deleted with its messages when ",
                       queue.auto_delete ? "its last consumer leaves" : "its node restarts",
                       ", and none is dead-lettered."));
  }
}

void check_discards(const QueueReport& report) {
  const model::Settings& settings = report.queue.settings;
  const Rules& rules = report.queue.rules;
  if (rules.dead_letter_exchange) return;
  const auto origin = [&](Key key) {
    return settings[key].source == model::Source::kDefault ? " (the default)" : "";
  };
  if (rules.has_limit() && rules.strategy == Strategy::kDropHead) {
    report.add("silent-drop-head", Severity::kWarning,
               io::cat("At ", limits_text(rules), ", drop-head", origin(Key::kOverflow),
                       " silently discards the ",
                       report.queue.is_modelled() ? "oldest messages" : "messages at its head",
                       ", and publishers are still acked. "
                       "Set overflow to reject-publish, or add a dead-letter exchange."));
  }
  if (rules.ttl) {
    report.add("silent-expiry", Severity::kWarning,
               io::cat("A message that has waited for its message-ttl of ",
                       value_text(Key::kMessageTtl, settings[Key::kMessageTtl].value),
                       " is silently discarded. Add a dead-letter exchange to keep it."));
  }
  if (rules.delivery_limit != kUnlimited) {
    report.add(
        "silent-delivery-limit", Severity::kWarning,
        io::cat("At its delivery-limit of ", io::format_count(rules.delivery_limit),
                origin(Key::kDeliveryLimit),
                ", a message that keeps coming back is silently discarded. ",
                rules.nack_counts ? "Each nack, reject and lost consumer counts"
                                  : "Each reject and lost consumer counts, and a nack does not",
                ". Add a dead-letter exchange to keep it."));
  }
}

void check_limits(const QueueReport& report) {
  const QueueView& queue = report.queue;
  const Rules& rules = queue.rules;
  const model::Setting& overflow = queue.settings[Key::kOverflow];
  if (!rules.has_limit()) {
    report.add(
        "no-limit", Severity::kWarning,
        io::cat("No limit: it has neither max-length nor max-length-bytes, so it can grow "
                "until a memory or disk alarm blocks every publisher.",
                rules.ttl ? " Its TTL bounds the age of its messages, not their number." : "",
                overflow.source != model::Source::kDefault
                    ? " Without a limit, its overflow setting does nothing."
                    : ""));
  }
  if (!queue.is_quorum()) return;
  if (rules.delivery_limit == 0 &&
      queue.settings[Key::kDeliveryLimit].value != model::Value(std::int64_t{0})) {
    report.add("negative-delivery-limit", Severity::kWarning,
               "Before RabbitMQ 4.0 a negative delivery-limit acts as 0, so a message is removed "
               "the first time that it comes back. For no limit, leave it unset.");
  }
  if (overflow.value == model::Value("reject-publish-dlx")) {
    report.add("quorum-reject-publish-dlx", Severity::kError,
               io::cat("Its ", source_text(overflow),
                       " sets reject-publish-dlx, which a quorum queue accepts and then treats as "
                       "drop-head: the oldest messages go, and publishers are acked. Use "
                       "reject-publish."));
  }
  if (queue.refuses()) {
    report.add("quorum-overshoot", Severity::kInfo,
               "A quorum queue refuses only once it is over its limit: by one message if "
               "publishers await each confirm, and by all that is in flight if not. It then nacks "
               "until it has drained to 80%.");
  }
  if (queue.settings[Key::kDeadLetterStrategy].value == model::Value("at-least-once") &&
      !rules.at_least_once) {
    report.add("at-least-once-inactive", Severity::kWarning,
               "at-least-once needs overflow reject-publish and a dead-letter exchange. Without "
               "both, dead letters can be lost.");
  }
}

void check_dead_letter_route(const QueueReport& report, const DeadLetterRoute& route) {
  const Rules& rules = report.queue.rules;
  const std::string exchange = "Its dead-letter exchange " + named(*rules.dead_letter_exchange);
  const char* const fate = rules.at_least_once
                               ? "are held, and fill the queue until it refuses publishers."
                               : "are lost, and no client is told.";
  if (route.exchange_missing) {
    report.add("dead-letter-missing", Severity::kError,
               io::cat(exchange, " is missing. Dead letters ", fate));
  } else if (!route.unroutable_keys.empty()) {
    const Names keys(route.unroutable_keys.begin(), route.unroutable_keys.end());
    report.add("dead-letter-unroutable", Severity::kError,
               io::cat(exchange, " is missing a route for the key ", some_of(keys),
                       ". Those dead letters ", fate));
  } else if (route.targets.empty() && route.is_certain) {
    report.add("dead-letter-unroutable", Severity::kError,
               io::cat(exchange, " is missing a binding to any queue. Dead letters ", fate));
  } else if (route.leads_only_to(report.queue)) {
    report.add("dead-letter-cycle", Severity::kWarning,
               io::cat(exchange, " leads only back to it. Evicted and expired messages ", fate));
  } else if (!route.is_certain && !route.is_partly_unknown) {
    report.add("dead-letter-key-unknown", Severity::kInfo,
               io::cat(exchange,
                       " routes by keys or headers that the export does not tell. Dead letters "
                       "that match no binding ",
                       fate));
  }
}

struct DeadLetterSources {
  std::uint64_t count = 0;
  const QueueView* example = nullptr;
};

// Under at-least-once a refused dead letter is held, and a quorum target can refuse it.
void check_dead_letter_target(const QueueReport& report, const DeadLetterSources& sources) {
  const QueueView& target = report.queue;
  if (!target.is_modelled() || !target.rules.has_limit()) return;
  const std::string start = io::cat(
      "It takes the dead letters of ", named(sources.example->name()),
      sources.count > 1 ? io::cat(" and ", io::counted(sources.count - 1, "more queue")) : "",
      ", and has ", limits_text(target.rules), ". When it is full, ");
  const bool at_least_once = sources.example->rules.at_least_once;
  if (target.refuses() && at_least_once) {
    report.add("dead-letter-target-full", Severity::kInfo,
               start + "at-least-once holds them in their source, where they count to its limit.");
  } else if (target.refuses() && target.is_quorum()) {
    report.add("dead-letter-target-unbounded", Severity::kWarning,
               start + "they are stored all the same: a quorum queue refuses only publishers.");
  } else if (target.rules.strategy == Strategy::kRejectPublish) {
    report.add("dead-letter-target-full", Severity::kWarning,
               start + "it refuses them and they are lost. No client is told.");
  } else {
    report.add("dead-letter-target-full", Severity::kWarning,
               io::cat(start, target.refuses() ? "the newest" : "the oldest",
                       target.rules.dead_letter_exchange
                           ? " are dead-lettered again, and lost unless another queue takes them."
                           : " are lost. No client is told."));
  }
}

}  // namespace

void find_queue_hazards(const HostView& host, Routes& routes, Findings& findings) {
  // In the order of their first use, so that the output does not depend on addresses.
  std::vector<std::pair<const DeadLetterRoute*, DeadLetterSources>> uses;
  std::map<std::pair<const DeadLetterRoute*, bool>, std::size_t> use_of_route;
  for (const QueueView& queue : host.queues()) {
    if (!queue.selected) continue;
    const QueueReport report{host, queue, findings};
    const Findings& remarks = queue.definition->remarks;
    findings.insert(findings.end(), remarks.begin(), remarks.end());
    (queue.is_modelled() ? check_limits : report_not_modelled)(report);
    if (queue.is_quorum() || queue.definition->type == "classic") {
      check_discards(report);
      check_deletion(report);
    }
    if (!queue.is_modelled()) continue;
    const DeadLetterRoute* const route = routes.dead_letter_route(queue);
    if (route == nullptr) continue;
    check_dead_letter_route(report, *route);
    if (route->leads_only_to(queue)) continue;
    const auto entry = use_of_route.try_emplace({route, queue.rules.at_least_once}, uses.size());
    if (entry.second) uses.push_back({route, {0, &queue}});
    ++uses[entry.first->second].second.count;
  }

  std::map<std::pair<const QueueView*, bool>, DeadLetterSources> by_target;
  for (const auto& [route, sources] : uses) {
    for (const QueueView* target : route->targets) {
      DeadLetterSources& all = by_target[{target, sources.example->rules.at_least_once}];
      all.count += sources.count;
      if (all.example == nullptr) all.example = sources.example;
    }
  }
  for (const auto& [target, sources] : by_target) {
    check_dead_letter_target({host, *target.first, findings}, sources);
  }
}

}  // namespace weir::tool::rabbitmq
