// Where messages and dead letters go. Nothing here recurses, however long the chain.
#include <algorithm>
#include <utility>

#include "rabbitmq/host.h"
#include "rabbitmq/messages.h"

namespace weir::rabbitmq::internal {
namespace {

// Queues that all dead-letter to each other multiply one message by the factorial of their number.
// Past this many further dead letters, and 100 for each that started it, the rest are lost.
constexpr std::size_t kLongestCascade = 1'000'000;

// It has died in that queue before, and no consumer has rejected it since.
bool would_cycle(const Message& message, const QueueState& queue) {
  for (const Death& death : message.deaths()) {
    if (death.reason == DeathReason::kRejected) return false;
    if (death.queue == queue.name()) return true;
  }
  return false;
}

void sort_and_deduplicate(std::vector<QueueState*>& queues) {
  const auto older = [](const QueueState* a, const QueueState* b) { return a->id() < b->id(); };
  if (!std::is_sorted(queues.begin(), queues.end(), older)) {
    std::sort(queues.begin(), queues.end(), older);
  }
  queues.erase(std::unique(queues.begin(), queues.end()), queues.end());
}

}  // namespace

ConfirmStatus Host::route(const Message& message, Route& route) const {
  route.queues.clear();
  if (message.exchange().empty()) {
    if (const auto* queue = find_queue(message.routing_key())) route.queues.push_back(queue->get());
    return ConfirmStatus::kAck;
  }
  const Exchange* const exchange = find_exchange(message.exchange());
  if (exchange == nullptr) return ConfirmStatus::kNoExchange;
  if (exchange->is_internal() && message.deaths().empty()) return ConfirmStatus::kInternalExchange;
  follow(*exchange, message, route);
  if (route.queues.size() > 1) sort_and_deduplicate(route.queues);
  return ConfirmStatus::kAck;
}

void Host::follow(const Exchange& first, const Message& message, Route& route) const {
  route.exchanges.clear();
  if (!route.visited.empty()) route.visited.clear();
  for (const Exchange* exchange = &first; exchange != nullptr;) {
    // A binding to an exchange is a match, even if that one then routes to nothing.
    if (!exchange->match(message, route) && exchange->alternate()) {
      if (const Exchange* next = find_exchange(*exchange->alternate())) {
        route.exchanges.push_back(next);
      }
    }
    for (exchange = nullptr; exchange == nullptr && !route.exchanges.empty();) {
      const Exchange* const next = route.exchanges.back();
      route.exchanges.pop_back();
      if (next != &first && route.visited.insert(next).second) exchange = next;
    }
  }
}

void Host::forward(DeadLetters& dead) const {
  if (dead.empty()) return;
  Route scratch;
  forward(dead, scratch);
}

void Host::forward(DeadLetters& dead, Route& route) const {
  std::size_t allowance = kLongestCascade + 100 * dead.size();
  for (std::size_t next = 0; next < dead.size(); ++next) {
    DeadLetter letter = std::move(dead[next]);
    bool delivered = false;
    if (letter.custody || allowance > 0) {
      allowance -= letter.custody ? 0 : 1;
      delivered = forward_one(letter, route, dead);
    }
    QueueState& source = *letter.source;
    if (letter.custody || !delivered) source.forwarded(std::move(letter), delivered, dead);
  }
  dead.clear();
}

// Whether any queue accepted it; under at-least-once, whether all of them have.
bool Host::forward_one(DeadLetter& letter, Route& scratch, DeadLetters& dead) const {
  QueueState& source = *letter.source;
  const Rules& rules = source.rules();
  if (!rules.dead_letter_exchange) return false;
  const std::string_view key =
      rules.dead_letter_routing_key ? *rules.dead_letter_routing_key : letter.message.routing_key();
  Message message = Messages::dead_lettered(
      letter.message,
      {source.name(), letter.reason, *rules.dead_letter_exchange, key, letter.delivery_failed});
  route(message, scratch);

  Custody* const custody = letter.custody.get();
  bool accepted = custody != nullptr && !custody->accepted_by.empty();
  bool refused = false;
  for (QueueState* target : scratch.queues) {
    if (would_cycle(message, *target)) continue;
    if (custody == nullptr) {
      accepted |= target->offer(Messages::share(message), nullptr, dead);
      continue;
    }
    std::vector<std::uint64_t>& done = custody->accepted_by;
    if (std::find(done.begin(), done.end(), target->id()) != done.end()) continue;
    custody->was_routed = true;
    if (target->offer(Messages::share(message), &source.forwarder(), dead)) {
      done.push_back(target->id());
      accepted = true;
    } else {
      refused = true;
    }
  }
  return accepted && !refused;
}

TimePoint Host::run_timers() const {
  DeadLetters dead;
  for (;; forward(dead)) {
    TimePoint next = kNoDeadline;
    for (QueueState* queue : queues_by_age_) next = std::min(next, queue->run_timers(dead));
    if (dead.empty()) return next;  // Otherwise their targets have new deadlines.
  }
}

}  // namespace weir::rabbitmq::internal
