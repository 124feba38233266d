// A queue of any family, with every call written into a ledger.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "tests/engine/checks/ledger.h"
#include "tests/engine/checks/simulator.h"
#include "tests/engine/checks/subject.h"

namespace weir::test {

class AuditedQueue {
 public:
  AuditedQueue(Family family, const Limits& limits);

  // The message has a random size. Each thread is one producer.
  PushStatus push(bool waits = false);
  // These two say whether they found anything. A thread holds one batch at a time.
  bool pop(bool waits = false);
  bool take(bool waits = false);
  // Commits a random prefix of the thread's batch, and gives back the rest.
  void settle();
  void open_handle();
  void close();
  void set_limits(const Limits& limits);
  void shrink();
  void observe();
  int ready_fd() { return subject_->ready_fd(); }

  // How many messages have been delivered or lost, and how many accepted ones have not.
  [[nodiscard]] std::uint64_t ended() const;
  [[nodiscard]] std::uint64_t queued() const;

  // Drains the queue, fills it to see that no credit was lost or made up, and audits the ledger.
  void check();

  bool has_overdue = false;  // Some messages are born overdue.
  unsigned sink_pushes = 0;  // How many more times the sink answers a loss with a push.

 private:
  struct Thread {
    unsigned stream = 0;
    Ledger::Entry* outermost = nullptr;
    std::unique_ptr<Borrowed> batch;
  };

  template <class Act>
  void record(const char* name, Act act);
  PushStatus offer(std::uint64_t bytes, bool waits, bool from_sink);
  Ledger::Message& depart(std::uint64_t id);
  void end(Ledger::Message& message, std::uint64_t Stats::*fate);
  void lose(std::uint64_t id, DropReason reason);
  void check_credit();
  Thread& me() { return threads_[sim::thread_index()]; }

  Ledger ledger_;
  std::uint64_t time_ = 0;
  unsigned streams_ = 0;
  bool has_lent_ = false;
  bool is_checking_credit_ = false;
  std::unique_ptr<Subject> subject_;
  std::array<Thread, sim::kMaxThreads> threads_;
};

}  // namespace weir::test
