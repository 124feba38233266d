// The descriptors that wait for room in a limit which several queues share: a pool, the total of
// shards, or a disk.
#pragma once

#include "weir/internal/waiting/descriptor.h"

namespace weir::internal {

template <class Sync>
class Watchers {
 public:
  // One descriptor's place among them, for as long as it lives. There may be no such limit.
  class Watcher {
   public:
    Watcher(Watchers* all, Descriptor<Sync>& descriptor) noexcept
        : all_(all), descriptor_(descriptor) {
      if (all_ == nullptr) return;
      const Locked locked(&all_->mutex_);
      all_->list_.append(*this);
    }
    Watcher(const Watcher&) = delete;
    ~Watcher() {
      if (all_ == nullptr) return;
      const Locked locked(&all_->mutex_);
      all_->list_.remove(*this);
    }

    // Asks for the descriptor to be raised when there is next more room. False if it had asked.
    // [asked] seq_cst; with [answered], the caller's next look sees the room, or it is told.
    bool ask() noexcept {
      if (all_ == nullptr || has_asked_.load(kSeqCst)) return false;
      has_asked_.store(true, kSeqCst);
      all_->is_asked_.store(true, kSeqCst);
      return true;
    }

    Watcher* older = nullptr;
    Watcher* newer = nullptr;

   private:
    friend Watchers;
    Watchers* const all_;
    Descriptor<Sync>& descriptor_;
    Atomic<Sync, bool> has_asked_{false};
  };

  // A fork does not wait for this mutex, which is taken under those of queues.
  Watchers() noexcept { repair_.start(*this, nullptr); }
  ~Watchers() { repair_.stop(); }

  // All descriptors are the parent's, and a vanished thread may have had the mutex.
  void repair_after_fork() noexcept {
    ::new (&mutex_) typename Sync::Mutex;
    list_ = {};
  }

  // [answered] seq_cst; the caller has made the room with a seq_cst change.
  WEIR_INLINE bool is_asked() const noexcept { return is_asked_.load(kSeqCst); }
  WEIR_COLD void answer() noexcept {
    const Locked locked(&mutex_);
    is_asked_.store(false, kSeqCst);
    list_.for_each([](Watcher& each) {
      if (each.has_asked_.exchange(false, kSeqCst)) each.descriptor_.raise_if_watched();
    });
  }

 private:
  Atomic<Sync, bool> is_asked_{false};
  typename Sync::Mutex mutex_;
  List<Watcher> list_;
  typename Sync::Repair repair_;
};

}  // namespace weir::internal
