// A pointer to the code of a feature. Only the calls that ask for the feature set it, so the linker
// leaves that code out of a program which has none of them.
#pragma once

#include <dlfcn.h>

#include "weir/internal/platform/sync.h"

namespace weir::internal {

// The program or shared library that has made a queue, which stays loaded while the queue is used.
class Maker {
 public:
  // For a later call that links code. If that is in another library, it is never unloaded. The
  // caller must not have the queue's mutex, since this may take the loader's.
  [[gnu::visibility("hidden")]] void keep_caller_loaded() const noexcept {
#if defined(__PIC__) && !defined(__PIE__)
    if (library_ == &is_kept_ || is_kept_.load(kRelaxed)) return;
    if (Dl_info caller; dladdr(&is_kept_, &caller) != 0)
      dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    is_kept_.store(true, kRelaxed);  // Relaxed: to do it twice is harmless.
#endif
  }

 private:
  // Each library has its own.
  [[gnu::visibility("hidden")]] static constinit inline NativeAtomic<bool> is_kept_{false};
  [[maybe_unused]] const void* const library_ = &is_kept_;
};

// It is called, and tested, as a pointer to a function. It is linked before whatever makes another
// thread call it, and that orders the two.
template <class Function, class Sync>
class OnDemand {
 public:
  WEIR_INLINE void link(Function* code) noexcept {
    code_.store(reinterpret_cast<Any*>(code), kRelaxed);
  }
  // NOLINTNEXTLINE(google-explicit-constructor)
  WEIR_INLINE operator Function*() const noexcept {
    return reinterpret_cast<Function*>(code_.load(kRelaxed));
  }

 private:
  using Any = void();
  Atomic<Sync, Any*> code_{nullptr};
};

}  // namespace weir::internal
