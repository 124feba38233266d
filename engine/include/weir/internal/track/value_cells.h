// Cells that each hold a T.
#pragma once

#include "weir/internal/platform/lambdas.h"
#include "weir/internal/platform/sync.h"

namespace weir::internal {

template <class T, class Sync>
struct ValueCells {
  static_assert(std::is_nothrow_move_constructible_v<T> && std::is_nothrow_destructible_v<T>,
                "weir's queues need a T that moves and is destroyed without throwing");

  using Input = T;  // What a push is given.
  using Value = T;  // What a pop gives.
  static constexpr bool kEndsEarly = false;

  union Stored {
    Stored() noexcept {}
    ~Stored() {}
    T value;
  };
  struct Area {
    static std::size_t release() noexcept { return 0; }
  };

  // `position` is the total of the bytes before this message, which only records need.
  template <class Block>
  WEIR_INLINE static void write(Block& /*block*/, Stored& stored, std::uint64_t /*position*/,
                                std::uint64_t /*size*/, T& message) noexcept {
    ::new (static_cast<void*>(&stored)) T(std::move(message));
  }

  // Calls `use(T&&)` on a claimed cell's message, and leaves the cell even if that throws.
  template <class Block, class Use>
  WEIR_INLINE static void hand(Block& block, std::uint64_t index, std::uint64_t parity,
                               std::uint64_t /*position*/, std::uint64_t /*size*/, Use&& use) {
    T& value = block.cell(index).stored.value;
    auto& left = block.left(index);
    const OnExit leave([&]() WEIR_INLINE_LAMBDA {
      value.~T();
      left.store(static_cast<std::uint8_t>(parity), kRelease);  // [left]; pairs with [vacant].
    });
    use(std::move(value));
  }

  // A message as the general path takes it.
  WEIR_INLINE static T& to_input(T& message) noexcept { return message; }
  // A refused message, as the sink takes it.
  static T& to_value(T& message, std::uint64_t /*size*/) noexcept { return message; }
};

}  // namespace weir::internal
