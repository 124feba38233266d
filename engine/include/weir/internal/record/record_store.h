// All the memory of a RecordQueue's lanes: slabs for the bytes, and pages for the index.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weir/internal/budget/load.h"
#include "weir/internal/record/page.h"
#include "weir/internal/record/slab_store.h"

namespace weir::internal {

template <class Sync>
class RecordStore : public SlabStore<Sync> {
 public:
  using PageType = Page<Sync>;
  using typename SlabStore<Sync>::CursorType;

  RecordStore() = default;
  ~RecordStore() { free_pages(idle_pages_); }

  // Memory is found only for a record that has been paid for.
  static constexpr bool is_ready(const CursorType& /*cursor*/) noexcept { return true; }
  static constexpr bool make_ready(CursorType& /*cursor*/, std::uint32_t /*threads*/) noexcept {
    return true;
  }

  [[nodiscard, gnu::always_inline]] PageType& page(BlockRef ref) const noexcept {
    return *static_cast<PageType*>(table_.at(ref));
  }

  // kNoBlock if there is no memory.
  BlockRef take_page() noexcept {
    const BlockRef ref = table_.pop(idle_pages_);
    return ref != kNoBlock ? ref : add_page();
  }
  void put_page(BlockRef ref) noexcept { table_.push(idle_pages_, ref); }

  // False if there is no memory.
  bool add_deadlines(PageType& to) noexcept {
    if (!to.add_deadlines()) return false;
    page_bytes_.fetch_add(sizeof(typename PageType::Deadlines), kRelaxed);
    return true;
  }

  // The index for this many records. False if there is no memory.
  [[nodiscard]] bool reserve(std::uint64_t count) noexcept {
    reserved_pages_ = count == 0 ? 0 : count / PageType::kEntries + 2;
    if (reserved_pages_ >> kBlockRefBits != 0) return false;
    for (std::uint64_t pages = 0; pages < reserved_pages_; ++pages) {
      const BlockRef ref = add_page();
      if (ref == kNoBlock) return false;
      put_page(ref);
    }
    return true;
  }

  // `await_calls()` waits until no call can still be reading an idle page. It needs shrink_mutex().
  template <class AwaitCalls>
  void shrink(Load /*backlog*/, AwaitCalls await_calls) noexcept {
    this->free_beyond(0);
    for (std::uint64_t pages = pages_.load(kRelaxed); pages > reserved_pages_; --pages) {
      const BlockRef ref = table_.pop(idle_pages_);
      if (ref == kNoBlock) break;
      table_.push(doomed_pages_, ref);
    }
    if (await_calls()) free_pages(doomed_pages_);
    while (const BlockRef ref = table_.pop(doomed_pages_)) put_page(ref);
  }
  typename Sync::Mutex& shrink_mutex() noexcept { return shrink_mutex_; }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return SlabStore<Sync>::allocated_bytes() + page_bytes_.load(kRelaxed);
  }

 private:
  using SlabStore<Sync>::table_;
  using Stack = typename BlockTable<Sync>::Stack;

  [[gnu::noinline]] BlockRef add_page() noexcept {
    PageType* const added = create<PageType, Sync>();
    const BlockRef ref = added != nullptr ? table_.add(added) : kNoBlock;
    if (ref == kNoBlock) return destroy<Sync>(added), kNoBlock;
    pages_.fetch_add(1, kRelaxed);
    page_bytes_.fetch_add(sizeof(PageType), kRelaxed);
    return ref;
  }

  void free_pages(Stack& stack) noexcept {
    while (const BlockRef ref = table_.pop(stack)) {
      const std::size_t more = page(ref).has_deadlines() ? sizeof(typename PageType::Deadlines) : 0;
      pages_.fetch_sub(1, kRelaxed);
      page_bytes_.fetch_sub(sizeof(PageType) + more, kRelaxed);
      destroy<Sync>(&page(ref));
      table_.remove(ref);
    }
  }

  alignas(kLineBytes) Stack idle_pages_{0};
  Stack doomed_pages_{0};
  // Relaxed: these only size things.
  Atomic<Sync, std::uint64_t> pages_{0};
  Atomic<Sync, std::uint64_t> page_bytes_{0};
  std::uint64_t reserved_pages_ = 0;
  typename Sync::Mutex shrink_mutex_;
};

}  // namespace weir::internal
