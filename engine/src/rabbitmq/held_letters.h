// The dead letters that a quorum queue holds under at-least-once until every target has accepted
// them. They count toward its limits.
//
// Threads: guarded by the queue's lock.
#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <utility>

#include "rabbitmq/dead_letter.h"
#include "rabbitmq/moment.h"

namespace weir::rabbitmq::internal {

class HeldLetters {
 public:
  // RabbitMQ's dead_letter_worker_consumer_prefetch and ..._publisher_confirm_timeout.
  static constexpr std::uint64_t kMostInFlight = 32;
  static constexpr std::chrono::minutes kRetryInterval{3};

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] std::uint64_t bytes() const noexcept { return bytes_; }

  void hold(DeadLetter&& letter, DeadLetters& out) {
    letter.custody = std::make_unique<Custody>(Custody{.era = era_});
    ++count_;
    bytes_ += letter.message.bytes();
    waiting_.push_back(std::move(letter));
    send_waiting(out);
  }

  // The end of an attempt to forward one.
  void settle(DeadLetter&& letter, bool delivered, Moment& now, DeadLetters& out) {
    if (letter.custody->era != era_) return;
    if (delivered) {
      --count_;
      bytes_ -= letter.message.bytes();
      send_waiting(out);
    } else {
      letter.custody->retry_at = now.after(kRetryInterval);
      failed_.push_back(std::move(letter));
    }
  }

  [[nodiscard]] TimePoint next_retry() const noexcept {
    return failed_.empty() ? kNoDeadline : failed_.front().custody->retry_at;
  }

  void retry_due(Moment& now, DeadLetters& out) {
    while (now.has_reached(next_retry())) move_to(out, failed_, failed_.begin());
  }

  // A change of policy may have given them a route.
  void retry_unrouted(DeadLetters& out) {
    for (auto letter = failed_.begin(); letter != failed_.end();) {
      letter = letter->custody->was_routed ? std::next(letter) : move_to(out, failed_, letter);
    }
  }

  // Returns how many it discarded. Attempts in progress will count for nothing.
  std::uint64_t clear() noexcept {
    ++era_;
    waiting_.clear();
    failed_.clear();
    bytes_ = 0;
    return std::exchange(count_, 0);
  }

 private:
  using List = std::list<DeadLetter>;

  static List::iterator move_to(DeadLetters& out, List& list, List::iterator letter) {
    out.push_back(std::move(*letter));
    return list.erase(letter);
  }

  void send_waiting(DeadLetters& out) {
    while (!waiting_.empty() && count_ - waiting_.size() < kMostInFlight) {
      move_to(out, waiting_, waiting_.begin());
    }
  }

  std::uint64_t count_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t era_ = 0;
  List waiting_;  // Not yet attempted.
  List failed_;   // By rising time of retry.
};

}  // namespace weir::rabbitmq::internal
