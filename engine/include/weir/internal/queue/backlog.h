// A Queue's messages and the rules that they are under: one chain, and how its load is read.
//
// The tail's flags say whether the queue is closed and which page of rules is in force, and a
// change of rules moves its position on by a step. So a push whose CAS succeeds has proved that its
// decision still stands. The head's flags do the same for the load that take() has lent.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "weir/internal/calls/rule_book.h"
#include "weir/internal/chain/chain.h"

namespace weir::internal {

template <class T, class Sync>
class Backlog {
 public:
  using ChainType = Chain<T, Sync>;
  using Stop = typename ChainType::Stop;

  struct Front {
    Stop head;
    Load lent;

    // All beyond this counts toward the limits.
    [[nodiscard, gnu::always_inline]] Level base() const noexcept {
      return WEIR_LIKELY(lent.count == 0) ? head.level : head.level.before(lent);
    }
    // For the chain. A batch that is past a lowered limit leaves none, not even for empty messages.
    [[nodiscard]] Load room(Load limit) const noexcept {
      return lent.is_within(limit) ? limit - lent : Load{};
    }
    // Nothing if the head has passed `newest`, since later messages may then be among the lent.
    [[nodiscard, gnu::always_inline]] Load load_up_to(Level newest) const noexcept {
      return is_before(newest.position(), head.level.position()) ? Load{} : newest.since(base());
    }
  };

  // The queue at one moment.
  struct View {
    Front front;
    Stop tail;
    Rules rules;
  };

  explicit Backlog(const Rules& rules) noexcept : rules_(rules) {}

  // Both hold if the tail is found unchanged later.
  [[nodiscard, gnu::always_inline]] Rules rules_at(Place tail) const noexcept {
    return rules_.read(tail.has(kPage));
  }
  // How far changes of rules have moved the tail's position ahead of its node's.
  [[nodiscard, gnu::always_inline]] Position lead_at(Place tail) const noexcept {
    return rules_.edition(tail.has(kPage));
  }

  [[nodiscard, gnu::always_inline]] Front front() const noexcept {
    for (;;) {
      const Stop head = chain.read_head(store);
      if (WEIR_LIKELY(!has_lent(head.place))) return {head, {}};
      const Load lent = lent_at(head.place);
      if (chain.head() == head.place) return {head, lent};
    }
  }

  [[nodiscard]] View view() const noexcept {
    for (;;) {
      const Place head = chain.head();
      const Place tail = chain.tail();
      const Load lent = has_lent(head) ? lent_at(head) : Load{};
      if (chain.head() != head) continue;
      const View view{{chain.read(store, head), lent}, chain.read(store, tail), rules_at(tail)};
      if (view.front.head.level.position() == head.position() &&
          view.tail.level.position() == tail.position() - lead_at(tail)) {
        return view;
      }
    }
  }

  // Leaves out the pushes that have yet to evict, and so to take effect.
  [[nodiscard]] Load load(View& view) const noexcept {
    for (Stop last = view.tail;;) {
      const Load load = last.level.since(view.front.base());
      if (!view.rules.evicts() || load.is_within(view.rules.limit)) return load;
      const Position position = last.level.position();
      if (!is_before(view.front.head.place.position() + kOneStep, position)) return view.front.lent;
      const NodeRef previous = last.node->previous();
      const bool whole = last.node->level().position() == position;
      if (whole) last = chain.read(store, Place{}.on(previous));
      if (!whole || last.level.position() != position - kOneStep) last = (view = this->view()).tail;
    }
  }

  // False if the tail has changed.
  bool replace_rules(Place tail, const Rules& rules) noexcept {
    const std::lock_guard lock(rules_mutex_);
    if (chain.tail() != tail) return false;
    rules_.write(!tail.has(kPage), rules, lead_at(tail) + kOneStep);
    return chain.swap_tail(tail, {(tail.word + kOneStep) ^ kPage});
  }

  [[nodiscard, gnu::always_inline]] static bool has_lent(Place head) noexcept {
    return head.has(kHasLent);
  }

  // The head that says that one more message is lent, if it is swapped in. One thread at a time.
  [[nodiscard]] Place lend(Place head, std::uint64_t bytes) noexcept {
    const Load before = taken_[head.has(kPage)].read();
    taken_[!head.has(kPage)].write(before + Load{1, bytes});
    return {(head.word ^ kPage) | kHasLent};
  }
  void end_loan(Load load) noexcept { ended_.add(load); }

  typename ChainType::Store store;
  mutable ChainType chain;

 private:
  static constexpr std::uint64_t kPage = Place::kFirstFlag;
  static constexpr std::uint64_t kHasLent = Place::kFirstFlag << 1;

  // [loan-sums] seq_cst: a producer that goes to sleep sees the end of a loan or is woken, and a
  // reader that sees a new sum then sees the new head.
  struct Sum {
    [[nodiscard]] Load read() const noexcept { return {count.load(kSeqCst), bytes.load(kSeqCst)}; }
    void write(Load load) noexcept {
      count.store(load.count, kRelease);
      bytes.store(load.bytes, kRelease);
    }
    // The count comes last, so that a count of no loans means no bytes either.
    void add(Load load) noexcept {
      bytes.fetch_add(load.bytes, kRelease);
      count.fetch_add(load.count, kSeqCst);
    }

    Atomic<Sync, std::uint64_t> count{0};
    Atomic<Sync, std::uint64_t> bytes{0};
  };

  [[nodiscard, gnu::noinline]] Load lent_at(Place head) const noexcept {
    const Load taken = taken_[head.has(kPage)].read();
    return taken - ended_.read();
  }

  RuleBook<Sync> rules_;
  alignas(kLineBytes) std::array<Sum, 2> taken_{};
  Sum ended_;
  typename Sync::Mutex rules_mutex_;
};

}  // namespace weir::internal
