// Two small tools for lambdas that C++20 lacks.
#pragma once

#include "weir/internal/platform/cpu.h"

namespace weir::internal {

// Runs `act` at the end of its scope, even if that is left by an exception.
template <class Act>
class OnExit {
 public:
  WEIR_INLINE explicit OnExit(Act act) noexcept : act_(act) {}
  OnExit(const OnExit&) = delete;
  WEIR_INLINE ~OnExit() { act_(); }

 private:
  Act act_;
};

// A reference to a lambda, so that a slow path is compiled once for all of them.
template <class Result, class... Arguments>
class FunctionRef {
 public:
  template <class Lambda>
  WEIR_INLINE FunctionRef(const Lambda& lambda) noexcept  // NOLINT(google-explicit-constructor)
      : lambda_(&lambda), call_(&call<Lambda>) {}

  WEIR_INLINE Result operator()(Arguments... all) const { return call_(lambda_, all...); }

 private:
  template <class Lambda>
  static Result call(const void* lambda, Arguments... arguments) {
    return (*static_cast<const Lambda*>(lambda))(arguments...);
  }

  const void* lambda_;
  Result (*call_)(const void*, Arguments...);
};

// Whether the shortage that a victim is sought for still lasts.
using IsShort = FunctionRef<bool>;

}  // namespace weir::internal
