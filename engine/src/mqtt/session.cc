#include "mqtt/session.h"

#include <algorithm>
#include <utility>

namespace weir::mqtt::internal {
namespace {

// Queues that have held more than this are freed as soon as they drain. Smaller ones are kept for
// a client that hovers at the edge of its window.
constexpr std::uint64_t kLargeBacklog = 1024;

}  // namespace

std::uint64_t Session::attach(std::uint16_t receive_maximum) {
  const std::lock_guard lock(mutex_);
  window_.open(receive_maximum);
  fill_window();
  return connection_ = ++connections_made_;
}

bool Session::detach() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(connection_, 0) == 0) return false;
  window_.close(*this);
  free_empty_queues();
  sendable_.notify_all();
  return true;
}

bool Session::is_attached(std::uint64_t connection) const {
  const std::lock_guard lock(mutex_);
  return connection == connection_;
}

DeliveryCounts Session::end() {
  const std::lock_guard lock(mutex_);
  window_.discard(*this);
  for (const std::unique_ptr<ShardQueue>& queue : queues_) {
    if (!queue) continue;
    // Only a listener makes it worth reading a backlog back from disk.
    while (environment_.listener.is_set() && queue->count() > 0) {
      if (const Message message = queue->pop()) on_dropped(message, LossReason::kSessionEnded);
    }
    counts_.discarded += queue->count();
  }
  queues_.clear();
  waiting_ = 0;
  return counts_;
}

Session::Offered Session::offer(const Publication& publication, Qos granted) {
  const Qos qos = std::min(publication.qos, granted);
  const std::lock_guard lock(mutex_);
  if (qos == Qos::kAtLeastOnce && !skips_queue(publication)) return enqueue(publication);
  if (qos == Qos::kAtMostOnce && (connection_ == 0 || publication.pool_refused)) {
    on_dropped(publication.message, LossReason::kQos0Dropped);
  } else {
    window_.add(publication.message, qos);
    wake_a_receiver();
  }
  ++counts_.matched;
  return Offered::kDone;
}

bool Session::needs_disk(const Publication& publication, Qos granted) const {
  if (std::min(publication.qos, granted) == Qos::kAtMostOnce) return false;
  const std::lock_guard lock(mutex_);
  if (skips_queue(publication)) return false;
  const ShardQueue* queue = find_queue(publication.shard.index);
  return publication.pool_refused || (queue != nullptr && queue->spilling());
}

std::optional<Delivery> Session::receive(std::uint64_t connection, std::optional<TimePoint> until) {
  std::unique_lock lock(mutex_);
  std::optional<Delivery> delivery;
  const auto settled = [&] {
    return connection != connection_ || (delivery = send()) || environment_.listener.has_deferred();
  };
  if (!settled() && until) {
    ++sleepers_;
    sendable_.wait_until(lock, *until, settled);
    --sleepers_;
  }
  wake_a_receiver();
  return delivery;
}

std::size_t Session::receive(std::uint64_t connection, std::vector<Delivery>& out,
                             std::size_t max_count) {
  const std::lock_guard lock(mutex_);
  std::size_t count = 0;
  for (; connection == connection_ && count < max_count; ++count) {
    std::optional<Delivery> delivery = send();
    if (!delivery) break;
    out.push_back(*std::move(delivery));
  }
  wake_a_receiver();
  return count;
}

bool Session::acknowledge(std::uint64_t connection, PacketId id) {
  const std::lock_guard lock(mutex_);
  if (connection != connection_ || !window_.acknowledge(id)) return false;
  ++counts_.completed;
  fill_window();
  wake_a_receiver();
  return true;
}

bool Session::expire(std::size_t shard) {
  const std::lock_guard lock(mutex_);
  ShardQueue* queue = find_queue(shard);
  if (queue == nullptr) return false;
  expire(*queue);
  return queue->watched = queue->count() > 0;
}

void Session::expire() {
  const std::lock_guard lock(mutex_);
  for (const std::unique_ptr<ShardQueue>& queue : queues_) {
    if (queue) expire(*queue);
  }
  free_empty_queues();
}

SubscriberStats Session::stats() const {
  const std::lock_guard lock(mutex_);
  SubscriberStats stats{.client_id = client_id_,
                        .connected = connection_ != 0,
                        .waiting = waiting_,
                        .in_flight = window_.in_flight(),
                        .counts = counts_};
  for (const std::unique_ptr<ShardQueue>& queue : queues_) {
    stats.waiting_by_shard.push_back(queue ? queue->count() : 0);
  }
  return stats;
}

void Session::on_dropped(const Message& message, LossReason reason) noexcept {
  switch (reason) {
    case LossReason::kEvicted:
      ++counts_.evicted;
      break;
    case LossReason::kExpired:
      ++counts_.expired;
      break;
    case LossReason::kSessionEnded:
      ++counts_.discarded;
      break;
    case LossReason::kQos0Dropped:
      ++counts_.qos0_dropped;
      break;
    case LossReason::kRefused:  // Such a message reaches no session.
      break;
  }
  if (Listener& listener = environment_.listener; listener.is_set()) {
    listener.report({reason, client_id_, topic_of(message), payload_of(message), tag_of(message)});
  }
}

bool Session::skips_queue(const Publication& publication) const {
  return waiting_ == 0 && window_.has_room() &&
         (!publication.pool_refused || may_take_memory(publication.shard));
}

// One message is always allowed, so that another subscriber's backlog cannot stop this one.
bool Session::may_take_memory(const Shard& shard) const {
  return window_.in_flight() == 0 || shard.has_headroom();
}

ShardQueue* Session::find_queue(std::size_t shard) const {
  return shard < queues_.size() ? queues_[shard].get() : nullptr;
}

Session::Offered Session::enqueue(const Publication& publication) {
  const std::size_t shard = publication.shard.index;
  if (find_queue(shard) == nullptr) {
    queues_.resize(std::max(queues_.size(), shard + 1));
    queues_[shard] = ShardQueue::make(publication.shard, environment_.limits.max_queued_per_shard,
                                      environment_.clock, *this);
  }
  if (waiting_ == 0) next_shard_ = static_cast<std::uint16_t>(shard);
  ShardQueue& queue = *queues_[shard];
  const std::uint64_t elsewhere = waiting_ - queue.count();
  const bool accepted = queue.push(publication.message, publication.pool_refused);
  waiting_ = elsewhere + queue.count();
  if (!accepted) return Offered::kNoRoom;
  had_large_backlog_ = had_large_backlog_ || waiting_ > kLargeBacklog;
  ++counts_.matched;
  if (queue.spilling()) ++counts_.spilled;
  if (queue.watched || !publication.message.header().deadline) return Offered::kDone;
  queue.watched = true;
  return Offered::kWatchQueue;
}

void Session::expire(ShardQueue& queue) {
  const std::uint64_t elsewhere = waiting_ - queue.count();
  queue.expire();
  waiting_ = elsewhere + queue.count();
}

void Session::fill_window() {
  while (waiting_ > 0 && window_.has_room()) {
    ShardQueue* queue = queues_[next_shard_].get();
    if (queue != nullptr && queue->count() > 0) {
      // With a message in flight, its acknowledgement brings the next attempt.
      if (queue->spilling() && !may_take_memory(environment_.shards[next_shard_])) return;
      const std::uint64_t elsewhere = waiting_ - queue->count();
      Message message = queue->pop();
      waiting_ = elsewhere + queue->count();
      if (message) window_.add(std::move(message), Qos::kAtLeastOnce);
      if (elsewhere == 0) continue;
    }
    if (++next_shard_ == queues_.size()) next_shard_ = 0;
  }
  if (waiting_ == 0 && std::exchange(had_large_backlog_, false)) free_empty_queues();
}

std::optional<Delivery> Session::send() {
  for (;;) {
    const std::uint64_t expired = counts_.expired;
    std::optional<Delivery> delivery = window_.send(environment_.clock, *this);
    const bool made_room = counts_.expired != expired;
    if (made_room) fill_window();
    if (delivery) {
      ++counts_.sent;
      counts_.sent_bytes += delivery->payload().size() + delivery->padding();
      if (delivery->qos() == Qos::kAtMostOnce) ++counts_.completed;
    }
    if (delivery || !made_room) return delivery;
  }
}

void Session::free_empty_queues() {
  for (std::unique_ptr<ShardQueue>& queue : queues_) {
    if (queue && queue->count() == 0) queue.reset();
  }
}

// Each receiver calls this as it leaves, so a run of messages wakes only as many as it needs.
void Session::wake_a_receiver() {
  if (sleepers_ > 0 && window_.may_send()) sendable_.notify_one();
}

}  // namespace weir::mqtt::internal
