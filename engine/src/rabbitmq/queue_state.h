// One classic or quorum queue: RabbitMQ's rules over a ReadyList.
//
// Every call leaves the queue at rest: trimmed, its head not overdue, and no message ready while a
// consumer has credit. It appends the dead letters that this makes to `dead`.
// Threads: any; each call takes the queue's lock, except those that say otherwise.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rabbitmq/dead_letter.h"
#include "rabbitmq/held_letters.h"
#include "rabbitmq/moment.h"
#include "rabbitmq/quorum_gate.h"
#include "rabbitmq/ready_list.h"
#include "rabbitmq/rules.h"
#include "rabbitmq/subscription.h"
#include "weir/rabbitmq/consumer.h"
#include "weir/rabbitmq/queue_stats.h"

namespace weir::rabbitmq::internal {

// kRelease is a requeue by basic.nack, and kRequeue one by basic.reject.
enum class Verdict : std::uint8_t { kAck, kRelease, kRequeue, kReject };

class QueueState {
 public:
  QueueState(std::uint64_t id, std::string name, QueueType type, Table arguments,
             const Clock* clock);

  [[nodiscard]] std::uint64_t id() const noexcept { return id_; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] QueueType type() const noexcept { return type_; }
  [[nodiscard]] const Table& arguments() const noexcept { return arguments_; }
  // They change only with the host's topology, so any of the host's locks is enough to read them.
  [[nodiscard]] const Rules& rules() const noexcept { return rules_; }
  // The channel through which at-least-once forwards.
  Sender& forwarder() noexcept { return forwarder_; }

  // False if it is refused. A dead letter has no sender, so no quorum queue refuses it.
  bool offer(Message&& message, Sender* sender, DeadLetters& dead);
  void configure(Rules rules, DeadLetters& dead);
  std::uint64_t purge(DeadLetters& dead);
  TimePoint run_timers(DeadLetters& dead);  // Returns when to call it next.
  QueueStats stats(DeadLetters& dead);
  // The end of an attempt to forward one of this queue's dead letters.
  void forwarded(DeadLetter&& letter, bool delivered, DeadLetters& dead);
  void destroy();

  // The rest are in queue_consumers.cc.
  void attach(Subscription& consumer);
  std::optional<Delivery> receive(Subscription& consumer, Duration timeout);

  // The caller of these holds lock(). A prefetch of nothing cancels.
  Lock& lock() noexcept { return lock_; }
  void subscribe(Subscription& consumer, std::optional<std::uint32_t> prefetch, DeadLetters& dead);
  std::optional<Delivery> get(Subscription& consumer, DeadLetters& dead);
  bool settle(Subscription& consumer, std::uint64_t tag, bool multiple, Verdict verdict,
              DeadLetters& dead);
  void close(Subscription& consumer, DeadLetters& dead);

 private:
  // What the steps of one call share.
  struct Call {
    Moment now;
    DeadLetters& dead;
  };

  [[nodiscard]] bool is_quorum() const noexcept { return type_ == QueueType::kQuorum; }
  Call begin(DeadLetters& dead);
  bool head_is_overdue(Call& call) { return call.now.has_reached(ready_.head_deadline()); }

  bool offer_to_classic(Message&& message, Call& call);
  bool offer_to_quorum(Message&& message, Sender* sender, Call& call);
  Entry admit(Message&& message, Call& call);

  void come_to_rest(Call& call);
  void trim(Call& call);
  void expire(Call& call);
  void serve_consumers(Call& call);
  void kill(Entry&& entry, DeathReason reason, Call& call);
  void dead_letter(Entry&& entry, DeathReason reason, Call& call);

  void push_to_next_consumer(Entry&& entry);
  void release(Subscription& consumer, bool pushed);
  void settle_one(Subscription& consumer, SequenceMap<Unacked>::Slot& slot, Verdict verdict,
                  Call& call);
  void settle_through(Subscription& consumer, std::uint64_t tag, Verdict verdict, Call& call);
  void requeue(Entry&& entry, bool to_tail, Call& call);
  void shut(Subscription& consumer);

  Lock lock_;
  const QueueType type_;
  const Clock* const clock_;
  const std::uint64_t id_;
  Rules rules_;
  QueueStats stats_;
  std::uint64_t last_position_ = 0;
  std::vector<Subscription*> with_credit_;  // Served in turn, from `turn_`.
  std::size_t turn_ = 0;
  ReadyList ready_;

  QuorumGate gate_;
  HeldLetters held_;
  Sender forwarder_;

  std::vector<Subscription*> attached_;
  bool destroyed_ = false;
  const std::string name_;
  const Table arguments_;
};

}  // namespace weir::rabbitmq::internal
