// Cells for records of bytes. A cell is only its word, and the records lie end to end in the
// block's area, so a block ends early if its area runs out first.
#pragma once

#include <span>

#include "weir/internal/platform/lambdas.h"
#include "weir/internal/platform/sync.h"

namespace weir::internal {

// A record that has left its lane. Its bytes stay as they are for as long as this lives.
// It converts to std::span<const std::byte>.
template <class Sync>
class PinnedRecord {
 public:
  using Mark = Atomic<Sync, std::uint8_t>;

  // With no mark, it owns `data`, which is from Sync::allocate or is null.
  WEIR_INLINE PinnedRecord(std::byte* data, std::size_t size, Mark* left,
                           std::uint8_t parity) noexcept
      : data_(data), size_(size), left_(left), parity_(parity) {}
  WEIR_INLINE PinnedRecord(PinnedRecord&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        left_(std::exchange(other.left_, nullptr)),
        parity_(other.parity_) {}
  PinnedRecord& operator=(PinnedRecord&&) = delete;
  WEIR_INLINE ~PinnedRecord() {
    if (left_ != nullptr) {
      left_->store(parity_, kRelease);  // [left]; pairs with [vacant].
    } else if (data_ != nullptr) {
      Sync::deallocate(data_, 1);
    }
  }

  // Never null, since memcpy must not be given that.
  [[nodiscard]] const std::byte* data() const noexcept {
    return data_ != nullptr ? data_ : reinterpret_cast<const std::byte*>(this);
  }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const std::byte* begin() const noexcept { return data(); }
  [[nodiscard]] const std::byte* end() const noexcept { return data() + size_; }
  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return {data(), size_}; }

 private:
  std::byte* data_;
  std::size_t size_;
  Mark* left_;
  std::uint8_t parity_;
};

// A push's `fill`, for the general path.
using Draft = FunctionRef<void, std::span<std::byte>>;

template <class Sync>
struct RecordCells {
  using Input = const Draft;
  using Value = PinnedRecord<Sync>;
  static constexpr bool kEndsEarly = true;

  static constexpr std::uint64_t kBytesAhead = 1536;

  // Null if there is no memory. A sanitizer would end the process at a size that is out of reach.
  static std::byte* allocate(std::uint64_t size) noexcept {
    return size >> 39 == 0 ? static_cast<std::byte*>(Sync::allocate(size, 1)) : nullptr;
  }

  struct Stored {};
  // Only a cell's producer and its taker read this, so a vacant block's can be replaced at once.
  struct Area {
    std::size_t release() noexcept {
      const std::size_t freed = std::exchange(size, 0);
      if (data != nullptr) Sync::deallocate(std::exchange(data, nullptr), 1);
      return freed;
    }
    WEIR_INLINE std::byte* at(std::uint64_t position) const noexcept {
      return data + (position - origin);
    }

    std::byte* data = nullptr;
    std::size_t size = 0;
    std::uint64_t origin = 0;  // The total of the lane's bytes before this block.
  };

  template <class Block, class Fill>
  WEIR_INLINE static void write(Block& block, Stored& /*stored*/, std::uint64_t position,
                                std::uint64_t size, Fill& fill) {
    assert(position - block.area.origin + size <= block.area.size);
    fill(std::span<std::byte>(block.area.at(position), size));
    // The lines of the next record are still in the cache of the consumer that last read them.
    const std::uint64_t end = position - block.area.origin + size;
    const std::uint64_t last = std::min(end + kBytesAhead, block.area.size);
    for (std::uint64_t at = end + kBytesAhead - std::min(size, kBytesAhead - kLineBytes); at < last;
         at += kLineBytes)
      prefetch_for_write(block.area.data + at);
  }

  template <class Block, class Use>
  WEIR_INLINE static void hand(Block& block, std::uint64_t index, std::uint64_t parity,
                               std::uint64_t position, std::uint64_t size, Use&& use) {
    use(Value(block.area.at(position), size, &block.left(index),
              static_cast<std::uint8_t>(parity)));
  }

  WEIR_INLINE static Draft to_input(const auto& fill) noexcept { return fill; }
  // It is empty if there is no memory.
  static Value to_value(const Draft& fill, std::uint64_t size) {
    std::byte* const data = allocate(size);
    Value record(data, data != nullptr ? size : 0, nullptr, 0);
    if (data != nullptr) fill({data, size});
    return record;
  }
};

}  // namespace weir::internal
