// Admission, limits and expiry. Where the order of two steps looks arbitrary it is RabbitMQ's, and
// a recording in tests/tools/rabbitmq/scenarios shows it.
#include "rabbitmq/queue_state.h"
#include "rabbitmq/messages.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace weir::rabbitmq::internal {

QueueState::QueueState(std::uint64_t id, std::string name, QueueType type, Table arguments,
                       const Clock* clock)
    : type_(type),
      clock_(clock),
      id_(id),
      name_(std::move(name)),
      arguments_(std::move(arguments)) {}

// Does first what the broker's timer would have done by now.
QueueState::Call QueueState::begin(DeadLetters& dead) {
  Call call{Moment(clock_), dead};
  if (head_is_overdue(call)) [[unlikely]] {
    come_to_rest(call);
  }
  return call;
}

bool QueueState::offer(Message&& message, Sender* sender, DeadLetters& dead) {
  const std::lock_guard guard(lock_);
  Call call = begin(dead);
  const bool accepted = is_quorum() ? offer_to_quorum(std::move(message), sender, call)
                                    : offer_to_classic(std::move(message), call);
  ++(accepted ? stats_.accepted : stats_.refused);
  return accepted;
}

bool QueueState::offer_to_classic(Message&& message, Call& call) {
  if (rules_.strategy != Strategy::kDropHead &&
      rules_.exceeded_by(ready_.count() + 1, ready_.bytes() + message.bytes())) {
    if (rules_.strategy == Strategy::kRejectPublishDlx) {
      dead_letter({std::move(message)}, DeathReason::kMaxlen, call);
    }
    return false;
  }
  Entry entry = admit(std::move(message), call);
  if (!with_credit_.empty()) {
    push_to_next_consumer(std::move(entry));
  } else if (rules_.ttl == std::chrono::milliseconds::zero() && !rules_.dead_letter_exchange) {
    kill(std::move(entry), DeathReason::kExpired, call);  // Even behind a live head.
  } else {
    ready_.push_back(std::move(entry));
    come_to_rest(call);
  }
  return true;
}

bool QueueState::offer_to_quorum(Message&& message, Sender* sender, Call& call) {
  if (sender != nullptr && !gate_.admits(*sender, id_)) return false;
  Entry entry = admit(std::move(message), call);
  entry.delivery_failed = Messages::delivery_failed(entry.message);
  const bool due_at_once = call.now.has_reached(entry.deadline);
  ready_.push_back(std::move(entry));
  if (due_at_once) {
    // A TTL of 0 lasts an instant, in which the message can be delivered and counts as ready.
    Call instant{Moment(call.now.time() - Duration(1)), call.dead};
    serve_consumers(instant);
    trim(instant);
    gate_.update(rules_, ready_.count() + held_.count(), ready_.bytes() + held_.bytes());
  }
  come_to_rest(call);
  return true;
}

Entry QueueState::admit(Message&& message, Call& call) {
  std::optional<std::chrono::milliseconds> ttl = message.expiration();
  if (rules_.ttl && (!ttl || *rules_.ttl < *ttl)) ttl = rules_.ttl;
  return {std::move(message), ttl ? call.now.after(*ttl) : kNoDeadline, ++last_position_};
}

// A classic queue trims before it expires and delivers; a quorum queue, after.
void QueueState::come_to_rest(Call& call) {
  if (is_quorum()) {
    do {
      serve_consumers(call);
      trim(call);
      gate_.update(rules_, ready_.count() + held_.count(), ready_.bytes() + held_.bytes());
    } while (head_is_overdue(call));
  } else {
    trim(call);
    serve_consumers(call);
  }
  stats_.peak_ready = std::max(stats_.peak_ready, ready_.count());
  stats_.peak_ready_bytes = std::max(stats_.peak_ready_bytes, ready_.bytes());
}

void QueueState::trim(Call& call) {
  while (rules_.exceeded_by(ready_.count(), ready_.bytes()) &&
         rules_.strategy == Strategy::kDropHead) {
    kill(ready_.pop(), DeathReason::kMaxlen, call);
  }
}

void QueueState::expire(Call& call) {
  while (head_is_overdue(call)) kill(ready_.pop(), DeathReason::kExpired, call);
}

void QueueState::serve_consumers(Call& call) {
  for (expire(call); !with_credit_.empty() && !ready_.empty(); expire(call)) {
    push_to_next_consumer(ready_.pop());
  }
}

void QueueState::kill(Entry&& entry, DeathReason reason, Call& call) {
  if (reason == DeathReason::kMaxlen) {
    ++stats_.evicted;
    stats_.evicted_bytes += entry.message.bytes();
  } else if (reason == DeathReason::kExpired) {
    ++stats_.expired;
    stats_.expired_bytes += entry.message.bytes();
  } else {
    ++(reason == DeathReason::kRejected ? stats_.rejected : stats_.undeliverable);
  }
  dead_letter(std::move(entry), reason, call);
}

void QueueState::dead_letter(Entry&& entry, DeathReason reason, Call& call) {
  if (!rules_.dead_letter_exchange) return;
  DeadLetter letter{this, std::move(entry.message), reason, entry.delivery_failed};
  if (rules_.at_least_once) {
    held_.hold(std::move(letter), call.dead);
  } else {
    call.dead.push_back(std::move(letter));
  }
}

void QueueState::forwarded(DeadLetter&& letter, bool delivered, DeadLetters& dead) {
  const std::lock_guard guard(lock_);
  if (!letter.custody) {
    stats_.dead_letters_lost += delivered ? 0 : 1;
    return;
  }
  Call call = begin(dead);
  held_.settle(std::move(letter), delivered, call.now, dead);
  come_to_rest(call);
}

void QueueState::configure(Rules rules, DeadLetters& dead) {
  const std::lock_guard guard(lock_);
  if (rules == rules_) return;
  Call call = begin(dead);
  if (!rules.at_least_once) stats_.dead_letters_lost += held_.clear();
  held_.retry_unrouted(dead);

  const Strategy strategy = rules.strategy;
  // A classic queue takes the new limits before the new strategy, and trims in between.
  if (!is_quorum()) rules.strategy = rules_.strategy;
  rules_ = std::move(rules);
  if (!is_quorum()) trim(call);
  rules_.strategy = strategy;
  come_to_rest(call);
}

std::uint64_t QueueState::purge(DeadLetters& dead) {
  const std::lock_guard guard(lock_);
  Call call = begin(dead);
  const std::uint64_t count = ready_.count();
  while (!ready_.empty()) ready_.pop();
  ready_.shrink();
  stats_.purged += count;
  come_to_rest(call);
  return count;
}

TimePoint QueueState::run_timers(DeadLetters& dead) {
  const std::lock_guard guard(lock_);
  Call call = begin(dead);
  held_.retry_due(call.now, dead);
  return std::min(ready_.head_deadline(), held_.next_retry());
}

QueueStats QueueState::stats(DeadLetters& dead) {
  const std::lock_guard guard(lock_);
  begin(dead);
  QueueStats stats = stats_;
  stats.ready = ready_.count();
  stats.ready_bytes = ready_.bytes();
  stats.held = held_.count();
  stats.memory_bytes = ready_.memory_bytes();
  return stats;
}

void QueueState::destroy() {
  const std::lock_guard guard(lock_);
  destroyed_ = true;
  while (!attached_.empty()) {
    Subscription& consumer = *attached_.back();
    shut(consumer);
    consumer.unacked = {};
  }
  while (!ready_.empty()) ready_.pop();
  ready_.shrink();
  held_.clear();
}

}  // namespace weir::rabbitmq::internal
