// A duration that any coarser one converts to without overflow.
#pragma once

#include <ratio>
#include <type_traits>

#include "weir/internal/library.h"

namespace weir {

// It is a `Base` in every other way. Where std::chrono would wrap hours::max() around to a negative
// number of seconds, this gives Base::max(), which weir takes to mean never.
template <class Base>
struct Saturating : Base {
  constexpr Saturating() noexcept : Base(0) {}
  constexpr explicit Saturating(typename Base::rep ticks) noexcept : Base(ticks) {}

  template <class Rep, class Period>
  requires std::is_convertible_v<std::chrono::duration<Rep, Period>, Base>
  // NOLINTNEXTLINE(google-explicit-constructor): it converts wherever a Base would.
  constexpr Saturating(std::chrono::duration<Rep, Period> given) noexcept : Base(0) {
    constexpr auto kScale = std::ratio_divide<Period, typename Base::period>::num;
    typename Base::rep ticks = 0;
    const bool overflows = __builtin_mul_overflow(given.count(), kScale, &ticks);
    Base::operator=(!overflows ? Base(ticks) : given.count() > 0 ? Base::max() : Base::min());
  }
};

}  // namespace weir
