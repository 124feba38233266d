// The lock around a spilling queue's disk part, and what must happen each time it is let go.
#pragma once

#include <vector>

#include "weir/internal/spill/log.h"

namespace weir::internal {

template <class T>
class GuardedLog {
 public:
  // Holds the lock. Users' callbacks may call the queue, so they run only once it has ended.
  class Section {
   public:
    explicit Section(GuardedLog& guarded) : guarded_(guarded) { guarded.log_.lock(); }
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;
    ~Section() { guarded_.leave(); }

    [[nodiscard]] SpillLog& log() const noexcept { return guarded_.log_; }

   private:
    GuardedLog& guarded_;
  };

  // `lose` leads back to expire(), by a way on which a sink that pushes keeps a bounded stack.
  GuardedLog(DiskBuffer& disk, Sink<T> sink, Sink<T> lose)
      : disk_(disk), sink_(std::move(sink)), lose_(std::move(lose)), log_(disk) {}

  // Odd while the log holds messages. It changes only under the lock, after the log has.
  // In the child of a fork() it can be odd over an empty log, until the first section ends.
  [[nodiscard]] std::uint64_t epoch() const noexcept { return epoch_; }

  void end_loan(std::uint64_t disk_bytes) noexcept { log_.end_loan(disk_bytes); }

  [[nodiscard]] Watchers<NativeSync>& watchers() noexcept { return log_.watchers(); }

  [[nodiscard]] bool has_sink() const noexcept { return static_cast<bool>(sink_); }

  // Gives an expired message to the sink, or keeps it until this thread's section ends.
  void expire(T&& message, DropReason reason = DropReason::kExpired) noexcept {
    if (!sink_) return;
    // Without memory it is better to call the sink under the lock than to lose the message.
    if (log_.locked_by_this_thread() &&
        has_memory_for([&] { deferred_.push_back(std::move(message)); }))
      return;
    sink_(std::move(message), reason);  // NOLINT(bugprone-use-after-move)
  }

 private:
  void leave() noexcept {
    if ((epoch_ % 2 == 0) != log_.empty()) ++epoch_;
    if (WEIR_LIKELY(deferred_.empty() && !log_.has_unreported())) return log_.unlock();
    const Level lost = log_.take_unreported();
    std::vector<T> expired = std::exchange(deferred_, {});
    log_.unlock();

    for (T& message : expired) lose_(std::move(message), DropReason::kExpired);
    if (lost.count > 0 && disk_.options().on_corruption) {
      disk_.options().on_corruption({lost.count, lost.bytes});
    }
  }

  std::atomic<std::uint64_t> epoch_{0};
  const DiskBuffer& disk_;
  const Sink<T> sink_;
  const Sink<T> lose_;
  std::vector<T> deferred_;
  SpillLog log_;
};

}  // namespace weir::internal
