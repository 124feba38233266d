// The way into a Queue: deciding whether a message fits, and linking it.
//
// A push fills a private node and publishes it with one CAS of the tail. Under kDropOldest it is
// linked first and evicts afterwards, which any thread may finish.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "weir/internal/queue/queue_state.h"

namespace weir::internal {

template <class T, class Sync>
class Intake : public QueueState<T, Sync> {
  using State = QueueState<T, Sync>;

 public:
  using State::State;

  [[gnu::noinline]] Answer offer(T& message, std::uint64_t bytes, TimePoint deadline,
                                 Turn turn) noexcept {
    const Visit visit(callers_, this->producer_key_);
    Caller& me = visit.record.state;
    me.back_off.begin_call();
    if (std::exchange(me.has_rival, false)) {
      backlog_.chain.prefetch_tail();
      if (me.evicting) backlog_.chain.prefetch_head();
    }
    if (WEIR_UNLIKELY(deadline != kNever)) this->note(State::kHasDeadlines);
    for (Progress progress{.owes = this->has_charges_};;) {
      follow_tail(me);
      const Level level = me.tail.level.then(bytes);
      const Load load = level.since(me.base);
      if (WEIR_UNLIKELY(!is_surely_accepted(me, load, bytes) || me.cursor.left == 0 ||
                        progress.owes)) {
        const std::optional<Answer> answer = prepare(visit.record, bytes, turn, progress);
        if (!answer) continue;
        if (answer->status != PushStatus::kAccepted)
          return refuse(visit.record, message, bytes, *answer, turn, progress);
      }
      Node<T, Sync>& node = *me.cursor.node;
      if (WEIR_LIKELY(!std::exchange(progress.filled, true))) node.fill(message);
      node.write(level, me.tail.place.node(), deadline);
      const Place place = me.tail.place.then(me.cursor.ref);
      if (WEIR_UNLIKELY(level.position() % kLap == 0))
        this->era_.fetch_add(State::kOneLap, kRelaxed);
      if (WEIR_UNLIKELY(!backlog_.chain.swap_tail(me.tail.place, place))) {  // Linearizes here.
        if (!std::exchange(progress.lost, true)) me.back_off.pause();
        continue;
      }
      backlog_.chain.leave_hint(place, level);
      Header* const previous = std::exchange(me.tail, {place, &node, level}).node;
      if (WEIR_LIKELY(load.is_within(me.safe))) {
        publish(me, *previous);
      } else {
        check_and_publish(visit.record, *previous);
      }
      if (WEIR_UNLIKELY(progress.lost)) me.back_off.end_lost_call();
      return {};
    }
  }

 protected:
  using State::backlog_;
  using State::callers_;
  using State::hub_;
  using State::parent_;
  using typename State::Caller;
  using typename State::Record;
  using typename State::Visit;
  ~Intake() = default;

 private:
  using Header = NodeHeader<Sync>;
  using typename State::Front;
  static constexpr Position kLap = kOneStep << 30;
  // With several threads, the most pushes of one between two looks at the head for the peaks.
  static constexpr std::uint64_t kPushesPerSample = 128;

  struct Progress {
    bool owes;  // To the pool, or to the shards' total.
    bool filled = false;
    bool lost = false;
  };

  [[gnu::always_inline]] void follow_tail(Caller& me) noexcept {
    const Place tail = backlog_.chain.tail();
    if (tail == me.tail.place) return;
    me.has_rival = true;
    const Position lead = backlog_.lead_at(tail);
    if (WEIR_UNLIKELY(lead != me.tail.place.position() - me.tail.level.position() ||
                      tail.has(Place::kClosed))) {
      me.era = Caller::kUnknown;
    }
    me.tail = backlog_.chain.read_tail(backlog_.store, tail, tail.position() - lead);
  }

  // By what this caller remembers.
  [[gnu::always_inline]] bool is_surely_accepted(const Caller& me, Load load,
                                                 std::uint64_t bytes) const noexcept {
    return me.era == this->era() && !hub_.line.may_have_waiters() &&
           (load.is_within(me.limit) ||
            (me.takes_any && (bytes <= me.limit.bytes || me.overflow == Overflow::kGrow)));
  }

  // Empty if the push must start again.
  [[gnu::noinline]] std::optional<Answer> prepare(Record& record, std::uint64_t bytes, Turn turn,
                                                  Progress& progress) noexcept {
    Caller& me = record.state;
    const bool sure = is_surely_accepted(me, me.tail.level.then(bytes).since(me.base), bytes);
    std::optional<Answer> answer = sure ? Answer{} : judge(record, bytes, turn);
    if (!answer || answer->status != PushStatus::kAccepted) return answer;
    if (me.cursor.left == 0) {
      // The block may have held the successors of the tail that was read, so that is read again.
      if (backlog_.store.refill(me.cursor, callers_.count())) return std::nullopt;
      return Answer{PushStatus::kNoMemory};
    }
    if (!progress.owes) return answer;
    answer = pay(record, bytes);
    progress.owes = answer->status != PushStatus::kAccepted;
    return answer;
  }

  // By a fresh head. A refusal linearizes at the read of that, between two equal reads of the tail.
  std::optional<Answer> judge(Record& record, std::uint64_t bytes, Turn turn) noexcept {
    Caller& me = record.state;
    const std::uint32_t era = this->era();
    const Rules rules = backlog_.rules_at(me.tail.place);
    const Front front = backlog_.front();
    if (backlog_.chain.tail() != me.tail.place) return std::nullopt;
    me.overflow = rules.overflow;
    if (me.tail.place.has(Place::kClosed)) return Answer{PushStatus::kClosed};
    remember(me, era, rules, front);
    if (rules.is_too_large(bytes) || exceeds_total(rules, bytes)) {
      // It may show new limits, which take effect only with their evictions.
      this->settle_evictions(record, me.tail.level, rules);
      return Answer{PushStatus::kTooLarge};
    }
    const Load load = me.tail.level.then(bytes).since(me.base);
    if (load.is_within(rules.limit) || rules.overflow == Overflow::kGrow) {
      return hub_.check_line(rules.overflow, turn);
    }
    if ((era & State::kHasDeadlines) != 0) {
      while (this->expire_first(record)) {
      }
      if (backlog_.front().base().position() != front.base().position()) return std::nullopt;
    }
    if (!rules.evicts()) {
      me.tally.raise_peak(me.tail.level.since(me.base));
      return Answer{load.refusal(rules.limit), Shortage::kOwnRoom};
    }
    const Load unevictable = front.lent.beyond(this->returned()) + Load{1, bytes};
    return unevictable.is_within(rules.limit) ? Answer{} : Answer{unevictable.refusal(rules.limit)};
  }

  static void remember(Caller& me, std::uint32_t era, const Rules& rules,
                       const Front& front) noexcept {
    const bool plain = (era & (State::kHasDeadlines | State::kHasLoans)) == 0;
    me.era = era;
    me.limit = rules.limit;
    me.safe = {};
    me.base = front.base();
    me.takes_any =
        rules.overflow == Overflow::kGrow || (rules.evicts() && plain && rules.limit.count > 0);
  }

  [[nodiscard]] bool exceeds_total(const Rules& rules, std::uint64_t bytes) const noexcept {
    return parent_.total != nullptr &&
           Rules{parent_.total->shared.limit(), rules.overflow}.is_too_large(bytes);
  }

  Answer pay(Record& record, std::uint64_t bytes) noexcept {
    const bool evicts = record.state.overflow == Overflow::kDropOldest;
    if (parent_.total != nullptr) {
      if (exceeds_total({{}, record.state.overflow}, bytes)) return {PushStatus::kTooLarge};
      const PushStatus status = pay_total(record, bytes);
      if (status != PushStatus::kAccepted) return {status, Shortage::kBudget};
    }
    const auto evictable = [&] { return evicts ? this->evictable(backlog_.view()) : Load{}; };
    const auto evict = [&] { return this->evict_one(record, Refund::kNotThePool); };
    if (!hub_.pool.exists() || hub_.pool.charge(bytes, evictable, evict)) return {};
    this->refund_charges({1, bytes}, Refund::kNotThePool);
    return {PushStatus::kBackPressure, Shortage::kPool};
  }

  PushStatus pay_total(Record& record, std::uint64_t bytes) noexcept {
    Total<Sync>& total = *parent_.total;
    const Overflow overflow = record.state.overflow;
    if (overflow == Overflow::kGrow) {
      return total.overdraw({1, bytes}) ? PushStatus::kAccepted : PushStatus::kByteLimit;
    }
    return charge_evicting(total, {1, bytes}, [&](Load missing) -> std::optional<Load> {
      if (total.expire_one()) return Load{};
      if (overflow != Overflow::kDropOldest) return std::nullopt;
      // What this shard's own limits would evict anyway comes first.
      const auto view = backlog_.view();
      if (!view.tail.level.then(bytes).since(view.front.base()).is_within(view.rules.limit)) {
        if (const auto freed = this->evict_one(record, Refund::kNotTheBudget)) return freed;
      }
      return total.evict_from_fullest(missing);
    });
  }

  [[gnu::noinline]] Answer refuse(Record& record, T& message, std::uint64_t bytes, Answer why,
                                  Turn turn, Progress progress) noexcept {
    if (progress.filled) record.state.cursor.node->give_back(message);
    if (this->has_charges_ && !progress.owes) this->refund_charges({1, bytes}, Refund::kAll);
    return hub_.turn_away(callers_, record, message, bytes, why, record.state.overflow, turn);
  }

  [[gnu::always_inline]] void publish(Caller& me, Header& previous) noexcept {
    previous.link(me.cursor.ref);
    this->announce_message();
    backlog_.store.advance(me.cursor);
  }

  // The link comes after the head's CAS, which would otherwise wait for that store's cache line.
  [[gnu::noinline]] void check_and_publish(Record& record, Header& previous) noexcept {
    Caller& me = record.state;
    const Level newest = me.tail.level;
    const Position known = me.base.position();
    typename State::Run victims;
    bool lost = false;
    if (me.overflow == Overflow::kDropOldest) {
      if (me.has_rival) prefetch_for_write(&previous);
      me.base = this->trim(record, newest, me.limit, victims, lost);
    } else {
      me.base = backlog_.front().base();
    }
    publish(me, previous);
    const Load load =
        is_before(me.base.position(), newest.position()) ? newest.since(me.base) : Load{};
    me.evicting = victims.from != kNoNode;
    if (!me.evicting || WEIR_UNLIKELY(!load.is_within(me.safe))) {
      note_peak(me, load, !me.evicting && known != me.base.position());
    }
    if (me.evicting) this->finish(record, victims);
    if (WEIR_UNLIKELY(lost)) {
      me.back_off.pause();
      me.back_off.end_lost_call();
    }
  }

  // From one thread the peaks are exact, since a look at the head is then cheap. Once another
  // thread is seen to move the head, they are sampled.
  void note_peak(Caller& me, Load load, bool head_has_moved) noexcept {
    if (me.overflow == Overflow::kGrow && !load.is_within(me.limit)) me.tally.accept_over_limit();
    me.tally.raise_peak(load);
    me.safe = me.tally.peak();
    if (head_has_moved && backlog_.chain.head_note.load(kRelaxed) != Sync::thread_id()) {
      me.safe = me.safe.at_least({load.count + kPushesPerSample, kUnlimited});
    } else {
      // A push that evicts is linked before its victims are gone.
      const Load extra{me.overflow == Overflow::kDropOldest ? 1U : 0U, 0};
      backlog_.store.prepare(load.count + extra.count, callers_.count());
      me.safe = me.safe.at_most(Load{backlog_.store.sure_capacity(), kUnlimited}.beyond(extra));
    }
    me.safe = me.safe.at_most(me.limit);
  }
};

}  // namespace weir::internal
