// A queue of any family, with every call written into a ledger.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "tests/engine/checks/ledger.h"
#include "tests/engine/checks/simulator.h"
#include "tests/engine/checks/subject.h"

namespace weir::test {

class AuditedQueue {
 public:
  AuditedQueue(Family family, const Options& options);
  // For the negative control, which has only push(), pop() and check().
  AuditedQueue(std::unique_ptr<PlainSubject> ring, const Limits& limits);

  // Messages have random sizes. Each thread is one producer.
  PushStatus push(bool waits = false, const std::function<void()>& inside_fill = {});
  void push_batch();
  // These say whether they found anything. A thread holds one batch at a time.
  bool pop(bool waits = false);
  bool pop_batch();
  bool take(bool waits = false);
  // Commits a random prefix of the thread's batch, and gives back the rest.
  void settle();
  void open_handle();
  // The thread exits, and a new one goes on in its place.
  void restart_thread();
  void close();
  void set_limits(const Limits& limits);
  void shrink();
  void expire();
  void observe();
  void peek();
  int ready_fd() { return subject_->ready_fd(); }

  // How many messages have been delivered or lost, and how many accepted ones have not.
  [[nodiscard]] std::uint64_t ended() const;
  [[nodiscard]] std::uint64_t queued() const;

  // Drains the queue, audits the ledger, and fills it to see that no credit was lost or made up.
  void check();

  bool has_deadlines = false;  // Some messages are born overdue, and some with time to spare.
  bool has_odd_fills = false;  // Some fills of records throw, and some push.
  unsigned sink_pushes = 0;    // How many more times the sink answers a loss with a push.

 private:
  struct Thread {
    unsigned stream = 0;
    Ledger::Entry* outermost = nullptr;
    std::unique_ptr<Borrowed> batch;
  };

  template <class Act>
  void record(const char* name, Act act);
  Offer new_offer(Ledger::Entry& call, unsigned stream);
  PushStatus offer(bool waits, unsigned stream, const std::function<void()>& inside_fill = {});
  void depart_in_order(const Ids& ids);
  Ledger::Message& depart(std::uint64_t id);
  void end(Ledger::Message& message, std::uint64_t Stats::*fate);
  void lose(std::uint64_t id, DropReason reason);
  void check_credit();
  [[noreturn]] void fail(const std::string& cause) const { sim::fail(cause + ledger_.describe()); }
  Thread& me() { return threads_[sim::thread_index()]; }

  const bool has_records_ = false;
  Ledger ledger_;
  std::uint64_t time_ = 0;
  unsigned streams_ = 0;
  bool has_lent_ = false;
  bool is_checking_credit_ = false;
  std::unique_ptr<PlainSubject> plain_;
  Subject* const subject_ = dynamic_cast<Subject*>(plain_.get());
  std::array<Thread, sim::kMaxThreads> threads_;
};

}  // namespace weir::test
