// A record that has yet to be written: the caller's `fill`, and whatever that has thrown.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <utility>

namespace weir::internal {

class Draft {
 public:
  template <class Fill>
  Draft(std::in_place_t /*tag*/, Fill& fill) noexcept
      : fill_(std::addressof(fill)), call_([](const void* erased, std::span<std::byte> room) {
          (*static_cast<Fill*>(const_cast<void*>(erased)))(room);
        }) {}

  // False if `fill` has thrown.
  [[gnu::always_inline]] bool write(std::span<std::byte> room) noexcept {
    try {
      call_(fill_, room);
      return true;
    } catch (...) {
      thrown_ = std::current_exception();
      return false;
    }
  }

  [[nodiscard]] bool has_thrown() const noexcept { return static_cast<bool>(thrown_); }
  void rethrow() const {
    if (has_thrown()) std::rethrow_exception(thrown_);
  }

 private:
  const void* fill_;
  void (*call_)(const void*, std::span<std::byte>);
  std::exception_ptr thrown_;
};

}  // namespace weir::internal
