// The way into a RecordQueue. With credit in hand, a push is one CAS on its producer's own cache
// line, and then plain stores.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "weir/internal/lane/lane_credit.h"
#include "weir/internal/record/draft.h"
#include "weir/internal/record/record_chain.h"

namespace weir::internal {

template <class Sync>
class RecordCore final : public LaneCredit<PinnedRecord<Sync>, Sync, RecordChain<Sync>> {
  using Message = PinnedRecord<Sync>;
  using Base = LaneCredit<Message, Sync, RecordChain<Sync>>;

 public:
  using typename Base::LaneType;

  RecordCore(const Options& options, const Sink<Message>& sink)
      : Base(options, sink), has_sink_(static_cast<bool>(sink)) {}

  // Whatever pins a slab lets go of it while the store is still there.
  ~RecordCore() {
    hub_.await_stragglers();
    callers_.await_stragglers();
    callers_.for_each([this](Record& record) { store_.abandon(record.state.cursor); });
    const auto any = [](const Receipt&) { return true; };
    Loan loan;
    for (std::optional<Message> returned;
         hub_.loans.take_first(nullptr, any, returned, loan) == Found::kMessage;) {
    }
  }

  // Into `given`, or if that is null into the lane that goes with `key`. If the draft throws, the
  // answer means nothing.
  [[gnu::noinline]] Answer offer(CallerKey key, LaneType* given, Draft& draft, std::uint64_t bytes,
                                 TimePoint deadline, Turn turn) noexcept {
    const Visit visit(callers_, key);
    if (WEIR_UNLIKELY(deadline != kNever)) this->note(Base::kHasDeadlines);
    Caller& me = visit.record.state;
    LaneType* const lane = given != nullptr ? given : me.lane.load(kRelaxed);
    if (WEIR_LIKELY(this->can_spend(me, bytes) && !hub_.pool.exists())) {
      if (WEIR_LIKELY(lane->chain.begin(me.tail, me.tail.place, bytes))) {
        me.credit = me.credit - Load{1, bytes};
        return complete(visit.record, *lane, {draft, bytes, deadline, turn});
      }
      me.credit = {};
    }
    return without_credit(visit.record, key, given, {draft, bytes, deadline, turn});
  }

 private:
  using Base::budget_;
  using Base::callers_;
  using Base::hub_;
  using Base::lanes_;
  using Base::store_;
  using typename Base::Caller;
  using typename Base::Payment;
  using typename Base::Record;
  using typename Base::Visit;
  using Store = RecordStore<Sync>;

  struct Offer {
    Draft& draft;
    std::uint64_t bytes;
    TimePoint deadline;
    Turn turn;
  };

  [[gnu::noinline]] Answer without_credit(Record& record, CallerKey key, LaneType* given,
                                          Offer what) noexcept {
    if (record.is_spare()) return from_spare(record, key, given, what);
    Caller& me = record.state;
    LaneType* const lane = given != nullptr ? given : me.lane.load(kRelaxed);
    if (lane != nullptr && lane->chain.is_borrowed()) return inside_spare(key, given, what);
    if (!me.pays_with_own || !this->pay_with_own(record, *lane, what.bytes))
      return keep_pushing(record, key, given, what);
    if (!lane->chain.begin(me.tail, me.tail.place, what.bytes)) {
      budget_.give({1, what.bytes});
      return keep_pushing(record, key, given, what);
    }
    const Answer answer = complete(record, *lane, what);
    this->keep_to_limits_in_overload(record);
    return answer;
  }

  [[gnu::noinline]] Answer keep_pushing(Record& record, CallerKey key, LaneType* given,
                                        Offer what) noexcept {
    for (Caller& me = record.state;;) {
      Payment payment{given != nullptr ? given : me.lane.load(kRelaxed), me.tail.place};
      const Answer paid = this->admit(record, key, given, what.bytes, what.turn, payment);
      if (paid.status != PushStatus::kAccepted) return refuse(record, what, paid, payment.overflow);
      const Place before = me.tail.place;
      if (!payment.lane->chain.begin(me.tail, payment.flagged, what.bytes)) {
        this->undo(me, what.bytes, payment);
        continue;
      }
      me.credit = me.credit - Load{1, what.bytes};
      if (payment.is_fresh) this->settle(record, *payment.lane, before);
      const Answer answer = complete(record, *payment.lane, what);
      if (payment.is_fresh) this->keep_to_limits(record);
      return answer;
    }
  }

  // For a push that has moved the tail.
  [[gnu::always_inline]] Answer complete(Record& record, LaneType& lane, Offer what) noexcept {
    Caller& me = record.state;
    if (WEIR_UNLIKELY(!lane.chain.prepare(store_, me.tail.level, what.bytes, what.deadline) ||
                      !write(me, lane, what))) {
      return withdraw(record, lane, what);
    }
    this->count_push(me, what.bytes);
    hub_.arrivals.announce_one();
    Store::fetch_ahead(me.cursor);
    return {};
  }

  // False if there is no memory, or if the draft has thrown.
  [[gnu::always_inline]] bool write(Caller& me, LaneType& lane, Offer what) noexcept {
    Room<Sync> room;
    if (WEIR_LIKELY(Store::fits(me.cursor, what.bytes))) {
      room = Store::cut(me.cursor, what.bytes);
    } else if (what.bytes != 0) {
      room = store_.find_room(me.cursor, what.bytes, budget_.limit().bytes, lanes_.count());
      if (room.slab == nullptr) return false;
    }
    if (WEIR_UNLIKELY(!fill(room, what))) return give_up(me.cursor, room, what.bytes), false;
    lane.chain.publish(me.tail.place, room, what.bytes);
    return true;
  }

  [[gnu::always_inline]] static bool fill(Room<Sync> room, Offer what) noexcept {
    return what.draft.write(
        {room.slab != nullptr ? room.slab->data() + room.offset : Message::no_bytes, what.bytes});
  }

  void give_up(SlabCursor<Sync>& cursor, Room<Sync> room, std::uint64_t bytes) noexcept {
    if (room.slab == nullptr) return;
    room.slab == cursor.slab ? Store::uncut(cursor, bytes) : store_.unpin(*room.slab);
  }

  // Moves the tail back, and frees what the record was charged.
  [[gnu::noinline]] Answer withdraw(Record& record, LaneType& lane, Offer what) noexcept {
    Place tail = lane.chain.tail();
    while (!lane.swap_without_credit(store_, budget_, tail, lane.chain.withdrawn(tail)))
      tail = lane.chain.tail();
    lane.chain.end(lane.chain.withdrawn(tail));
    record.state.credit = {};
    record.state.pays_with_own = false;
    budget_.give({1, what.bytes});
    if (hub_.pool.exists()) hub_.pool.refund({1, what.bytes});
    if (what.draft.has_thrown()) return {};
    return refuse(record, what, {PushStatus::kNoMemory}, this->rules().overflow);
  }

  // Under kDropIncoming a refused record belongs to the sink, so it is written for that to see.
  [[gnu::noinline]] Answer refuse(Record& record, Offer what, Answer why,
                                  Overflow overflow) noexcept {
    const bool is_seen = overflow == Overflow::kDropIncoming && has_sink_;
    const std::uint64_t limit = budget_.limit().bytes;
    {
      const Room<Sync> room = is_seen ? store_.room_apart(what.bytes, limit) : Room<Sync>{};
      Message lost(store_, room.slab, 0, room.slab != nullptr ? what.bytes : 0);
      if (room.slab == nullptr || fill(room, what))
        why = hub_.turn_away(callers_, record, lost, what.bytes, why, overflow, what.turn);
    }
    if (is_seen && what.bytes > limit) store_.make_way(0, limit);
    return what.draft.has_thrown() ? Answer{} : why;
  }

  // A lane has one writer at a time. If the usual lane has one, the spare record's own lane is
  // used.
  [[gnu::noinline]] Answer from_spare(Record& spare, CallerKey key, LaneType* given,
                                      Offer what) noexcept {
    LaneType* const usual = given != nullptr ? given : this->lane_of(spare, key);
    const bool borrowed = usual != nullptr && usual->chain.try_borrow();
    // Relaxed: only the record's visitor uses this.
    if (!borrowed && spare.state.lane.load(kRelaxed) == nullptr)
      spare.state.lane.store(this->claim_lane(), kRelaxed);
    LaneType* const lane = borrowed ? usual : spare.state.lane.load(kRelaxed);
    if (lane == nullptr)
      return refuse(spare, what, {PushStatus::kNoMemory}, this->rules().overflow);
    const Answer answer = keep_pushing(spare, key, lane, what);
    if (borrowed) usual->chain.hand_back();
    return answer;
  }

  // This push is inside one that had to use a spare record, because shrink() had the thread's own.
  [[gnu::noinline]] Answer inside_spare(CallerKey key, LaneType* given, Offer what) noexcept {
    const Visit another(callers_);
    return from_spare(another.record, key, given, what);
  }

  const bool has_sink_;
};

}  // namespace weir::internal
