#include "bench/suites/features/locked_queue.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <vector>

#include "bench/harness/timer.h"
#include "bench/suites/features/overflow_file.h"
#include "bench/suites/features/text_ring.h"
#include "weir/placement.h"

namespace weir::bench {
namespace {

using Guard = std::unique_lock<std::mutex>;
using Steady = std::chrono::steady_clock;

// Every atomic here is relaxed: it is only a hint, or a count, and the mutex orders the messages.
constexpr std::memory_order kRelaxed = std::memory_order_relaxed;

// A word that changes under the lock, and that a thread may look at before it locks.
class Hint {
 public:
  [[nodiscard]] std::uint32_t get() const { return value_.load(kRelaxed); }
  void set(std::uint32_t value) { value_.store(value, kRelaxed); }

 private:
  std::atomic<std::uint32_t> value_ = 0;
};

// As weir does, a waiting call tries for a while before it sleeps. Each look takes the lock's cache
// line from the other side, so they are spaced out.
void spin_for(auto done) {
  constexpr int kLooks = 20;
  constexpr std::chrono::nanoseconds kSpacing{500};
  for (int look = 0; look < kLooks && !done(); ++look) spin_until(ticks() + to_ticks(kSpacing));
}

class LockedQueue final : public AnyQueue {
 public:
  LockedQueue(const Setup& setup, Layout layout, Allowances allowances)
      : setup_(setup),
        layout_(layout),
        allowances_(allowances),
        rings_in_use_(std::max<std::size_t>(setup.shards, 1)),
        ring_cells_(std::bit_ceil(setup.max_count.value())),
        ids_(rings_in_use_ * ring_cells_),
        deadlines_(setup.ttl ? ids_.size() : 0),
        arrivals_(layout == Layout::kFlows ? ids_.size() : 0),
        file_(setup.spills ? std::make_unique<OverflowFile>() : nullptr),
        text_(layout == Layout::kRecords ? setup.max_bytes.value() : 0) {}

  ~LockedQueue() override {
    if (ready_fd_ >= 0) close(ready_fd_);
  }

  bool push(const Key& key, MessageId id) override { return push_batch(key, {&id, 1}) == 1; }

  std::size_t push_batch(const Key& key, std::span<MessageId> ids) override {
    const std::size_t ring =
        layout_ == Layout::kShards ? shard_of(key.text, rings_in_use_) : key.shard;
    const TimePoint deadline = setup_.ttl ? Steady::now() + allowances_.ttl : TimePoint::max();
    std::size_t count = 0;
    Guard guard(mutex_);
    while (count < ids.size() && admit(ring, {ids[count], deadline}, guard)) ++count;
    if (count > 0) announce(guard);
    return count;
  }

  bool pop(MessageId& out) override { return pop_batch({&out, 1}) == 1; }

  std::size_t pop_batch(std::span<MessageId> out) override {
    if (found_empty()) return 0;
    const TimePoint time = time_to_expire_by();
    Guard guard(mutex_);
    const Loan loan = lend(out, time);
    settle(loan, guard);
    return loan.delivered;
  }

  std::size_t take(std::span<MessageId> out) override {
    if (found_empty()) return 0;
    const TimePoint time = time_to_expire_by();
    Guard guard(mutex_);
    const Loan loan = lend(out, time);
    // A borrower sends its batch with the lock given up, so the commit has to take it again.
    guard.unlock();
    guard.lock();
    settle(loan, guard);
    return loan.delivered;
  }

  std::size_t wait_batch(std::span<MessageId> out) override {
    if (await_messages(1)) await_messages(out.size());
    return take(out);
  }

  int ready_fd() override {
    if (ready_fd_ < 0) ready_fd_ = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (ready_fd_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
    return ready_fd_;
  }

 private:
  struct Load {
    std::uint32_t count = 0;
    std::uint32_t bytes = 0;
  };
  struct Ring {
    std::uint32_t head = 0;
    std::uint32_t tail = 0;
    Load load;  // Lent messages included.
  };
  // Messages that have left their rings, and still count toward the limits.
  struct Loan {
    std::size_t delivered = 0;
    std::array<Load, kMostRings> loads{};
  };

  [[nodiscard]] std::size_t cell(std::size_t ring, std::uint32_t position) const {
    return ring * ring_cells_ + (position & (ring_cells_ - 1));
  }
  [[nodiscard]] bool holds_any(std::size_t ring) const {
    return rings_[ring].head != rings_[ring].tail;
  }

  [[nodiscard]] bool fits(std::size_t ring, std::uint64_t bytes) const {
    Load used = rings_[ring].load;
    for (std::size_t other = 0; setup_.limits_in_total && other < rings_in_use_; ++other) {
      if (other == ring) continue;
      used.count += rings_[other].load.count;
      used.bytes += rings_[other].load.bytes;
    }
    return used.count < *setup_.max_count && used.bytes + bytes <= *setup_.max_bytes;
  }

  bool charge_pool(std::uint64_t bytes) {
    for (std::uint64_t used = pool_used_.load(kRelaxed); used + bytes <= allowances_.pool_bytes;) {
      if (pool_used_.compare_exchange_weak(used, used + bytes, kRelaxed)) return true;
    }
    return false;
  }

  bool admit(std::size_t ring, DatedMessage message, Guard& guard) {
    const std::uint64_t bytes = stated_bytes(message.id);
    // To keep the order, a message follows any older one to the disk.
    const bool in_memory = (!file_ || file_->empty()) && make_room(ring, bytes, guard) &&
                           (!setup_.pool || charge_pool(bytes));
    if (in_memory) {
      append(ring, message);
    } else if (!file_ || !file_->append(message)) {
      return false;
    }
    queued_.set(queued_.get() + 1);
    return true;
  }

  bool make_room(std::size_t ring, std::uint64_t bytes, Guard& guard) {
    while (!fits(ring, bytes)) {
      if (setup_.overflow == Overflow::kBlock) {
        await_room(ring, bytes, guard);
      } else if (setup_.overflow != Overflow::kDropOldest || !evict_for(ring)) {
        return false;
      }
    }
    return true;
  }

  void await_room(std::size_t ring, std::uint64_t bytes, Guard& guard) {
    const std::uint32_t full = queued_.get();
    guard.unlock();
    spin_for([&] { return queued_.get() != full; });
    guard.lock();
    if (fits(ring, bytes) || queued_.get() != full) return;
    producer_asleep_ = true;
    room_.wait(guard);
  }

  bool evict_for(std::size_t ring) {
    for (std::size_t other = 0; setup_.limits_in_total && other < rings_in_use_; ++other) {
      if (rings_[other].load.count > rings_[ring].load.count) ring = other;
    }
    if (!holds_any(ring)) return false;
    Load lost;
    discard<WordPayload>(remove(ring, lost).id, DropReason::kEvicted);
    queued_.set(queued_.get() - 1);
    release(ring, lost);
    return true;
  }

  void append(std::size_t ring, DatedMessage message) {
    const std::size_t index = cell(ring, rings_[ring].tail++);
    ids_[index] = message.id;
    if (setup_.ttl) deadlines_[index] = message.deadline;
    if (layout_ == Layout::kFlows) arrivals_[index] = next_arrival_++;
    if (layout_ == Layout::kRecords) text_.write(message.id);
    ++rings_[ring].load.count;
    rings_[ring].load.bytes += static_cast<std::uint32_t>(stated_bytes(message.id));
  }

  DatedMessage remove(std::size_t ring, Load& removed) {
    const std::size_t index = cell(ring, rings_[ring].head++);
    const std::uint64_t bytes = stated_bytes(ids_[index]);
    ++removed.count;
    removed.bytes += static_cast<std::uint32_t>(bytes);
    return {layout_ == Layout::kRecords ? text_.read(bytes) : ids_[index],
            setup_.ttl ? deadlines_[index] : TimePoint::max()};
  }

  void release(std::size_t ring, Load load) {
    rings_[ring].load.count -= load.count;
    rings_[ring].load.bytes -= load.bytes;
    if (setup_.pool) pool_used_.fetch_sub(load.bytes, kRelaxed);
  }

  // A ring that holds a message, unless all are on the disk.
  std::size_t ring_to_serve() {
    if (layout_ == Layout::kShards) {
      do {
        turn_ = turn_ + 1 < rings_in_use_ ? turn_ + 1 : 0;
      } while (!holds_any(turn_));
      return turn_;
    }
    const auto arrival = [this](std::size_t ring) {
      return holds_any(ring) ? arrivals_[cell(ring, rings_[ring].head)] : next_arrival_;
    };
    std::size_t first = 0;
    for (std::size_t ring = 1; ring < rings_in_use_; ++ring) {
      if (arrival(ring) < arrival(first)) first = ring;
    }
    return first;
  }

  Loan lend(std::span<MessageId> out, TimePoint time) {
    Loan loan;
    std::uint32_t queued = queued_.get();
    for (; queued > 0 && loan.delivered < out.size(); --queued) {
      const std::size_t ring = ring_to_serve();
      const DatedMessage message =
          holds_any(ring) ? remove(ring, loan.loads[ring]) : file_->remove();
      if (message.deadline > time) {
        out[loan.delivered++] = message.id;
      } else {
        discard<WordPayload>(MessageId{message.id}, DropReason::kExpired);
      }
    }
    queued_.set(queued);
    return loan;
  }

  void settle(const Loan& loan, Guard& guard) {
    for (std::size_t ring = 0; ring < rings_in_use_; ++ring) {
      if (loan.loads[ring].count > 0) release(ring, loan.loads[ring]);
    }
    if (!producer_asleep_) return;
    producer_asleep_ = false;
    guard.unlock();
    room_.notify_all();
  }

  // Read before the lock is taken, and only if messages have deadlines.
  [[nodiscard]] TimePoint time_to_expire_by() const {
    return setup_.ttl ? Steady::now() : TimePoint::min();
  }

  bool await_messages(std::size_t count) {
    const auto enough = [&] { return queued_.get() >= count; };
    spin_for(enough);
    if (enough()) return true;
    const Steady::time_point deadline = Steady::now() + kFeaturePatience;
    Guard guard(mutex_);
    while (!enough()) {
      wake_at_ = std::min(wake_at_, count);
      if (messages_.wait_until(guard, deadline) == std::cv_status::timeout) return false;
    }
    return true;
  }

  // The system calls come after the lock is given up, and only for somebody who waits.
  void announce(Guard& guard) {
    const bool wakes = queued_.get() >= wake_at_;
    const bool signals = ready_fd_ >= 0 && signalled_.get() == 0;
    if (wakes) wake_at_ = kNobody;
    if (signals) signalled_.set(1);
    guard.unlock();
    if (wakes) messages_.notify_all();
    if (signals) eventfd_write(ready_fd_, 1);
  }

  // Looks without the lock. Finding nothing clears the descriptor.
  bool found_empty() {
    if (queued_.get() > 0) return false;
    if (eventfd_t count = 0; signalled_.get() == 0 || eventfd_read(ready_fd_, &count) != 0) {
      return true;
    }
    Guard guard(mutex_);
    signalled_.set(0);
    // A push since the look took the descriptor for readable.
    if (queued_.get() > 0) announce(guard);
    return true;
  }

  static constexpr std::size_t kNobody = SIZE_MAX;

  // Constant, or written only around a sleep.
  const Setup setup_;
  const Layout layout_;
  const Allowances allowances_;
  const std::size_t rings_in_use_;
  const std::size_t ring_cells_;
  std::vector<MessageId> ids_;
  std::vector<TimePoint> deadlines_;
  std::vector<std::uint64_t> arrivals_;
  const std::unique_ptr<OverflowFile> file_;
  int ready_fd_ = -1;
  alignas(kLineIsolation) Hint signalled_;
  std::size_t wake_at_ = kNobody;  // The least backlog that a sleeping consumer waits for.
  bool producer_asleep_ = false;
  std::condition_variable messages_;
  std::condition_variable room_;

  // The first ring comes with the lock's cache line.
  alignas(kLineIsolation) std::mutex mutex_;
  Hint queued_;  // In the rings and on the disk.
  std::array<Ring, kMostRings> rings_{};
  std::uint64_t next_arrival_ = 0;
  std::size_t turn_ = 0;
  TextRing text_;

  // Other queues would share a pool, so this queue's lock cannot guard it.
  alignas(kLineIsolation) std::atomic<std::uint64_t> pool_used_ = 0;
};

}  // namespace

std::unique_ptr<AnyQueue> make_locked_queue(const Setup& setup, Layout layout,
                                            Allowances allowances) {
  return std::make_unique<LockedQueue>(setup, layout, allowances);
}

}  // namespace weir::bench
