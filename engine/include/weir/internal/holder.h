// Names the holder of one lease, which so finds its record at once. It is only advice: the name may
// outlast the lease, or be missing. But shrink() clears it before it takes what the holder
// remembers.
#pragma once

#include "weir/internal/caller.h"
#include "weir/internal/sync.h"

namespace weir::internal {

template <class Sync>
class Holder {
 public:
  using Record = Caller<Sync>;

  // [holder-read] acquire; pairs with [holder-named], for a record that is another thread's.
  [[nodiscard, gnu::always_inline]] Record* get() const noexcept { return record_.load(kAcquire); }

  // Relaxed: within a call this sees shrink()'s clearing, or else shrink() waits for the call.
  [[nodiscard, gnu::always_inline]] bool names(const Record& record) const noexcept {
    return record_.load(kRelaxed) == &record;
  }

  // [holder-named] release; pairs with [holder-read].
  [[gnu::always_inline]] void name(Record& record) noexcept {
    if (!names(record)) record_.store(&record, kRelease);
  }

  // So that threads stop reading a record that its own thread keeps writing.
  [[gnu::always_inline]] void forget() noexcept {
    if (record_.load(kRelaxed) != nullptr) clear();
  }

  void clear() noexcept { record_.store(nullptr, kRelaxed); }

 private:
  Atomic<Sync, Record*> record_{nullptr};
};

}  // namespace weir::internal
