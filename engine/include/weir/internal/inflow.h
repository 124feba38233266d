// The way into a queue: deciding whether a message fits, and linking it.
//
// A push fills a private node and publishes it with one swap of the end link. That link also holds
// "closed" and names the rules, so a swap that succeeds proves that the decision still stands.
// An old head is safe for accepting, since the head only moves on. Refusing needs a fresh one.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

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

  [[gnu::always_inline]] Inflow(Core<T, Sync>& core, Record& record) noexcept
      : core_(core), record_(record) {}

  // Leaves a refused message with the caller, and does not count it.
  [[gnu::always_inline]] Answer offer(T& message, std::uint64_t bytes, TimePoint deadline,
                                      bool first_in_line) noexcept {
    NodeType* node = nullptr;
    for (;;) {
      const Tail<Sync> tail = find_tail();
      const ByteTotal total = tail.total.plus(bytes);
      const PushStatus line = first_in_line ? PushStatus::kAccepted : core_.line.reason();
      const bool safe = is_safe(tail.end, total) && line == PushStatus::kAccepted;
      Survey survey{};
      if (!safe) {
        if (!take_survey(tail, total, survey)) continue;
        if (!survey.fits() || tail.end.is_closed() || line != PushStatus::kAccepted) {
          const std::optional<PushStatus> status = judge(tail, bytes, survey, line);
          if (!status) continue;
          if (*status != PushStatus::kAccepted) {
            if (node != nullptr) unload(*node, message, bytes);
            return {*status, survey.rules.overflow};
          }
        }
      }
      if (node == nullptr) {
        if (!core_.pool.try_charge(record_.pool_account, bytes)) [[unlikely]] {
          return refusal(core_, PushStatus::kBackPressure);
        }
        node = vacant_node();
        if (node == nullptr) [[unlikely]] {
          core_.pool.credit(record_.pool_account, {1, bytes});
          return refusal(core_, PushStatus::kNoMemory);
        }
        load(*node, record_.cursor.next, message, deadline);
      }
      node->stamp(tail.end.advanced(1), total);
      if (!append(tail, 1)) [[unlikely]] {
        back_off<Sync>();
        continue;
      }
      if (!safe) finish(tail.end, total, survey);
      return {};
    }
  }

  // Links, with one swap, as many of the messages as fit without eviction. It may link none, and
  // then offer() has the answer.
  std::size_t offer_group(std::span<T> messages, std::span<const std::uint64_t> sizes,
                          TimePoint deadline) noexcept {
    if (core_.line.reason() != PushStatus::kAccepted) return 0;
    Tail<Sync> tail{};
    Survey survey{};
    Load group = fitting_prefix(sizes, tail, survey);
    NodeType* const nodes = group.count > 1 ? vacant_node() : nullptr;
    if (nodes == nullptr) return 0;
    const std::size_t at_hand =
        std::min<std::size_t>(group.count, record_.cursor.end - record_.cursor.next);
    group = {};
    for (; group.count < at_hand && nodes[group.count].is_vacant(); ++group.count) {
      group.bytes += sizes[group.count];
    }
    if (!core_.pool.charge_if_roomy(record_.pool_account, group)) return 0;
    const auto count = static_cast<std::uint32_t>(group.count);
    for (std::uint32_t i = 0; i < count; ++i) {
      load(nodes[i], record_.cursor.next + i, messages[i], deadline);
    }
    while (!link_group(tail, nodes, sizes.first(count))) {
      back_off<Sync>();
      if (fitting_prefix(sizes.first(count), tail, survey).count == count) continue;
      for (std::uint32_t i = 0; i < count; ++i) unload(nodes[i], messages[i], sizes[i]);
      return 0;
    }
    record_.tally.raise_peak({survey.after.count - 1 + count, survey.after.bytes + group.bytes});
    return count;
  }

  // Counts a refusal that is final.
  [[gnu::always_inline]] void refuse(T& message, std::uint64_t bytes, Answer answer) noexcept {
    record_.tally.reject(answer.status, bytes);
    if (answer.overflow != Overflow::kDropIncoming) return;
    T refused(std::move(message));
    if (core_.sink) core_.sink(std::move(refused), DropReason::kRefused);
  }

 private:
  using NodeType = Node<T, Sync>;

  // The queue with one more message in it, by a fresh head.
  struct Survey {
    Stop head;
    Rules rules;
    Load after;

    [[nodiscard]] bool fits() const noexcept { return after.is_within(rules.limit); }
  };

  [[gnu::always_inline]] Tail<Sync> find_tail() const noexcept {
    Tail<Sync> tail{};
    if (core_.chain.read_tail_at_hint(tail)) [[likely]] {
      return tail;
    }
    back_off<Sync>();
    return core_.chain.tail();
  }

  [[gnu::always_inline]] bool is_safe(Link end, ByteTotal total) const noexcept {
    return end.word - record_.base_end <= record_.safe_count.load(kRelaxed) &&
           total.since(record_.base_total) <= record_.safe_bytes;
  }

  // False if `tail` turns out to be stale.
  [[gnu::always_inline]] bool take_survey(const Tail<Sync>& tail, ByteTotal total,
                                          Survey& survey) const noexcept {
    survey.rules = core_.rules.read(tail.end);
    survey.head = core_.chain.head();
    survey.after = survey.head.load_up_to(tail.end.position(), total);
    return distance(survey.head.place.position(), tail.position()) >= 0;
  }

  // For a message that may have to be refused. Empty if the push must look again.
  [[gnu::always_inline]] std::optional<PushStatus> judge(const Tail<Sync>& tail,
                                                         std::uint64_t bytes, const Survey& survey,
                                                         PushStatus line) noexcept {
    const Rules& rules = survey.rules;
    PushStatus status = PushStatus::kAccepted;
    if (tail.end.is_closed()) [[unlikely]] {
      status = PushStatus::kClosed;
    } else if (rules.overflow == Overflow::kGrow) {
      return status;
    } else if (!Load{1, bytes}.is_within(rules.limit)) [[unlikely]] {
      status = PushStatus::kTooLarge;
    } else if (survey.fits()) {
      if (rules.overflow != Overflow::kBlock) return status;
      status = line;
    } else if (core_.has_deadlines.load(kRelaxed) &&
               expiry_made_room(core_, record_, survey.head.place)) {
      return std::nullopt;
    } else if (rules.overflow == Overflow::kDropOldest) {
      return status;
    } else {
      status =
          survey.after.count > rules.limit.count ? PushStatus::kCountLimit : PushStatus::kByteLimit;
    }
    // A refusal takes effect at the read of the head, if the tail was the same before and after.
    if (!tail.is_current()) return std::nullopt;
    if (rules.overflow == Overflow::kDropOldest) [[unlikely]] {
      finish_trim(core_, record_, tail, rules.limit);
    }
    return status;
  }

  // Also true if another thread has moved the head, perhaps past an overdue message.
  [[gnu::noinline]] static bool expiry_made_room(Core<T, Sync>& core, Record& record,
                                                 Place head) noexcept {
    Outflow(core, record).expire();
    return core.chain.head_place().word != head.word;
  }

  // An answer that shows new limits must wait for their trim, with which they take effect.
  [[gnu::noinline]] static void finish_trim(Core<T, Sync>& core, Record& record, Tail<Sync> tail,
                                            Load limit) noexcept {
    Outflow(core, record).trim(core.chain.head(), tail.position(), tail.total, limit);
  }

  [[gnu::noinline]] static Answer refusal(Core<T, Sync>& core, PushStatus status) noexcept {
    for (;;) {
      const Tail<Sync> tail = core.chain.tail();
      const Overflow overflow = core.rules.read(tail.end).overflow;
      if (tail.is_current()) return {status, overflow};
    }
  }

  // Evicts if need be, and remembers the head for the pushes that follow.
  [[gnu::always_inline]] void finish(Link end, ByteTotal total, const Survey& survey) noexcept {
    Load after = survey.after;
    if (survey.fits()) {
      record_.tally.raise_peak(after);
      const Load peak = record_.tally.peak();
      record_.base_end = end.word - after.count;
      record_.base_total = survey.head.total;
      record_.safe_count.store(std::min(peak.count, survey.rules.limit.count), kRelaxed);
      record_.safe_bytes = std::min(peak.bytes, survey.rules.limit.bytes);
      return;
    }
    if (survey.rules.overflow == Overflow::kDropOldest) {
      after = Outflow(core_, record_).trim(survey.head, end.position(), total, survey.rules.limit);
    } else {
      record_.tally.accept_over_limit();
    }
    record_.tally.raise_peak(after);
  }

  // The node at the cursor, or null if there is no memory.
  [[gnu::always_inline]] NodeType* vacant_node() noexcept {
    Sync::note_write(&record_.cursor);
    if (record_.cursor.next != record_.cursor.end) [[likely]] {
      NodeType& node = core_.chain.store().node(record_.cursor.next);
      if (node.is_vacant()) [[likely]] {
        return &node;
      }
    }
    return find_vacant_node(core_, record_.cursor);
  }

  // Skips the nodes whose consumers have yet to let go, so that those hold up no one.
  [[gnu::noinline]] static NodeType* find_vacant_node(Core<T, Sync>& core,
                                                      Cursor& cursor) noexcept {
    auto& store = core.chain.store();
    for (;;) {
      for (; cursor.next != cursor.end; ++cursor.next) {
        if (store.node(cursor.next).is_vacant()) return &store.node(cursor.next);
      }
      core.return_block(cursor);
      if (!store.take_block(cursor, [&core] { return core.chain.head_place(); })) return nullptr;
    }
  }

  [[gnu::always_inline]] void load(NodeType& node, NodeRef ref, T& message,
                                   TimePoint deadline) noexcept {
    prefetch_for_write(reinterpret_cast<std::uintptr_t>(&node) + kPrefetchNodes * sizeof(NodeType));
    new (node.storage()) T(std::move(message));
    node.occupy(deadline == kNever ? Tenant::kMessage : Tenant::kMessageWithDeadline);
    if (deadline != kNever) set_deadline(core_, ref, deadline);
  }

  // Relaxed: [link-swap] publishes both stores.
  [[gnu::noinline]] static void set_deadline(Core<T, Sync>& core, NodeRef ref,
                                             TimePoint deadline) noexcept {
    core.share_head_for_good();
    if (!core.has_deadlines.load(kRelaxed)) core.has_deadlines.store(true, kRelaxed);
    core.chain.store().deadline(ref).store(deadline.time_since_epoch().count(), kRelaxed);
  }

  [[gnu::always_inline]] void unload(NodeType& node, T& message, std::uint64_t bytes) noexcept {
    if constexpr (std::is_nothrow_move_assignable_v<T>) {
      message = std::move(node.message());
    } else {
      std::destroy_at(std::addressof(message));
      std::construct_at(std::addressof(message), std::move(node.message()));
    }
    node.clear();
    core_.pool.credit(record_.pool_account, {1, bytes});
  }

  // Publishes the `count` nodes at the cursor.
  [[gnu::always_inline]] bool append(const Tail<Sync>& tail, std::uint32_t count) noexcept {
    const NodeRef first = record_.cursor.next;
    const Place last = Place::of(first + count - 1, tail.position() + count);
    if (!core_.chain.append(tail, first, last)) return false;
    record_.cursor.next = first + count;
    record_.tally.accept(count);
    core_.arrivals.announce();
    return true;
  }

  Load fitting_prefix(std::span<const std::uint64_t> sizes, Tail<Sync>& tail,
                      Survey& survey) noexcept {
    do {
      tail = find_tail();
    } while (!take_survey(tail, tail.total, survey));
    if (tail.end.is_closed() || !survey.fits()) return {};
    const Load room{survey.rules.limit.count - (survey.after.count - 1),
                    survey.rules.limit.bytes - survey.after.bytes};
    Load prefix;
    for (const std::uint64_t size : sizes) {
      if (prefix.count == room.count || size > room.bytes - prefix.bytes) break;
      prefix = {prefix.count + 1, prefix.bytes + size};
    }
    return prefix;
  }

  bool link_group(const Tail<Sync>& tail, NodeType* nodes,
                  std::span<const std::uint64_t> sizes) noexcept {
    const auto count = static_cast<std::uint32_t>(sizes.size());
    const NodeRef first = record_.cursor.next;
    ByteTotal total = tail.total;
    for (std::uint32_t i = 1; i <= count; ++i) {
      total = total.plus(sizes[i - 1]);
      const Link next = Link::to(Place::of(first + i, tail.end.position() + i));
      nodes[i - 1].stamp(i < count ? next : tail.end.advanced(count), total);
    }
    return append(tail, count);
  }

  Core<T, Sync>& core_;
  Record& record_;
};

}  // namespace weir::internal
