// The way into a queue: deciding whether a message fits, and linking it.
//
// A push fills a private node and publishes it with one swap of the end link. That link also holds
// "closed" and names the rules, so a swap that succeeds proves that the decision still stands.
// An old head is safe for accepting, since the head only moves on. Refusing needs a fresh one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "weir/internal/core.h"
#include "weir/internal/outflow.h"

namespace weir::internal {

struct Answer {
  PushStatus status = PushStatus::kAccepted;
  // The strategy that was in force, for a refusal.
  Overflow overflow = Overflow::kReject;

  [[nodiscard]] bool must_wait() const noexcept {
    return overflow == Overflow::kBlock &&
           (status == PushStatus::kCountLimit || status == PushStatus::kByteLimit);
  }
};

template <class T, class Sync>
class Inflow {
 public:
  using Record = Caller<Sync>;
  static constexpr std::size_t kMaxGroup = 64;

  Inflow(Core<T, Sync>& core, Record& record) noexcept : core_(core), record_(record) {}

  // Leaves a refused message with the caller, and does not count it.
  Answer offer(T& message, std::uint64_t bytes, TimePoint deadline, bool first_in_line) noexcept {
    for (;;) {
      clear_the_tail();
      const Tail<Sync> tail = core_.chain.tail();
      const ByteTotal total = tail.total.plus(bytes);
      // Every push with a deadline comes here, and most need no survey.
      if (Load{1, bytes}.is_within(known_room(tail)) && line_is_clear()) {
        const std::optional<PushStatus> status = put(tail, total, message, bytes, deadline);
        if (status == PushStatus::kAccepted) return {};
        if (status && tail.is_current()) return {*status, record_.known.overflow};
        continue;
      }
      Survey survey{};
      if (!take_survey(tail, total, survey)) continue;
      const PushStatus line = first_in_line ? PushStatus::kAccepted : core_.line.reason();
      std::optional<PushStatus> status = judge(tail, bytes, survey, line);
      if (status == PushStatus::kAccepted) status = put(tail, total, message, bytes, deadline);
      if (status == PushStatus::kAccepted) {
        finish(tail.end, total, survey);
        return {};
      }
      if (!status || !confirm(*status, survey, tail)) continue;
      // It may show new limits, which take effect only with their trim.
      if (survey.rules.overflow == Overflow::kDropOldest) {
        Outflow(core_, record_).trim(survey.head, tail.position(), tail.total, survey.rules.limit);
      }
      remember(tail.end, survey, {});
      return {*status, survey.rules.overflow};
    }
  }

  // Links, with one swap, as many of the messages as fit without eviction. It may link none, and
  // then offer() has the answer.
  std::size_t offer_group(std::span<T> messages, std::span<const std::uint64_t> sizes,
                          TimePoint deadline) noexcept {
    if (sizes.size() < 2 || !line_is_clear()) return 0;
    const auto is_enough = [&sizes](Load room) { return Load{2, sizes.front()}.is_within(room); };
    clear_the_tail();
    Tail<Sync> tail = core_.chain.tail();
    std::optional<Survey> survey;
    Load room = known_room(tail);
    if (!is_enough(room)) room = surveyed_room(tail, survey.emplace());
    if (!is_enough(room)) return 0;
    NodeType* const nodes = vacant_node(tail.end);
    if (nodes == nullptr || !may_stamp(tail)) return 0;
    const std::uint64_t at_hand = record_.cursor.end - record_.cursor.next;
    const Load group =
        fill_group(tail, nodes, messages.data(), sizes.data(),
                   {std::min({room.count, at_hand, std::uint64_t{sizes.size()}}), room.bytes},
                   tenant_for(deadline));
    const bool charged = core_.pool.charge_if_roomy(record_.pool_account, group);
    if (charged) set_deadlines(group.count, deadline);
    if (charged && append(tail, group.count)) {
      if (survey) {
        remember(tail.end, *survey,
                 {survey->after.count - 1 + group.count, survey->after.bytes + group.bytes});
      }
      return group.count;
    }
    for (std::size_t i = 0; i < group.count; ++i) nodes[i].give_back(messages[i]);
    if (charged) {
      core_.pool.credit(record_.pool_account, group);
      core_.back_off_from_tail(record_);
    }
    return 0;
  }

  // Counts a refusal that is final.
  void refuse(T& message, std::uint64_t bytes, Answer answer) noexcept {
    record_.tally.reject(answer.status, bytes);
    if (answer.overflow == Overflow::kDropIncoming) core_.drop_refused(message);
  }

 private:
  using NodeType = Node<T, Sync>;

  // The queue with one more message in it, by a fresh head.
  struct Survey {
    std::uint64_t head_mark;
    Stop head;
    Rules rules;
    Load after;

    [[nodiscard]] bool fits() const noexcept { return after.is_within(rules.limit); }
  };

  [[nodiscard]] bool line_is_clear() const noexcept {
    return core_.line.reason() == PushStatus::kAccepted;
  }

  // Against a lease's holder, no tail would stay current for long enough.
  void clear_the_tail() noexcept {
    if (!core_.chain.tail_lease().is_in_the_way(record_.claims.tail)) return;
    core_.take_turn_at_tail(record_);
    core_.chain.tail_lease().end_for_answer(record_.claims.tail);
  }

  // False if `tail` turns out to be stale.
  bool take_survey(const Tail<Sync>& tail, ByteTotal total, Survey& survey) const noexcept {
    survey.rules = core_.rules.read(tail.end);
    survey.head_mark = core_.chain.head_lease().mark();
    survey.head = core_.chain.head();
    survey.after = survey.head.load_up_to(tail.end.position(), total);
    return distance(survey.head.place.position(), tail.position()) >= 0;
  }

  // Empty if the push must look again.
  std::optional<PushStatus> judge(const Tail<Sync>& tail, std::uint64_t bytes, const Survey& survey,
                                  PushStatus line) noexcept {
    const Rules& rules = survey.rules;
    if (tail.end.is_closed()) return PushStatus::kClosed;
    if (rules.overflow == Overflow::kGrow) return PushStatus::kAccepted;
    if (!Load{1, bytes}.is_within(rules.limit)) return PushStatus::kTooLarge;
    if (survey.fits()) return rules.overflow == Overflow::kBlock ? line : PushStatus::kAccepted;
    if (core_.has_deadlines()) {
      Outflow(core_, record_).expire();
      if (core_.chain.head_place().word != survey.head.place.word) return std::nullopt;
    }
    if (rules.overflow == Overflow::kDropOldest) return PushStatus::kAccepted;
    return survey.after.count > rules.limit.count ? PushStatus::kCountLimit
                                                  : PushStatus::kByteLimit;
  }

  // Whether a refusal stands. Only "full" rests on where the ends are.
  bool confirm(PushStatus status, const Survey& survey, const Tail<Sync>& tail) noexcept {
    if (status != PushStatus::kCountLimit && status != PushStatus::kByteLimit) {
      return tail.is_current();
    }
    const Claims& mine = record_.claims;
    auto& chain = core_.chain;
    if (chain.confirms_ends(mine, survey.head_mark, tail)) return true;

    if (chain.head_lease().may_hide_stores(mine.head)) {
      chain.head_lease().catch_up(mine.head, survey.head.place.position(), waited_);
    }
    return false;
  }

  // Empty if another thread changed the tail first.
  std::optional<PushStatus> put(const Tail<Sync>& tail, ByteTotal total, T& message,
                                std::uint64_t bytes, TimePoint deadline) noexcept {
    NodeType* const node = vacant_node(tail.end);
    if (node == nullptr) return PushStatus::kNoMemory;
    if (!may_stamp(tail)) return std::nullopt;
    if (!core_.pool.try_charge(record_.pool_account, bytes)) return PushStatus::kBackPressure;
    node->prefetch_ahead();
    node->fill(message, tenant_for(deadline));
    set_deadlines(1, deadline);
    node->stamp(tail.end.advanced(1), total);
    if (append(tail, 1)) return PushStatus::kAccepted;
    node->give_back(message);
    core_.pool.credit(record_.pool_account, {1, bytes});
    core_.back_off_from_tail(record_);
    return std::nullopt;
  }

  void finish(Link end, ByteTotal total, const Survey& survey) noexcept {
    Load after = survey.after;
    if (!survey.fits() && survey.rules.overflow == Overflow::kDropOldest) {
      after = Outflow(core_, record_).trim(survey.head, end.position(), total, survey.rules.limit);
    } else if (!survey.fits()) {
      record_.tally.accept_over_limit();
    }
    remember(end, survey, after);
  }

  // For the express pushes that follow. `end` must have been the end link throughout the survey.
  // `reached` is the load that the push has left, or none for a refusal.
  void remember(Link end, const Survey& survey, Load reached) noexcept {
    const bool open = !end.is_closed() && survey.rules.limit.count > 0;
    Known<Sync>& known = record_.known;
    known.base_end.store(open ? end.word - survey.after.count : 0, kRelaxed);
    known.base_low = survey.head.total.low;
    known.base_high = survey.head.total.high;
    known.overflow = survey.rules.overflow;
    known.limit = survey.rules.limit;
    core_.note_peak(record_, reached);
  }

  // The node at the cursor, or null if there is no memory. Skips the nodes whose consumers have
  // yet to let go, so that those hold up no one.
  NodeType* vacant_node(Link end) noexcept {
    Cursor& cursor = record_.cursor;
    Sync::note_write(&cursor);
    cursor.leased_end = 0;
    auto& store = core_.chain.store();
    for (bool just_taken = false;; just_taken = true) {
      for (; cursor.next != cursor.end; ++cursor.next) {
        if (store.node(cursor.next).is_vacant()) return &store.node(cursor.next);
      }
      // A block that is all held must not look free again until the queue has moved on.
      core_.return_block(cursor, just_taken ? 1 : 0);
      if (!store.take_block(cursor, core_.passed_test(record_, end))) return nullptr;
    }
  }

  // A block that was taken after `tail` was read may have held that tail's successors. Stamping a
  // node with a position that it has had before would make a stale place look current:
  //   A reads the tail at p-1 and stalls; X is linked at p, and passed; A takes X and stamps it p;
  //   B, which read the hint (X, p) long ago, links its message to X, where it is lost.
  // ReusedNodesFoolNoStalledCall replays this.
  static bool may_stamp(const Tail<Sync>& tail) noexcept { return tail.is_current(); }

  static Tenant tenant_for(TimePoint deadline) noexcept {
    return deadline == kNever ? Tenant::kMessage : Tenant::kMessageWithDeadline;
  }

  // For the `count` nodes at the cursor.
  void set_deadlines(std::uint64_t count, TimePoint deadline) noexcept {
    if (deadline == kNever) return;
    core_.share_head_for_good();
    // [first-deadline] seq_cst; pairs with [deadline-seen].
    if (!core_.has_deadlines()) core_.detours.fetch_or(kDeadlines, kSeqCst);
    // Relaxed: [link-swap] publishes them.
    for (std::size_t i = 0; i < count; ++i) {
      core_.chain.store()
          .deadline(record_.cursor.next + i)
          .store(deadline.time_since_epoch().count(), kRelaxed);
    }
  }

  // Publishes the `count` nodes at the cursor.
  bool append(const Tail<Sync>& tail, std::uint64_t count) noexcept {
    const NodeRef first = record_.cursor.next;
    const Place last = Place::of(first + count - 1, tail.position() + count);
    if (!core_.chain.append(record_.claims, tail, first, last)) return false;
    record_.cursor.next = first + count;
    core_.arrivals.announce();
    return true;
  }

  // By the remembered head, which leaves the real one's cache line with the consumers.
  Load known_room(const Tail<Sync>& tail) const noexcept {
    const Known<Sync>& known = record_.known;
    const Load after{tail.end.word - known.base_end.load(kRelaxed),
                     tail.total.low - known.base_low};
    return tail.total.high == known.base_high ? room_behind(tail, after, known.safe) : Load{};
  }

  Load surveyed_room(Tail<Sync>& tail, Survey& survey) noexcept {
    while (!take_survey(tail, tail.total, survey)) {
      clear_the_tail();
      tail = core_.chain.tail();
    }
    return tail.end.is_closed() ? Load{} : room_behind(tail, survey.after, survey.rules.limit);
  }

  // `after` is the queue with one more message of no bytes. Within the room, no position or total
  // carries.
  static Load room_behind(const Tail<Sync>& tail, Load after, Load most) noexcept {
    if (!after.is_within(most)) return {};
    return {std::min(most.count - (after.count - 1), ~tail.end.position() & kPositionMask),
            std::min(most.bytes - after.bytes, ~tail.total.low)};
  }

  // Moves messages into linked nodes, for as long as they fit and the nodes are vacant. The first
  // does and is.
  Load fill_group(const Tail<Sync>& tail, NodeType* nodes, T* messages, const std::uint64_t* sizes,
                  Load room, Tenant tenant) const noexcept {
    const std::uint64_t most_total = tail.total.low + room.bytes;
    ByteTotal total = tail.total;
    Place place = Place::of(record_.cursor.next, tail.end.position());
    for (std::size_t count = 1;; ++count) {
      NodeType& node = nodes[count - 1];
      node.prefetch_ahead(kMaxGroup);
      node.fill(messages[count - 1], tenant);
      total.low += sizes[count - 1];
      if (WEIR_UNLIKELY(count == room.count || sizes[count] > most_total - total.low ||
                        !nodes[count].is_vacant())) {
        node.stamp(tail.end.advanced(count), total);
        return {count, total.low - tail.total.low};
      }
      place.word += Place::of(1, 1).word;
      node.stamp(Link::to(place), total);
    }
  }

  Core<T, Sync>& core_;
  Record& record_;
  bool waited_ = false;  // For the holder of the head.
};

}  // namespace weir::internal
