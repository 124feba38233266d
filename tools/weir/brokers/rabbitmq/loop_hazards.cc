// Loops in which dead letters are lost.
//
// RabbitMQ drops a dead letter that is bound for a queue in which it has died before, unless a
// consumer has rejected it since. This follows messages that no consumer rejects.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/brokers/rabbitmq/hazards.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

// Why the queue may dead-letter a message that no consumer has rejected.
Names causes_of_death(const Rules& rules) {
  Names causes;
  if (rules.ttl) causes.emplace_back("TTL");
  if (rules.has_limit() && rules.strategy != Strategy::kRejectPublish) {
    causes.emplace_back("overflow");
  }
  if (rules.delivery_limit != kUnlimited) causes.emplace_back("delivery-limit");
  return causes;
}

bool passes_on(const QueueView* queue) {
  return queue->rules.dead_letter_exchange && !causes_of_death(queue->rules).empty();
}

// A message's death in a queue. There is one for each key under which it can leave.
struct Death {
  const QueueView* queue;
  std::string_view key;
  Death* previous;                 // On the way by which it was first reached.
  std::vector<Death*> led_here{};  // On any way.
  Queues unfollowed{};
  bool leaves_a_copy = false;  // Now or later, in a queue that may keep it.
  bool is_in_a_loop = false;
};

class LoopFinder {
 public:
  explicit LoopFinder(Routes& routes) : routes_(routes) {}

  // A search in depth that follows each death once, however many ways lead to it.
  void follow(const QueueView& queue, std::string_view key) {
    for (Death* death = arrive(queue, key, nullptr); death != nullptr;) {
      if (death->unfollowed.empty()) {
        on_the_way_.erase(death->queue);
        death = death->previous;
        continue;
      }
      const QueueView& target = *death->unfollowed.back();
      death->unfollowed.pop_back();
      if (const auto earlier = on_the_way_.find(&target); earlier != on_the_way_.end()) {
        earlier->second->led_here.push_back(death);
        returns_.emplace_back(earlier->second, death);
      } else if (Death* const next = arrive(target, death->key, death)) {
        death = next;
      }
    }
  }

  // The loops that leave no copy behind, each from the queue that it returns to. Of those that
  // share a death, only the first is given, so that all of them together are no longer than the
  // search.
  std::vector<Queues> losing_loops() && {
    spread_copies();
    std::vector<Queues> loops;
    for (const auto& [first, last] : returns_) {
      if (first->leaves_a_copy || !first->queue->selected) continue;
      Queues loop;
      for (Death* death = last; !std::exchange(death->is_in_a_loop, true);
           death = death->previous) {
        loop.push_back(death->queue);
        if (death != first) continue;
        loops.emplace_back(loop.rbegin(), loop.rend());
        break;
      }
    }
    return loops;
  }

 private:
  // Null if that death has been followed already.
  Death* arrive(const QueueView& queue, std::string_view key, Death* from) {
    if (queue.rules.dead_letter_routing_key) key = *queue.rules.dead_letter_routing_key;
    const auto [entry, is_new] = deaths_.try_emplace({&queue, key}, Death{&queue, key, from});
    Death& death = entry->second;
    if (from != nullptr) death.led_here.push_back(from);
    if (!is_new) return nullptr;
    std::optional<Queues> targets = targets_of(death);
    death.leaves_a_copy = !targets || !std::all_of(targets->begin(), targets->end(), passes_on);
    if (death.leaves_a_copy) return nullptr;
    death.unfollowed = *std::move(targets);
    on_the_way_.emplace(&queue, &death);
    return &death;
  }

  // Nothing if the file does not tell.
  std::optional<Queues> targets_of(const Death& death) {
    if (routes_.is_spent()) return std::nullopt;
    const std::string& exchange = *death.queue->rules.dead_letter_exchange;
    const Reach& reach = routes_.reach(exchange);
    if (reach.unknown_exchange) return std::nullopt;
    if (reach.through_headers && !routes_.dead_letter_route(*death.queue)->is_certain) {
      return std::nullopt;
    }
    return routes_.route(exchange, death.key);
  }

  void spread_copies() {
    std::vector<const Death*> unspread;
    for (const auto& [name, death] : deaths_) {
      if (death.leaves_a_copy) unspread.push_back(&death);
    }
    while (!unspread.empty()) {
      const Death* const death = unspread.back();
      unspread.pop_back();
      for (Death* earlier : death->led_here) {
        if (!std::exchange(earlier->leaves_a_copy, true)) unspread.push_back(earlier);
      }
    }
  }

  Routes& routes_;
  std::map<std::pair<const QueueView*, std::string_view>, Death> deaths_;
  std::map<const QueueView*, Death*> on_the_way_;
  std::vector<std::pair<Death*, Death*>> returns_;  // The first and the last death of each loop.
};

// The queues that dead letters may reach, so that a search need not start from the many others.
// Nothing if that is not worth finding out, or could be any queue.
std::optional<std::set<const QueueView*>> takers_of_dead_letters(const HostView& host,
                                                                 Routes& routes) {
  if (!host.all_selected()) return std::nullopt;
  std::set<const QueueView*> takers;
  std::set<std::string_view> exchanges;
  for (const QueueView& queue : host.queues()) {
    if (!passes_on(&queue) || routes.is_spent()) continue;
    const std::string& exchange = *queue.rules.dead_letter_exchange;
    if (exchange.empty()) {
      if (!queue.rules.dead_letter_routing_key) return std::nullopt;
      takers.insert(host.find_queue(*queue.rules.dead_letter_routing_key));
    } else if (exchanges.insert(exchange).second) {
      const Queues& reached = routes.reach(exchange).queues;
      takers.insert(reached.begin(), reached.end());
    }
  }
  return takers;
}

Queues starts_of_searches(const HostView& host, Routes& routes) {
  const auto takers = takers_of_dead_letters(host, routes);
  Queues starts;
  for (const QueueView& queue : host.queues()) {
    if (queue.selected && passes_on(&queue) && (!takers || takers->contains(&queue))) {
      starts.push_back(&queue);
    }
  }
  // A message can return to these under a new key, which only a search from them is sure to see.
  std::stable_partition(starts.begin(), starts.end(), [](const QueueView* queue) {
    return !queue->rules.dead_letter_routing_key;
  });
  return starts;
}

std::string loop_text(const Queues& loop) {
  constexpr std::size_t kMostShown = 5;
  std::vector<std::string> steps;
  for (const QueueView* queue : loop) {
    const Names causes = causes_of_death(queue->rules);
    steps.push_back(
        io::cat(named(queue->name()), " by ", io::join({causes.begin(), causes.end()}, " or ")));
  }
  const bool holds = std::any_of(loop.begin(), loop.end(),
                                 [](const QueueView* queue) { return queue->rules.at_least_once; });
  return io::cat(
      "A message that leaves ", io::in_words(steps, kMostShown), " is routed back to ",
      named(loop.front()->name()),
      ". No consumer has rejected it, so RabbitMQ drops it as a cycle, and no client is told.",
      holds ? " If it last left a queue under at-least-once, it is held there instead, and counts "
              "toward that queue's limit."
            : "",
      " A retry loop works only for rejected messages; send the others to a queue that keeps "
      "them.");
}

}  // namespace

void find_loop_hazards(const HostView& host, Routes& routes, Findings& findings) {
  LoopFinder finder(routes);
  for (const QueueView* queue : starts_of_searches(host, routes)) {
    // Tries the key that each binding suggests. A pattern, as a key, matches itself.
    for (const model::Binding* binding : routes.bindings_to(*queue)) {
      finder.follow(*queue, binding->routing_key);
    }
    if (routes.bindings_to(*queue).empty()) finder.follow(*queue, queue->name());
  }
  std::set<std::set<const QueueView*>> reported;
  for (const Queues& loop : std::move(finder).losing_loops()) {
    const QueueView& queue = *loop.front();
    // Among the queue's own hazards.
    if (queue.is_modelled() && routes.dead_letter_route(queue)->leads_only_to(queue)) continue;
    if (!reported.emplace(loop.begin(), loop.end()).second) continue;
    findings.push_back({"dead-letter-cycle", Severity::kWarning,
                        subject_of("queue", queue.name(), host), loop_text(loop)});
  }
}

}  // namespace weir::tool::rabbitmq
