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
    if (me.rivalry > 0) {
      --me.rivalry;
      me.back_off.begin_call();
      backlog_.chain.prefetch_tail();
      if (me.evicting) backlog_.chain.prefetch_head();
    }
    follow_tail(me);
    const Level level = me.tail.level.then(bytes);
    if (WEIR_UNLIKELY(!is_surely_accepted(me, level, bytes) || me.cursor.left == 0 ||
                      this->has_charges_ ||
                      (deadline != kNever && (me.era & State::kHasDeadlines) == 0))) {
      return keep_pushing(visit.record, message, bytes, deadline, turn, false);
    }
    me.cursor.node->fill(message);
    if (WEIR_LIKELY(try_append(visit.record, level, deadline))) return {};
    return keep_pushing(visit.record, message, bytes, deadline, turn, true);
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
  using typename State::Run;
  static constexpr Position kLap = kOneStep << 30;
  // With several threads, the most pushes of one between two looks at the head for the peaks.
  static constexpr std::uint64_t kPushesPerSample = 128;
  static constexpr std::uint8_t kSamplesOfSteadyTraffic = 8;
  static constexpr std::uint8_t kRivalryPushes = 16;

  struct Progress {
    bool owes;    // To the pool, or to the shards' total.
    bool filled;  // The message is in the cursor's node, since this push has lost a race.
  };

  [[gnu::noinline]] Answer keep_pushing(Record& record, T& message, std::uint64_t bytes,
                                        TimePoint deadline, Turn turn, bool lost) noexcept {
    Caller& me = record.state;
    if (deadline != kNever) this->note(State::kHasDeadlines);
    if (lost) me.back_off.pause();
    for (Progress progress{this->has_charges_, lost};;) {
      follow_tail(me);
      const std::optional<Answer> answer = prepare(record, bytes, turn, progress);
      if (!answer) continue;
      if (answer->status != PushStatus::kAccepted)
        return refuse(record, message, bytes, *answer, turn, progress);
      if (!std::exchange(progress.filled, true)) me.cursor.node->fill(message);
      if (try_append(record, me.tail.level.then(bytes), deadline)) break;
      if (!std::exchange(lost, true)) me.back_off.pause();
    }
    if (lost) me.back_off.end_lost_call();
    return {};
  }

  // Links the cursor's node, which has been filled. False if the tail has changed.
  [[gnu::always_inline]] bool try_append(Record& record, Level level, TimePoint deadline) noexcept {
    Caller& me = record.state;
    const bool is_safe = level.since(me.base).is_within(me.safe);
    const Place place = me.tail.place.then(me.cursor.ref);
    Header* const node = me.cursor.node;
    node->write(level, me.tail.place.node(), deadline);
    const bool ends_lap = (level.stamp & (kLap - kOneStep)) == 0;
    if (WEIR_UNLIKELY(ends_lap)) this->era_.fetch_add(State::kOneLap, kRelaxed);
    if (WEIR_UNLIKELY(!backlog_.chain.swap_tail(me.tail.place, place)))
      return false;  // Linearizes here.
    // No hint is left to grow so old that it could match again.
    if (me.rivalry > 0 || WEIR_UNLIKELY(ends_lap)) backlog_.chain.leave_hint(place, level);
    Header& previous = *std::exchange(me.tail, {place, node, level}).node;
    if (WEIR_LIKELY(is_safe)) {
      publish(me, previous);
    } else if (me.overflow == Overflow::kDropOldest) {
      evict_and_publish(record, previous, level);
    } else {
      look_and_publish(record, previous, level);
    }
    return true;
  }

  [[gnu::always_inline]] void follow_tail(Caller& me) noexcept {
    const Place tail = backlog_.chain.tail();
    if (tail == me.tail.place) return;
    me.rivalry = kRivalryPushes;
    const Position lead = backlog_.lead_at(tail);
    if (WEIR_UNLIKELY(lead != me.tail.place.position() - me.tail.level.position() ||
                      tail.has(Place::kClosed))) {
      me.era = Caller::kUnknown;
    }
    me.tail = backlog_.chain.read_tail(backlog_.store, tail, tail.position() - lead);
  }

  // By what this caller remembers.
  [[gnu::always_inline]] bool is_surely_accepted(const Caller& me, Level level,
                                                 std::uint64_t bytes) const noexcept {
    return me.era == this->era() && !hub_.line.may_have_waiters() &&
           (level.since(me.base).is_within(me.limit) ||
            (me.takes_any && (bytes <= me.limit.bytes || me.overflow == Overflow::kGrow)));
  }

  // Empty if the push must start again.
  std::optional<Answer> prepare(Record& record, std::uint64_t bytes, Turn turn,
                                Progress& progress) noexcept {
    Caller& me = record.state;
    const bool sure = is_surely_accepted(me, me.tail.level.then(bytes), bytes);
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
    const bool closed = me.tail.place.has(Place::kClosed);
    if (!closed) remember(me, era, rules, front);
    if (closed || rules.is_too_large(bytes) || exceeds_total(rules, bytes)) {
      // It may show new rules, which take effect only with their evictions.
      this->settle_evictions(record, me.tail.level, rules);
      return Answer{closed ? PushStatus::kClosed : PushStatus::kTooLarge};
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
    const auto evictable = [&] { return this->evictable(backlog_.view()); };
    const auto evict = [&](auto /*lacking*/) {
      return this->evict_one(record, Refund::kNotThePool);
    };
    if (!hub_.pool.exists() || hub_.pool.charge(bytes, evicts, evictable, evict)) return {};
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

  [[gnu::noinline]] void look_and_publish(Record& record, Header& previous, Level newest) noexcept {
    publish(record.state, previous);
    note_load(record.state, newest, backlog_.front(), false);
  }

  // The link comes after the head's CAS, which would otherwise wait for that store's cache line.
  [[gnu::noinline]] void evict_and_publish(Record& record, Header& previous,
                                           Level newest) noexcept {
    Caller& me = record.state;
    const Place head = backlog_.chain.head();
    typename State::Walk last;
    Run victims;
    const bool is_plain = head.node() != kSentinel && !State::BacklogType::has_lent(head);
    if (WEIR_UNLIKELY(!is_plain || !backlog_.chain.template try_trim<true>(
                                       backlog_.store, head, last, newest, me.limit, victims))) {
      return keep_evicting(record, previous, newest);
    }
    publish(me, previous);
    note_load(me, newest, {{{}, nullptr, last.level}, {}}, victims.load.count != 0);
    this->template finish<true>(record, victims);
  }

  // It does not stand aside: the thread that won the head may be a slow consumer.
  [[gnu::noinline]] void keep_evicting(Record& record, Header& previous, Level newest) noexcept {
    Caller& me = record.state;
    Run victims;
    const Front front = this->trim(record, newest, me.limit, victims);
    publish(me, previous);
    note_load(me, newest, front, victims.load.count != 0);
    this->template finish<false>(record, victims);
  }

  [[gnu::always_inline]] void note_load(Caller& me, Level newest, const Front& front,
                                        bool evicted) noexcept {
    const Level base = front.base();
    const Position known = std::exchange(me.base, base).position();
    me.evicting = evicted;
    if (WEIR_LIKELY(evicted && newest.since(base).is_within(me.safe))) return;
    note_peak(me, front.load_up_to(newest), !evicted && known != base.position());
  }

  // From one thread the peaks are exact, since a look at the head is then cheap. Once another
  // thread is seen to move the head, they are sampled.
  [[gnu::noinline]] void note_peak(Caller& me, Load load, bool head_has_moved) noexcept {
    if (me.overflow == Overflow::kGrow && !load.is_within(me.limit)) me.tally.accept_over_limit();
    me.tally.raise_peak(load);
    me.safe = me.tally.peak();
    if (head_has_moved && backlog_.chain.head_note.load(kRelaxed) != Sync::thread_id()) {
      me.safe = me.safe.at_least({load.count + kPushesPerSample, kUnlimited});
      // Not where memory matters more: with many threads, or under a small limit.
      if (++me.samples == kSamplesOfSteadyTraffic &&
          callers_.count() <= NodeStore<T, Sync>::kThreadsToWiden &&
          me.limit.count > 2 * kPushesPerSample)
        backlog_.store.widen();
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
