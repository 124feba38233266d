// One message in the chain, with the running total that makes byte limits exact.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>

#include "weir/internal/link.h"
#include "weir/internal/sync.h"

namespace weir::internal {

inline constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

// All the bytes accepted up to some message. With 96 bits no backlog can wrap it, whatever sizes
// the callers state.
struct ByteTotal {
  std::uint64_t low = 0;
  std::uint32_t high = 0;

  [[nodiscard]] constexpr ByteTotal plus(std::uint64_t bytes) const noexcept {
    return {low + bytes, high + (low + bytes < low)};
  }

  // Saturates at kUnlimited, which exceeds every real limit.
  [[nodiscard]] constexpr std::uint64_t since(ByteTotal earlier) const noexcept {
    return high - earlier.high == std::uint32_t{low < earlier.low} ? low - earlier.low : kUnlimited;
  }
};

inline constexpr std::size_t kPrefetchNodes = 16;

enum class Tenant : std::uint32_t { kNone, kMessage, kMessageWithDeadline };

// Threads that have fallen behind read these members while the node is being reused. They find
// that out afterwards, from its link or from a failed CAS.
template <class Sync>
class NodeHeader {
 public:
  // [link-read] seq_cst; pairs with [link-swap]. Answers of "full" and "empty" rest on one order
  // of all reads and swaps of the links and the head.
  [[nodiscard, gnu::always_inline]] Link link() const noexcept { return {link_.load(kSeqCst)}; }
  [[nodiscard]] Atomic<Sync, std::uint64_t>& link_word() noexcept { return link_; }

  // [total-read] acquire; pairs with [total-written], so that whoever sees the next tenant's total
  // then sees that the link has changed too.
  [[nodiscard, gnu::always_inline]] ByteTotal total() const noexcept {
    const std::uint64_t low = total_low_.load(kAcquire);
    const std::uint32_t high = total_high_.load(kAcquire);
    return {low, high};
  }

  // For a reader whose swap of the head, before or after, shows that the node was in the queue.
  [[nodiscard, gnu::always_inline]] std::uint64_t low_total() const noexcept {
    return total_low_.load(kRelaxed);
  }

  // For a node that is not yet in the chain; [link-swap] publishes it.
  [[gnu::always_inline]] void stamp(Link link, ByteTotal total) noexcept {
    link_.store(link.word, kRelaxed);
    // [total-written] release; pairs with [total-read].
    total_low_.store(total.low, kRelease);
    total_high_.store(total.high, kRelease);
  }

  // Both relaxed: [link-swap] publishes the tenant.
  void occupy(Tenant tenant) noexcept { tenant_.store(tenant, kRelaxed); }
  [[nodiscard]] bool has_deadline() const noexcept {
    return tenant_.load(kRelaxed) == Tenant::kMessageWithDeadline;
  }

  // [vacated] release; pairs with [found-vacant], so the old message is gone before a new one
  // comes.
  void vacate() noexcept { tenant_.store(Tenant::kNone, kRelease); }
  // [found-vacant] acquire; pairs with [vacated].
  [[nodiscard, gnu::always_inline]] bool is_vacant() const noexcept {
    return tenant_.load(kAcquire) == Tenant::kNone;
  }

 private:
  Atomic<Sync, std::uint64_t> link_{0};
  Atomic<Sync, std::uint64_t> total_low_{0};
  Atomic<Sync, std::uint32_t> total_high_{0};
  Atomic<Sync, Tenant> tenant_{Tenant::kNone};
};

template <class T, class Sync>
class Node : public NodeHeader<Sync> {
 public:
  [[nodiscard]] T& message() noexcept { return *std::launder(reinterpret_cast<T*>(storage_)); }

  [[gnu::always_inline]] void fill(T& source, Tenant tenant) noexcept {
    ::new (static_cast<void*>(storage_)) T(std::move(source));
    this->occupy(tenant);
  }

  // Undoes fill().
  void give_back(T& source) noexcept {
    if constexpr (std::is_trivially_copyable_v<T>) {
      // The source is as it was.
    } else if constexpr (std::is_nothrow_move_assignable_v<T>) {
      source = std::move(message());
    } else {
      std::destroy_at(std::addressof(source));
      std::construct_at(std::addressof(source), std::move(message()));
    }
    clear();
  }

  // The nodes that follow this one in the queue mostly do so in memory.
  [[gnu::always_inline]] void prefetch_ahead(std::size_t nodes = kPrefetchNodes) const noexcept {
    constexpr std::size_t kLineBytes = 64;
    const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(this) + nodes * sizeof(Node);
    prefetch_for_write(ahead);
    if constexpr (sizeof(Node) > kLineBytes) prefetch_for_write(ahead + kLineBytes);
  }

  // Clears the node when it goes out of scope.
  struct Clearing {
    [[gnu::always_inline]] ~Clearing() { node.clear(); }
    Node& node;
  };

  [[gnu::always_inline]] std::optional<T> take() noexcept {
    const Clearing clearing{*this};
    return std::optional<T>(std::in_place, std::move(message()));
  }

  [[gnu::always_inline]] void clear() noexcept {
    message().~T();
    this->vacate();
  }

 private:
  alignas(T) std::byte storage_[sizeof(T)];
};

}  // namespace weir::internal
