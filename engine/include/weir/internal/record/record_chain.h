// One lane's records, for one writer at a time and any number of consumers. Lock-free.
//
// A push moves the tail, which pays for the record, then writes the bytes, and then publishes an
// entry with a plain store. So no locked instruction waits for a line that a consumer has read.
// A pop or an eviction is one CAS of the head. What it read before may be stale; then the CAS
// fails.
//
// The head's node is a page. The tail's counts the tail's moves, since a push can be withdrawn.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "weir/internal/calls/request.h"
#include "weir/internal/record/pinned_record.h"
#include "weir/internal/record/record_store.h"

namespace weir::internal {

template <class Sync>
class RecordChain {
 public:
  using Store = RecordStore<Sync>;
  using CursorType = SlabCursor<Sync>;
  using Message = PinnedRecord<Sync>;

  // A pop answers kUnsure while a record is being written.
  static constexpr bool kLinksLate = true;
  // From here on a new thread takes over a departed one's lane, so memory does not follow them.
  static constexpr std::uint32_t kManyLanes = 64;

  struct Stop {
    Place place;
    Level level;
  };
  struct Rest {
    bool has_more = false;
  };

  explicit RecordChain(std::uint32_t /*number*/ = 0) noexcept {}

  // [end-read] seq_cst, both; with [tail-swap] and [head-swap], all threads agree on one order of
  // the two ends' changes.
  [[nodiscard, gnu::always_inline]] Place tail() const noexcept { return {tail_.load(kSeqCst)}; }
  [[nodiscard, gnu::always_inline]] Place head() const noexcept { return {head_.load(kSeqCst)}; }

  // [tail-swap] seq_cst; pairs with [end-read].
  [[gnu::always_inline]] bool swap_tail(Place from, Place to) noexcept {
    return tail_.compare_exchange_strong(from.word, to.word, kSeqCst, kRelaxed);
  }

  // The level is right if the tail is found unchanged later.
  [[nodiscard]] Stop read(const Store& /*store*/, Place tail) const noexcept {
    // [total-read] acquire; pairs with [total-set].
    return {tail, {tail.position(), totals_[tail.node() % 2].load(kAcquire)}};
  }

  // The writer's calls. A push is begin(), prepare() and publish(); or it is withdrawn, by moving
  // the tail to withdrawn() and then calling end().

  // Moves the tail on from `at`, with the flags of `flagged`. False if it was not there.
  [[gnu::always_inline]] bool begin(Stop& at, Place flagged, std::uint64_t bytes) noexcept {
    if (WEIR_UNLIKELY(tail() != at.place)) return false;
    const Place to = flagged.then(next_move(flagged));
    const Level level{to.position(), at.level.low_bytes + bytes};
    totals_[to.node() % 2].store(level.low_bytes, kRelease);  // [total-set]; see [total-read].
    if (WEIR_UNLIKELY(!swap_tail(at.place, to))) return false;
    at = {to, level};
    return true;
  }

  // Makes room in the index. False if there is no memory.
  [[gnu::always_inline]] bool prepare(Store& store, Level after, std::uint64_t bytes,
                                      TimePoint deadline) noexcept {
    if (WEIR_UNLIKELY(index_ == PageType::kEntries || total_ >= Entry::kLastTotal) &&
        !turn_page(store, {after.position() - kOneStep, after.low_bytes - bytes})) {
      return false;
    }
    if (WEIR_LIKELY(deadline == kNever && !has_deadlines_)) return true;
    has_deadlines_ = has_deadlines_ || store.add_deadlines(*page_);
    if (has_deadlines_) page_->set_deadline(index_, deadline);
    return has_deadlines_;
  }

  [[gnu::always_inline]] void publish(Place tail, Room<Sync> room, std::uint64_t bytes) noexcept {
    total_ += bytes;
    page_->publish(index_++, Entry::of(room.ref, room.offset, total_));
    end(tail);
  }

  static Place withdrawn(Place tail) noexcept { return {tail.on(next_move(tail)).word - kOneStep}; }
  // [push-ended] release; pairs with [end-known].
  [[gnu::always_inline]] void end(Place tail) noexcept { ended_.store(tail.word, kRelease); }

  // For a push from a spare record, which may be inside another push or beside another like it.
  bool try_borrow() noexcept {
    if (borrowed_.exchange(true, kAcquire)) return false;  // [borrowed]; pairs with [handed-back].
    if (ended().node() == tail().node()) return true;
    return hand_back(), false;
  }
  // Relaxed: it is asked only by the thread that would have borrowed it.
  [[nodiscard]] bool is_borrowed() const noexcept { return borrowed_.load(kRelaxed); }
  void hand_back() noexcept { borrowed_.store(false, kRelease); }  // [handed-back]

  // The rest is as in Chain.

  template <bool kFirstTry = false, class Mark>
  [[gnu::always_inline]] Found pop(Store& store, Request request, const Timing<Sync>& timing,
                                   CursorType* /*own*/, Mark /*mark*/, std::optional<Message>& out,
                                   Receipt& receipt, Rest& rest) noexcept {
    const Place from = head();
    const Entry entry = peek(store, from, receipt, rest);
    if (kFirstTry && (entry.word == 0 || receipt.deadline != kNever)) return Found::kLostRace;
    if (entry.word == 0) return explain_absence(store, from, request.proof);
    const bool overdue = !kFirstTry && timing.is_overdue(receipt.deadline);
    if (WEIR_UNLIKELY(!overdue && (request.only_overdue || receipt.bytes > request.max_bytes))) {
      return head() == from ? Found::kKept : Found::kLostRace;
    }
    if (WEIR_UNLIKELY(!swap_head(from, {from.word + kOneStep}))) return Found::kLostRace;
    out.emplace(store, slab_of(store, entry), entry.offset(), receipt.bytes);
    return overdue ? Found::kOverdue : Found::kMessage;
  }

  [[nodiscard, gnu::always_inline]] Stop read_head(const Store& store) const noexcept {
    for (;;) {
      const Place first = head();
      const std::uint64_t gone = first.node() == kNoBlock
                                     ? Sync::kFirstByteTotal
                                     : store.page(first.node()).bytes_before(first.position());
      if (WEIR_LIKELY(head() == first)) return {first, {first.position(), gone}};
    }
  }

  // Leaves out a record that is being written.
  Stop measure(const Store& store, Load& load) const noexcept {
    for (;;) {
      const Stop last = read(store, ended());
      if (ended() != last.place) continue;
      const Level first = read_head(store).level;
      load = is_before(first.position(), last.place.position())
                 ? Load{(last.place.position() - first.position()) >> kPositionShift,
                        last.level.low_bytes - first.low_bytes}
                 : Load{};
      return last;
    }
  }

  [[nodiscard]] std::optional<Receipt> front(Store& store) noexcept {
    for (;;) {
      const Place from = head();
      Receipt receipt;
      if (Rest rest; peek(store, from, receipt, rest).word != 0) {
        if (head() == from) return receipt;
      } else if (explain_absence(store, from, Proof::kNone) == Found::kNothing) {
        return std::nullopt;
      }
    }
  }

  // An empty lane keeps its last page.
  void rest_on_sentinel(Store& /*store*/) noexcept {}

  Load destroy_messages(Store& store) noexcept {
    const Timing<Sync> timing{Options{}};
    Load load;
    for (Found found = Found::kLostRace; found != Found::kNothing;) {
      std::optional<Message> message;
      Receipt receipt;
      Rest rest;
      found = pop(store, {.proof = Proof::kNone}, timing, nullptr, 0, message, receipt, rest);
      if (message) load += {1, receipt.bytes};
    }
    if (head().node() != kNoBlock) store.put_page(head().node());
    return load;
  }

 private:
  using PageType = Page<Sync>;
  static constexpr Position kStart = Sync::kFirstPosition << kPositionShift;

  static NodeRef next_move(Place tail) noexcept { return Place{tail.word + 1}.node(); }
  static Slab<Sync>* slab_of(const Store& store, Entry entry) noexcept {
    return WEIR_LIKELY(entry.slab() != kNoBlock) ? store.slab(entry.slab()) : nullptr;
  }

  // The tail as the last push left it. [end-known] acquire; pairs with [push-ended].
  [[nodiscard]] Place ended() const noexcept { return {ended_.load(kAcquire)}; }

  // [head-swap] seq_cst; pairs with [end-read].
  [[gnu::always_inline]] bool swap_head(Place from, Place to) noexcept {
    return head_.compare_exchange_strong(from.word, to.word, kSeqCst, kRelaxed);
  }

  [[gnu::always_inline]] static Entry peek(const Store& store, Place from, Receipt& receipt,
                                           Rest& rest) noexcept {
    if (WEIR_UNLIKELY(from.node() == kNoBlock)) return {};
    const PageType& page = store.page(from.node());
    const std::uint64_t index = page.index_of(from.position());
    const Entry entry = page.entry(index);
    if (entry.word == 0) return entry;
    receipt.bytes = entry.total() - page.entry(index - 1).total();
    receipt.deadline = page.deadline(index);
    rest.has_more = page.entry(index + 1).word != 0 || page.next() != kNoBlock;
    return entry;
  }

  // There was no entry at `from`. If that is because its page has ended, the head moves to the
  // next.
  Found explain_absence(Store& store, Place from, Proof proof) noexcept {
    // [first-page] acquire; pairs with the release in turn_page().
    const BlockRef next =
        from.node() != kNoBlock ? store.page(from.node()).next() : first_page_.load(kAcquire);
    if (next != kNoBlock) {
      if (store.page(next).index_of(from.position()) == 0 && swap_head(from, from.on(next)) &&
          from.node() != kNoBlock) {
        store.put_page(from.node());
      }
      return Found::kLostRace;
    }
    // A push that has moved the tail may have looked for sleepers before its entry can be seen.
    const bool unsure = proof != Proof::kNone && tail().position() != from.position();
    if (head() != from) return Found::kLostRace;
    return unsure ? Found::kUnsure : Found::kNothing;
  }

  [[gnu::noinline]] bool turn_page(Store& store, Level before) noexcept {
    const BlockRef ref = store.take_page();
    if (ref == kNoBlock) return false;
    PageType& next = store.page(ref);
    next.begin(before);
    page_ != nullptr ? page_->link(ref) : first_page_.store(ref, kRelease);  // [first-page]
    page_ = &next;
    index_ = 0;
    total_ = 0;
    has_deadlines_ = next.has_deadlines();
    return true;
  }

  // The writer's cache line.
  alignas(kIsolationBytes) Atomic<Sync, std::uint64_t> tail_{kStart};
  Atomic<Sync, std::uint64_t> ended_{kStart};
  // The bytes of all records up to the tail, by the parity of its moves.
  std::array<Atomic<Sync, std::uint64_t>, 2> totals_{Sync::kFirstByteTotal, Sync::kFirstByteTotal};
  PageType* page_ = nullptr;
  std::uint64_t total_ = 0;
  std::uint32_t index_ = PageType::kEntries;
  bool has_deadlines_ = false;
  Atomic<Sync, bool> borrowed_{false};

  alignas(kIsolationBytes) Atomic<Sync, std::uint64_t> head_{kStart};
  Atomic<Sync, BlockRef> first_page_{kNoBlock};

 public:
  // For the owner's use, on the head's cache line.
  Atomic<Sync, std::uintptr_t> head_note{0};
};

}  // namespace weir::internal
