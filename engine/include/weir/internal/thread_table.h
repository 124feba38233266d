// One Entry for each thread that asks, found without writing to shared memory.
// Entries live as long as the table. A thread that inherits an id inherits its entry.
#pragma once

#include <array>
#include <cstddef>
#include <new>

#include "weir/internal/sync.h"

namespace weir::internal {

template <class Entry, class Sync>
class ThreadTable {
 public:
  ThreadTable() = default;
  ThreadTable(const ThreadTable&) = delete;
  ThreadTable& operator=(const ThreadTable&) = delete;

  ~ThreadTable() {
    for (auto& bucket : buckets_) {
      for (Row* row = bucket.first.load(kRelaxed); row != nullptr;) {  // No call is in progress.
        Row* const next = row->next;
        row->~Row();
        Sync::deallocate(row, alignof(Row));
        row = next;
      }
    }
  }

  // The calling thread's entry, or null if it has none yet.
  [[gnu::always_inline]] Entry* find() const noexcept {
    const ThreadId id = Sync::thread_id();
    for (Row* row = buckets_[id % kBuckets].rows(); row != nullptr; row = row->next) {
      if (row->owner == id) [[likely]] {
        return &row->entry;
      }
    }
    return nullptr;
  }

  // Null if there is no id or no memory for the thread.
  [[gnu::noinline]] Entry* find_or_add() noexcept {
    const ThreadId id = Sync::assign_thread_id();
    if (id == kNoThreadId) return nullptr;
    if (Entry* const inherited = find()) return inherited;
    void* const memory = Sync::allocate(sizeof(Row), alignof(Row));
    if (memory == nullptr) return nullptr;
    Row* const row = new (memory) Row{.owner = id};
    auto& first = buckets_[id % kBuckets].first;
    // [row-added] release; pairs with [row-seen]. It continues the earlier rows' release sequence.
    while (!first.compare_exchange_strong(row->next, row, kRelease, kRelaxed)) {
    }
    return &row->entry;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (auto& bucket : buckets_) {
      for (Row* row = bucket.rows(); row != nullptr; row = row->next) {
        visit(row->entry);
      }
    }
  }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    std::size_t bytes = 0;
    for_each([&bytes](const Entry&) { bytes += sizeof(Row); });
    return bytes;
  }

 private:
  static constexpr std::size_t kBuckets = 32;

  // Other threads read the last two members, so an Entry keeps its busiest ones first.
  struct alignas(kIsolationBytes) Row {
    Entry entry{};
    ThreadId owner = kNoThreadId;
    Row* next = nullptr;
  };

  struct Bucket {
    // [row-seen] acquire; pairs with [row-added].
    [[nodiscard, gnu::always_inline]] Row* rows() const noexcept { return first.load(kAcquire); }
    Atomic<Sync, Row*> first{nullptr};
  };

  std::array<Bucket, kBuckets> buckets_{};
};

}  // namespace weir::internal
