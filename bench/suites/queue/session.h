// One queue for the length of one measurement: its ports, and the audit at the end.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "bench/suites/queue/traffic.h"

namespace weir::bench {

class Session {
 public:
  // Opens one port for each producer and consumer.
  Session(const Traffic& traffic, const Contender& contender, std::uint64_t seed);

  // The producers, and then the consumers.
  Port& port(std::size_t seat) { return *ports_[seat]; }
  Port& producer(std::size_t index) { return *ports_[index]; }
  Port& consumer(std::size_t index) { return *ports_[traffic_.producers + index]; }

  [[nodiscard]] std::unique_ptr<Port> open_without_queue() const {
    return subject_->open_without_queue();
  }

  // Every thread that used the queue calls this last, except the one that calls finish().
  void collect_discards();

  // Drains the queue, checks the accounts, and adds them to the sample's counters.
  absl::Status finish(Sample& sample);

 private:
  struct Accounts {
    Ledger traffic;  // Of all ports together.
    Ledger drained;
    Discards discards;
  };

  [[nodiscard]] absl::Status check_messages(const Accounts& accounts) const;
  [[nodiscard]] absl::Status check_answers(const Accounts& accounts) const;

  const Traffic& traffic_;
  const Contender& contender_;
  std::uint64_t lanes_;
  std::vector<std::vector<Key>> keys_;  // By producer.
  std::unique_ptr<Subject> subject_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::mutex discards_mutex_;
  Discards discards_;
};

}  // namespace weir::bench
