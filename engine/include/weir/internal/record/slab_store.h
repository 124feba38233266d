// The memory that records' bytes lie in. Lock-free, apart from allocation.
//
// Small records lie end to end in a slab that their producer has open, and a large one has a slab
// of its own. A slab is free once every record in it has been let go. Only the owner of a record
// ever touches its slab, so a free one can go back to the allocator at any time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "weir/internal/record/block_table.h"

namespace weir::internal {

// The bytes follow it.
template <class Sync>
struct Slab {
  [[nodiscard]] std::byte* data() noexcept { return reinterpret_cast<std::byte*>(this + 1); }

  // Its records are added all at once, when it is sealed. Until then this counts down from 0.
  Atomic<Sync, std::uint64_t> pins{0};
  BlockRef ref = kNoBlock;
  std::uint32_t grade = 0;
};

// The slab that one producer has open.
template <class Sync>
struct SlabCursor {
  Slab<Sync>* slab = nullptr;
  BlockRef ref = kNoBlock;
  std::uint32_t capacity = 0;
  std::uint32_t used = 0;
  std::uint32_t records = 0;
  std::uint32_t fetched = 0;  // How far it has been prefetched.
  std::uint32_t wanted = 0;   // The next slab's size, which grows while the producer is busy.
};

// Where one record's bytes are. An empty record has no slab.
template <class Sync>
struct Room {
  Slab<Sync>* slab = nullptr;
  BlockRef ref = kNoBlock;
  std::uint32_t offset = 0;
};

template <class Sync>
class SlabStore {
 public:
  using SlabType = Slab<Sync>;
  using CursorType = SlabCursor<Sync>;

  // The sizes of shared slabs. Tests make them tiny.
  static constexpr std::uint32_t kLeastShared = Sync::kMaxBlockNodes < 8 ? 16 : 2 << 10;
  static constexpr std::uint32_t kMostShared = Sync::kMaxBlockNodes < 8 ? 16 : 32 << 10;
  static constexpr int kLargestRecordShift = Sync::kMaxBlockNodes < 8 ? 5 : 39;

  SlabStore() = default;
  SlabStore(const SlabStore&) = delete;
  SlabStore& operator=(const SlabStore&) = delete;
  ~SlabStore() {
    // A pop may still be on its way out when its effect has been seen.
    // [idle-seen] acquire; pairs with [gone-idle].
    for (int naps = Sync::kPatienceNaps; in_use_.load(kAcquire) != 0 && naps > 0; --naps)
      Sync::nap();
    free_beyond(0);
  }

  [[nodiscard, gnu::always_inline]] SlabType* slab(BlockRef ref) const noexcept {
    return static_cast<SlabType*>(table_.at(ref));
  }

  // Whether a record is not empty, and fits in the open slab.
  [[gnu::always_inline]] static bool fits(const CursorType& cursor, std::uint64_t bytes) noexcept {
    return bytes - 1 < cursor.capacity - cursor.used;
  }
  [[gnu::always_inline]] static Room<Sync> cut(CursorType& cursor, std::uint64_t bytes) noexcept {
    ++cursor.records;
    const auto end = static_cast<std::uint32_t>(cursor.used + bytes);
    return {cursor.slab, cursor.ref, std::exchange(cursor.used, end)};
  }
  static void uncut(CursorType& cursor, std::uint64_t bytes) noexcept {
    --cursor.records;
    cursor.used -= static_cast<std::uint32_t>(bytes);
  }

  // Asks for the lines that the next records will be written to.
  [[gnu::always_inline]] static void fetch_ahead(CursorType& cursor) noexcept {
    constexpr std::uint32_t kAhead = 1024;
    constexpr std::uint32_t kLine = kLineBytes;
    const std::uint32_t end = std::min(cursor.used + kAhead, cursor.capacity);
    std::uint32_t at = std::max(cursor.fetched, cursor.used + kLine);
    for (; at < end; at += kLine) prefetch_for_write(cursor.slab->data() + at);
    cursor.fetched = at;
  }

  // For a record that does not fit. The room has no slab if there is no memory.
  [[gnu::noinline]] Room<Sync> find_room(CursorType& cursor, std::uint64_t bytes,
                                         std::uint64_t limit, std::uint32_t lanes) noexcept {
    constexpr std::uint64_t kLeastForAllLanes = 4 * kMostShared;
    const std::uint64_t share = std::max(limit / 32, kLeastForAllLanes) / std::max(lanes, 1U);
    cursor.wanted = static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(std::bit_floor(std::min(share, 2 * std::uint64_t{cursor.wanted})),
                                  kLeastShared, kMostShared));
    // So no more than an eighth of a slab is left over.
    if (bytes > cursor.wanted / 8) return room_apart(bytes, limit);
    prefetch_for_write(&free_[grade_of(cursor.wanted)]);
    prefetch_for_write(&in_use_);
    const std::uint32_t wanted = cursor.wanted;
    abandon(cursor);
    SlabType* const next = take(wanted, limit);
    if (next == nullptr) return {};
    cursor = {.slab = next, .ref = next->ref, .capacity = wanted, .wanted = wanted};
    return cut(cursor, bytes);
  }

  Room<Sync> room_apart(std::uint64_t bytes, std::uint64_t limit) noexcept {
    SlabType* const own = bytes >> kLargestRecordShift == 0 ? take(bytes, limit) : nullptr;
    if (own == nullptr) return {};
    own->pins.store(1, kRelaxed);  // The record's entry publishes it.
    return {own, own->ref, 0};
  }

  // Seals the open slab. No one else may be using the cursor.
  void abandon(CursorType& cursor) noexcept {
    const CursorType held = std::exchange(cursor, {});
    if (held.slab != nullptr) add_pins(*held.slab, held.records);
  }
  [[gnu::always_inline]] void unpin(SlabType& held) noexcept { add_pins(held, ~std::uint64_t{0}); }

  // Frees idle slabs, so that sizes which are no longer wanted make way for those that are.
  void make_way(std::uint64_t coming, std::uint64_t limit) noexcept {
    constexpr std::uint64_t kSlack = 8 * kMostShared;
    const std::uint64_t peak = raise_to(peak_, in_use_.load(kRelaxed) + coming);
    const std::uint64_t base = std::min(limit, 32 * peak);
    const std::uint64_t allowed = base + base / 8 + kSlack;
    free_beyond(allowed - std::min(allowed, coming));
  }

  [[nodiscard]] std::size_t allocated_bytes() const noexcept {
    return allocated_.load(kRelaxed) + table_.allocated_bytes();
  }

 protected:
  // Relaxed, like the other sums here: they only size things.
  void free_beyond(std::uint64_t allowed) noexcept {
    for (unsigned grade = kGrades; grade > 0 && allocated_.load(kRelaxed) > allowed;) {
      const BlockRef ref = table_.pop(free_[grade - 1]);
      if (ref == kNoBlock) {
        --grade;
        continue;
      }
      allocated_.fetch_sub(footprint(grade - 1), kRelaxed);
      destroy<Sync>(slab(ref));
      table_.remove(ref);
    }
  }

  BlockTable<Sync> table_;

 private:
  // Sizes go up in sixteen grades to each doubling.
  static constexpr unsigned kSteps = 16;
  static constexpr unsigned kGrades = kSteps * (kLargestRecordShift - 4);

  static unsigned grade_of(std::uint64_t bytes) noexcept {
    const std::uint64_t below = std::max<std::uint64_t>(bytes, kSteps + 1) - 1;
    const auto shift = static_cast<unsigned>(std::bit_width(below / kSteps) - 1);
    return shift * kSteps + static_cast<unsigned>(below >> shift) - kSteps;
  }
  static std::uint64_t footprint(unsigned grade) noexcept {
    return sizeof(SlabType) + (std::uint64_t{kSteps + 1 + grade % kSteps} << grade / kSteps);
  }

  SlabType* take(std::uint64_t bytes, std::uint64_t limit) noexcept {
    const unsigned grade = grade_of(bytes);
    const BlockRef ref = table_.pop(free_[grade]);
    SlabType* const taken = ref != kNoBlock ? slab(ref) : allocate(grade, limit);
    if (taken != nullptr) in_use_.fetch_add(footprint(grade), kRelaxed);
    return taken;
  }

  [[gnu::noinline]] SlabType* allocate(unsigned grade, std::uint64_t limit) noexcept {
    make_way(footprint(grade), limit);
    void* const memory = Sync::allocate(footprint(grade), alignof(SlabType));
    if (memory == nullptr) return nullptr;
    auto* const added = ::new (memory) SlabType;
    added->grade = grade;
    added->ref = table_.add(added);
    if (added->ref == kNoBlock) return destroy<Sync>(added), nullptr;
    allocated_.fetch_add(footprint(grade), kRelaxed);
    return added;
  }

  // [pins] seq_cst; pairs with itself, so whoever frees a slab comes after all that used it.
  [[gnu::always_inline]] void add_pins(SlabType& held, std::uint64_t count) noexcept {
    if (WEIR_UNLIKELY(held.pins.fetch_add(count, kSeqCst) + count == 0)) put(held);
  }

  [[gnu::noinline]] void put(SlabType& idle) noexcept {
    const unsigned grade = idle.grade;
    table_.push(free_[grade], idle.ref);
    in_use_.fetch_sub(footprint(grade), kRelease);  // [gone-idle]; pairs with [idle-seen].
  }

  alignas(kLineBytes) Atomic<Sync, std::uint64_t> in_use_{0};
  Atomic<Sync, std::uint64_t> peak_{0};
  Atomic<Sync, std::uint64_t> allocated_{0};
  std::array<typename BlockTable<Sync>::Stack, kGrades> free_{};
};

}  // namespace weir::internal
