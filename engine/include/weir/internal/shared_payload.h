// One published message, shared by all its destinations.
//
// A single allocation holds a reference count, the broker's `Header` and `kTexts` strings (a topic
// and a body, say). None of it changes after make(). The header is destroyed with the last
// reference, so a PoolLease kept there pays for the message once, for as long as anyone holds it.
// Threads: as std::shared_ptr. A message that has one owner never costs a locked instruction.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <new>
#include <string_view>
#include <utility>

namespace weir::internal {

template <class Header, std::size_t kTexts>
class SharedPayload {
 public:
  SharedPayload() = default;

  // Copies the texts, and builds the header from `arguments`, which must not throw.
  template <class... Arguments>
  static SharedPayload make(const std::array<std::string_view, kTexts>& texts,
                            Arguments&&... arguments) {
    std::size_t size = sizeof(Block);
    for (const std::string_view text : texts) size += text.size();
    return SharedPayload(new (::operator new(size))
                             Block(texts, std::forward<Arguments>(arguments)...));
  }

  SharedPayload(const SharedPayload& other) noexcept : block_(other.block_) {
    // Relaxed: `other` keeps the block alive, and nothing is published.
    if (block_ != nullptr) block_->references.fetch_add(1, std::memory_order_relaxed);
  }
  SharedPayload(SharedPayload&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  SharedPayload& operator=(SharedPayload other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~SharedPayload() {
    if (block_ != nullptr) release();
  }

  // A copy of a non-empty handle that no other thread is using; cheaper when it is the only one.
  [[nodiscard]] SharedPayload share() noexcept {
    if (!only_owner()) return *this;
    block_->references.store(2, std::memory_order_relaxed);  // Nobody else can see the block.
    return SharedPayload(block_);
  }

  explicit operator bool() const noexcept { return block_ != nullptr; }
  [[nodiscard]] const Header& header() const noexcept { return block_->header; }

  [[nodiscard]] std::string_view text(std::size_t index) const noexcept {
    const std::size_t begin = index == 0 ? 0 : block_->ends[index - 1];
    return {block_->characters() + begin, block_->ends[index] - begin};
  }

 private:
  struct Block {
    template <class... Arguments>
    explicit Block(const std::array<std::string_view, kTexts>& texts, Arguments&&... arguments)
        : header{std::forward<Arguments>(arguments)...} {
      std::size_t end = 0;
      for (std::size_t i = 0; i < kTexts; ++i) {
        end += texts[i].copy(characters() + end, texts[i].size());
        ends[i] = end;
      }
    }
    char* characters() noexcept { return reinterpret_cast<char*>(this + 1); }

    std::atomic<std::size_t> references{1};
    std::array<std::size_t, kTexts> ends;
    Header header;
  };

  explicit SharedPayload(Block* block) noexcept : block_(block) {}

  [[nodiscard]] bool only_owner() const noexcept {
    // Acquire; pairs with [let go], so the other owners' reads are over.
    return block_->references.load(std::memory_order_acquire) == 1;
  }

  void release() noexcept {
    // [let go] release; pairs with only_owner() and with the last owner's decrement.
    if (only_owner() || block_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      block_->~Block();
      ::operator delete(block_);
    }
  }

  Block* block_ = nullptr;
};

}  // namespace weir::internal
