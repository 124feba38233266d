// The consumers' side of a queue: deliveries, prefetch, acks and requeues.
#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

#include "rabbitmq/messages.h"
#include "rabbitmq/queue_state.h"

namespace weir::rabbitmq::internal {
namespace {

Delivery delivery_of(SequenceMap<Unacked>::Slot& slot) {
  Entry& entry = slot.value->entry;
  return {Messages::share(entry.message), slot.number, entry.requeued || entry.delivery_failed};
}

std::optional<Delivery> next_pushed(Subscription& consumer) {
  while (auto* const slot = consumer.unacked.after(consumer.received_through)) {
    consumer.received_through = slot->number;
    if (slot->value->pushed) return delivery_of(*slot);
  }
  return std::nullopt;
}

std::vector<std::uint64_t> tags_through(Subscription& consumer, std::uint64_t last, bool pushed) {
  std::vector<std::uint64_t> tags;
  for (auto* slot = consumer.unacked.oldest(); slot != nullptr && slot->number <= last;
       slot = consumer.unacked.after(slot->number)) {
    if (slot->value->pushed == pushed) tags.push_back(slot->number);
  }
  return tags;
}

}  // namespace

void QueueState::attach(Subscription& consumer) {
  const std::lock_guard guard(lock_);
  consumer.closed = destroyed_;
  if (!destroyed_) attached_.push_back(&consumer);
}

void QueueState::subscribe(Subscription& consumer, std::optional<std::uint32_t> prefetch,
                           DeadLetters& dead) {
  if (consumer.closed) return;
  Call call = begin(dead);
  std::erase(with_credit_, &consumer);
  consumer.prefetch = prefetch.value_or(0);
  if (prefetch == 0U) consumer.prefetch = is_quorum() ? kQuorumUnlimitedPrefetch : kUnlimited;
  if (consumer.has_credit()) with_credit_.push_back(&consumer);
  come_to_rest(call);
}

void QueueState::push_to_next_consumer(Entry&& entry) {
  if (turn_ >= with_credit_.size()) turn_ = 0;
  Subscription& consumer = *with_credit_[turn_];
  consumer.unacked.append(std::move(entry), true);
  ++consumer.pushed_unacked;
  ++stats_.unacked;
  if (consumer.has_credit()) {
    ++turn_;
  } else {
    with_credit_.erase(with_credit_.begin() + static_cast<std::ptrdiff_t>(turn_));
  }
  if (consumer.waiters > 0) consumer.arrival.notify_one();
}

std::optional<Delivery> QueueState::receive(Subscription& consumer, Duration timeout) {
  std::unique_lock guard(lock_);
  std::optional<Delivery> delivery = next_pushed(consumer);
  if (delivery || timeout <= Duration::zero()) return delivery;
  ++consumer.waiters;
  consumer.arrival.wait_until(guard, Moment(nullptr).after(timeout), [&] {
    delivery = next_pushed(consumer);
    return delivery || consumer.closed;
  });
  --consumer.waiters;
  return delivery;
}

std::optional<Delivery> QueueState::get(Subscription& consumer, DeadLetters& dead) {
  Call call = begin(dead);
  if (ready_.empty() || consumer.closed) return std::nullopt;
  std::optional<Delivery> delivery = delivery_of(consumer.unacked.append(ready_.pop(), false));
  ++stats_.unacked;
  if (is_quorum() || head_is_overdue(call)) come_to_rest(call);
  return delivery;
}

bool QueueState::settle(Subscription& consumer, std::uint64_t tag, bool multiple, Verdict verdict,
                        DeadLetters& dead) {
  Call call = begin(dead);
  auto* const slot = consumer.unacked.find(tag);
  if (slot == nullptr && !(multiple && tag == 0)) return false;
  if (multiple) {
    settle_through(consumer, tag == 0 ? consumer.unacked.last_number() : tag, verdict, call);
  } else {
    settle_one(consumer, *slot, verdict, call);
  }
  if (verdict != Verdict::kAck || (!ready_.empty() && !with_credit_.empty())) come_to_rest(call);
  return true;
}

// To the broker each get() is a consumer of its own, and those are settled first, one by one.
void QueueState::settle_through(Subscription& consumer, std::uint64_t tag, Verdict verdict,
                                Call& call) {
  if (verdict == Verdict::kAck) {
    for (auto* slot = consumer.unacked.oldest(); slot != nullptr && slot->number <= tag;
         slot = consumer.unacked.oldest()) {
      settle_one(consumer, *slot, verdict, call);
    }
    return;
  }
  for (const bool pushed : {false, true}) {
    for (const std::uint64_t each : tags_through(consumer, tag, pushed)) {
      settle_one(consumer, *consumer.unacked.find(each), verdict, call);
      if (!pushed) come_to_rest(call);
    }
  }
}

void QueueState::settle_one(Subscription& consumer, SequenceMap<Unacked>::Slot& slot,
                            Verdict verdict, Call& call) {
  release(consumer, slot.value->pushed);
  if (verdict == Verdict::kAck) {
    ++stats_.acked;
    consumer.unacked.erase(slot);
  } else if (verdict == Verdict::kReject) {
    slot.value->entry.delivery_failed = is_quorum();
    kill(consumer.unacked.take(slot).entry, DeathReason::kRejected, call);
  } else {
    if (verdict == Verdict::kRequeue || rules_.nack_counts) ++slot.value->entry.returns;
    requeue(consumer.unacked.take(slot).entry, rules_.requeues_to_tail, call);
  }
}

void QueueState::release(Subscription& consumer, bool pushed) {
  --stats_.unacked;
  if (pushed && consumer.pushed_unacked-- == consumer.prefetch) with_credit_.push_back(&consumer);
}

void QueueState::requeue(Entry&& entry, bool to_tail, Call& call) {
  entry.requeued = true;
  if (entry.returns > rules_.delivery_limit) {
    kill(std::move(entry), DeathReason::kDeliveryLimit, call);
  } else if (to_tail) {
    ready_.push_back(std::move(entry));
  } else {
    // A classic queue restores the message's place. A quorum queue keeps the order of return.
    if (is_quorum()) entry.position = ++last_position_;
    ready_.requeue(std::move(entry));
  }
}

void QueueState::close(Subscription& consumer, DeadLetters& dead) {
  if (consumer.closed) return;
  Call call = begin(dead);
  shut(consumer);
  std::vector<std::uint64_t> tags = tags_through(consumer, kUnlimited, true);
  std::vector<std::uint64_t> gets = tags_through(consumer, kUnlimited, false);
  if (is_quorum()) {
    // It names each get() by its tag's digits, and returns them by name: 1, 10, 11, 2.
    std::sort(gets.begin(), gets.end(), [](std::uint64_t a, std::uint64_t b) {
      return std::to_string(a) < std::to_string(b);
    });
  }
  tags.insert(tags.end(), gets.begin(), gets.end());
  for (const std::uint64_t tag : tags) {
    --stats_.unacked;
    Entry entry = consumer.unacked.take(*consumer.unacked.find(tag)).entry;
    entry.delivery_failed = is_quorum();
    ++entry.returns;
    requeue(std::move(entry), false, call);
  }
  come_to_rest(call);
}

void QueueState::shut(Subscription& consumer) {
  consumer.closed = true;
  consumer.prefetch = 0;
  consumer.arrival.notify_all();
  std::erase(with_credit_, &consumer);
  std::erase(attached_, &consumer);
}

}  // namespace weir::rabbitmq::internal
