// A Queue in memory with a log on disk behind it, kept in one order.
//
// Invariant: a message in memory was not pushed after one on disk. A push goes to memory only if
// it saw the disk empty, and a message leaves the disk, under the lock, only for the tail of
// memory or when memory is empty. A push that saw the disk empty and then stalled may reach memory
// late, but it overlaps every push that it overtakes.
#pragma once

#include "weir/internal/spill/ledger.h"
#include "weir/internal/spill/section.h"
#include "weir/queue.h"

namespace weir::internal {

template <class T, class Codec>
class SpillTiers {
 public:
  using Sync = NativeSync;
  using Value = T;
  static constexpr bool kMayThrow = true;

  SpillTiers(DiskBuffer& disk, const Options& options, Sink<T> sink, Codec codec)
      : outlet_(options),
        disk_(disk, std::move(sink),
              [this](T&& message, DropReason reason) { core().lose(message, reason); }),
        memory_(QueueAccess::make_part<T, Sync>(memory_options(options), memory_sink(), outlet_)),
        codec_(std::move(codec)) {
    outlet_.spills = true;
    repair_.start(*this, &outlet_.mutex);
  }
  ~SpillTiers() {
    arrivals().waiting.await_absence();
    core().await_stragglers();
    repair_.stop();
    outlet_.shelf.clear(&lender_.source);
  }

  // Whatever is in memory is older than what is on disk, unless that has been given back.
  WEIR_INLINE bool try_pop_plainly(std::optional<T>& out) noexcept {
    return !outlet_.shelf.has_any() && core().try_pop_plainly(out);
  }
  static bool is_plainly_empty() noexcept { return false; }

  template <class Taker>
  [[gnu::noinline]] Found pop(Request& request, Taker& taker) {
    request.is_of_a_part = true;
    for (;;) {
      const std::uint64_t seen = epoch();
      request.needs_answer = request.needs_answer || seen % 2 == 1;
      Found found = outlet_.pop_given_back(request, taker);
      if (found == Found::kNothing) found = core().pop(request, taker);
      if (found == Found::kMessage || found == Found::kKept) return found;
      if (disk_empty_since(seen))
        return found == Found::kDrained && lender_.has_loans() ? Found::kUnsure : found;
      if ((found = take_from_disk(request, taker)) != Found::kNothing) return found;
    }
  }

  std::size_t expire() {
    const std::size_t count = expire_in_memory();
    if (epoch() % 2 == 0 || outlet_.shelf.has_any()) return count;
    const Section section(disk_);
    const std::uint64_t before = ledger_.expired.count;
    for (const SpillRecord* head = nullptr; (head = head_on_disk(section.log())) != nullptr &&
                                            expire_if_overdue(section.log(), *head);) {
    }
    return count + (ledger_.expired.count - before);
  }

  std::uint64_t size() const noexcept {
    const std::uint64_t seen = epoch();
    const std::uint64_t in_memory = memory_.size();
    return disk_empty_since(seen) && !lender_.has_loans() ? in_memory : stats().count;
  }
  std::optional<MessageInfo> front() {
    if (const auto given_back = outlet_.shelf.front(nullptr)) return given_back;
    const Section section(disk_);
    const SpillRecord* const head = head_on_disk(section.log());
    return head != nullptr ? head->info : memory_.front();
  }
  bool may_have_message() noexcept {
    const std::uint64_t seen = epoch();
    return outlet_.shelf.has_any() || core().may_have_message() || !disk_empty_since(seen);
  }
  bool is_full() const noexcept { return false; }  // Only a refusal shows that.

  Arrivals<Sync>& arrivals() noexcept { return outlet_.arrivals; }
  Outlet<T, Sync>& outlet() noexcept { return outlet_; }
  void for_each_attention(auto act) noexcept { core().for_each_attention(act); }

  // One look at the disk would not do for "empty": between a pop's look at memory and its look at
  // the disk, a push can move the last spilled message to memory.
  [[nodiscard]] std::uint64_t epoch() const noexcept { return disk_.epoch(); }
  [[nodiscard]] bool disk_empty_since(std::uint64_t seen) const noexcept {
    return seen % 2 == 0 && epoch() == seen;
  }

  // These two move from `message` only if they accept it.
  bool try_push_to_memory(T& message, std::uint64_t bytes, const Expiry& expiry) {
    return epoch() % 2 == 0 && memory_.try_push(std::move(message), bytes, expiry).accepted();
  }

  PushStatus push_behind_disk(T& message, std::uint64_t bytes, const Expiry& expiry) {
    bool in_memory = false;
    const PushStatus status = admit(bytes, expiry, [&](SpillLog& log, const MessageInfo& info) {
      // Two out for each one in, so that a queue whose backlog fits leaves the disk again.
      Level queued = memory_load();
      for (std::size_t quota = 2;; quota *= 2) {
        const bool more_fit = promote(log, quota, queued);
        in_memory = log.empty() && has_room(queued, bytes) && push_to_memory(message, info);
        if (in_memory) return PushStatus::kAccepted;
        const PushStatus answer = append(log, message, info, queued);
        if (answer == PushStatus::kTooLarge && fits({}, bytes)) return PushStatus::kDiskLimit;
        if (answer != PushStatus::kDiskLimit || !more_fit) return answer;
      }
    });
    if (status == PushStatus::kAccepted && !in_memory) {
      [[maybe_unused]] const T released(std::move(message));
    }
    return status;
  }

  PushStatus push_to_disk(const T& message, std::uint64_t bytes, const Expiry& expiry) {
    return admit(bytes, expiry, [&](SpillLog& log, const MessageInfo& info) {
      return append(log, message, info, memory_load());
    });
  }

  [[nodiscard]] Limits limits() const noexcept { return memory_.limits(); }
  void set_limits(const Limits& limits) {
    require_reject(limits.overflow);
    const Section section(disk_);
    memory_.set_limits(limits);
  }

  [[nodiscard]] bool closed() const noexcept { return memory_.closed(); }
  // Under the lock, so that no push to disk is between its check and its append.
  void close() noexcept {
    const Stay stay(arrivals().waiting);
    const Section section(disk_);
    memory_.close();
  }

  void shrink() noexcept { memory_.shrink(); }

  bool flush(const Wait& wait) {
    const Stay stay(arrivals().waiting);
    Flush<Sync> flush;
    {
      const Section section(disk_);
      const Locked locked(&outlet_.mutex);
      outlet_.loans.name_of(lender_.source);
      flush.include(outlet_.loans.name_of(core().store.track), 0);
      flushes_.append(flush);
    }
    const OnExit leave([&] {
      const Section section(disk_);
      flushes_.remove(flush);
    });
    return flush.run(*this, wait);
  }
  bool find_pending(IsSought is_sought) {
    const Section section(disk_);
    const SpillLog& log = section.log();
    if (!log.empty() &&
        is_sought({lender_.source.name, log.first_position(), log.appended().count}))
      return true;
    if (core().find_pending(is_sought)) return true;
    const Locked locked(&outlet_.mutex);
    return outlet_.find_pending(&lender_.source, is_sought);
  }

  int room_fd() {
    return arrivals().room.open(*this, core().store.hub.pools_watchers(), &disk_.watchers());
  }
  void watch_room() noexcept { core().watch_room(); }

  [[nodiscard]] SpillStats stats() const noexcept {
    const Section section(disk_);
    return ledger_.total(memory_.stats(), section.log());
  }

  // With its write and read buffers.
  [[nodiscard]] std::size_t allocated_bytes() noexcept {
    const Section section(disk_);
    return core().allocated_bytes() + outlet_.shelf.allocated_bytes() +
           section.log().memory_bytes();
  }

  void repair_after_fork() noexcept {
    flushes_ = {};
    arrivals().repair_after_fork();
    core().repair_calls_after_fork();
    outlet_.loans.repair_after_fork();
  }

 private:
  using Section = typename GuardedLog<T>::Section;
  using Stay = typename Presence<Sync>::Stay;
  using Receipt = typename Loans<T, Sync>::Receipt;
  using Expiries = Expiring<Ordered<T, Sync>>;

  // Its loans end under the loans' mutex, which is never held while the disk's is waited for.
  class DiskLender final : public Loans<T, Sync>::Lender {
    using Source = typename Loans<T, Sync>::Source;

   public:
    explicit DiskLender(SpillTiers& tiers) noexcept : tiers_(tiers) { source.lender = this; }

    [[nodiscard]] bool has_loans() const noexcept { return loans != 0; }

    std::size_t end_loans(std::span<const Receipt> receipts, Exit exit) noexcept override {
      std::size_t count = 0;
      for (; count < receipts.size() && receipts[count].source == &source; ++count) {
        const Receipt& each = receipts[count];
        tiers_.ledger_.ended[static_cast<std::size_t>(exit)].add_alone({1, each.bytes});
        tiers_.disk_.end_loan(each.disk_bytes);
      }
      return loans -= count, count;
    }
    void note_shelf(Source& /*disk*/, Level change) noexcept override {
      if (change.count == 1) tiers_.announce(), tiers_.core().store.hub.announce_room();
    }
    void lose(T& message, DropReason reason) noexcept override {
      tiers_.core().lose(message, reason);
    }

    Source source;
    std::atomic<std::uint64_t> loans{0};

   private:
    SpillTiers& tiers_;
  };

  Core<Ordered<T, Sync>>& core() const noexcept { return QueueAccess::core(memory_); }
  void announce() noexcept {
    auto& hub = core().store.hub;
    const std::uint64_t word = hub.attention.load_after_stores();
    hub.attention.note_traffic(word);
    hub.announce_arrival(word, 1);
  }

  // What has been given back from the disk is in memory too, but still holds its room there.
  std::size_t expire_in_memory() {
    // The test spares each push to the disk a cold call.
    const std::size_t count = outlet_.shelf.has_any() ? outlet_.shelf.expire(&lender_.source) : 0;
    return count + memory_.expire();
  }

  // kNothing if the head of the queue is not on disk, or has just been dropped.
  template <class Taker>
  Found take_from_disk(const Request& request, Taker& taker) {
    const Stay stay(arrivals().waiting);
    if (!Taker::kLends) taker.prepare(1, false);
    typename Loans<T, Sync>::Hand hand(outlet_.loans, outlet_.mutex);
    std::optional<T> message;
    Receipt receipt{.source = &lender_.source};
    {
      const Section section(disk_);
      SpillLog& log = section.log();
      const SpillRecord* const head = head_on_disk(log);
      if (head == nullptr || expire_if_overdue(log, *head)) return Found::kNothing;
      receipt.position = log.first_position();
      receipt.bytes = head->info.bytes;
      receipt.deadline = head->info.deadline.value_or(kNever);
      if (!request.admits(receipt.bytes)) return Found::kKept;
      std::optional<T> decoded = decode(log, *head);
      if (!decoded) return Found::kNothing;
      if constexpr (Taker::kLends) {
        const Locked locked(&outlet_.mutex);
        taker.prepare(1, false);
        ++lender_.loans;
        ledger_.lent += {1, receipt.bytes};
        receipt.ticket = outlet_.loans.next_ticket();
        receipt.disk_bytes = log.pop_on_loan();
        if (log.empty()) core().store.hub.announce_room();  // A push may go to memory again.
        return taker(std::move(*decoded), receipt), Found::kMessage;
      }
      if constexpr (Taker::kMayThrow) {
        const Locked locked(&outlet_.mutex);
        hand.take(lender_.source, receipt.position);
      }
      message.emplace(std::move(*decoded));
      ledger_.delivered += {1, receipt.bytes};
      log.pop();
    }
    taker(std::move(*message), receipt);
    taker.count({1, receipt.bytes});
    return Found::kMessage;
  }

  static void require_reject(Overflow overflow) {
    if (overflow == Overflow::kReject) return;
    fail_with<std::invalid_argument>("weir: a SpillQueue spills, so leave its overflow at kReject");
  }

  // Any thread may move messages to memory, whatever the caller promises.
  static Options memory_options(Options options) {
    require_reject(options.overflow);
    options.single_producer = options.single_consumer = false;
    return options;
  }

  Sink<T> memory_sink() {
    if (!disk_.has_sink()) return {};
    return [this](T&& message, DropReason reason) { disk_.expire(std::move(message), reason); };
  }

  // Runs `place` under the lock, again each time that expiry makes room, and counts a refusal.
  PushStatus admit(std::uint64_t bytes, const Expiry& expiry, const auto& place) {
    auto& store = core().store;
    const Visit visit(store.hub, Side::kProducer);
    if (expiry.ttl || expiry.deadline) Expiries::link_late(store);
    const MessageInfo info = describe(bytes, Expiries::deadline_for(store, expiry));
    expire_in_memory();
    const PushStatus status = admit_quietly(info, place);
    // After the section, which is when consumers can see the message.
    status == PushStatus::kAccepted ? announce() : arrivals().announce_full();
    return status;
  }

  PushStatus admit_quietly(const MessageInfo& info, const auto& place) {
    for (bool has_watched = false;;) {
      const Section section(disk_);
      SpillLog& log = section.log();
      PushStatus status = PushStatus::kClosed;
      bool tries_again = false;
      const bool has_memory = has_memory_for([&] {
        if (!closed()) status = place(log, info);
        const SpillRecord* const head =
            status == PushStatus::kDiskLimit ? head_on_disk(log) : nullptr;
        tries_again = (head != nullptr && expire_if_overdue(log, *head)) ||
                      watch_for_room(status, head, has_watched);
      });
      if (tries_again) continue;
      if (!has_memory) status = PushStatus::kNoMemory;
      if (status != PushStatus::kAccepted) ledger_.reject(status, info.bytes);
      return status;
    }
  }

  // The rest need the lock.

  // As Admission::watch_room(). True if the push has to look again.
  bool watch_for_room(PushStatus status, const SpillRecord* head, bool& has_watched) noexcept {
    constexpr std::chrono::milliseconds kRetryAfterError{10};
    RoomDescriptor<Sync>* const room = arrivals().room.descriptor();
    if (room == nullptr) return false;
    if (status == PushStatus::kDiskError) {
      // Nothing tells of room in a file system.
      room->freed.clear();
      room->ring_by(Sync::steady_now() + kRetryAfterError);
    } else if (status == PushStatus::kDiskLimit) {
      bool is_new = !has_watched && room->freed.clear();
      is_new |= room->pool.ask();
      is_new |= room->other.ask();
      if (is_new) return has_watched = true;
      const TimePoint first = std::min(head != nullptr ? head->info.deadline.value_or(kNever)
                                                       : Expiries::first_deadline(core().store),
                                       outlet_.shelf.first_deadline(&lender_.source));
      const bool has_deadlines = core().store.hub.attention.has(kDeadlines);
      room->ring_by(has_deadlines ? outlet_.timing.wake_up_for(first) : kNever);
    } else if (has_watched) {
      room->freed.raise_if_watched();
    }
    return false;
  }

  // A message that is being lent must not count twice.
  [[nodiscard]] Level memory_load() const noexcept {
    auto& store = core().store;
    const bool has_loans = store.hub.lent.count() != 0;
    const Locked locked(has_loans ? &store.hub.top.mutex : nullptr);
    return store.track.load() + (has_loans ? store.hub.lent.load() : Level{});
  }

  PushStatus append(SpillLog& log, const T& message, const MessageInfo& info, Level queued) {
    {
      bool is_encoded = false;
      const OnExit if_thrown([&] { is_encoded ? void() : log.abandon(); });
      SpillWriter& out = log.draft();
      const SpillLog::InCodec in_codec;
      codec_.encode(message, out);
      is_encoded = true;
    }
    const PushStatus status = log.commit(info);
    if (status == PushStatus::kAccepted) ledger_.peak = ledger_.peak.at_least(queued + log.held());
    return status;
  }

  // Whether the memory limits leave room beside `queued`.
  [[nodiscard]] bool fits(Level queued, std::uint64_t bytes) const {
    const Rules rules = core().store.hub.rules.load();
    return !rules.is_too_large(bytes) && (queued + Level{1, bytes}).is_within(rules.limit);
  }

  // Asked first, so that a message is not read and decoded only to be refused.
  [[nodiscard]] bool has_room(Level queued, std::uint64_t bytes) const {
    const auto& hub = core().store.hub;
    return fits(queued, bytes) &&
           (hub.pool == nullptr || hub.pool->has_room(hub.price.of({1, bytes})));
  }

  bool push_to_memory(T& message, const MessageInfo& info) {
    return memory_.try_push(std::move(message), info.bytes, {.deadline = info.deadline}).accepted();
  }

  // Moves the oldest spilled messages to memory. True if it was the quota that stopped it.
  bool promote(SpillLog& log, std::size_t quota, Level& queued) {
    for (; quota > 0; --quota) {
      if (log.empty()) return false;
      const SpillRecord* const head = has_room(queued, 0) ? log.front() : nullptr;
      if (head == nullptr || !has_room(queued, head->info.bytes)) return false;
      std::optional<T> message = decode(log, *head);
      if (!message) continue;
      if (!push_to_memory(*message, head->info)) return false;
      // A flush that waited for it on the disk now waits for it in memory.
      flushes_.for_each([&, &track = core().store.track](Flush<Sync>& flush) {
        if (flush.includes({lender_.source.name, log.first_position(), 0}))
          flush.include(track.name, track.tail_level().count);
      });
      queued += {1, head->info.bytes};
      ledger_.promoted += {1, head->info.bytes};
      log.pop();
    }
    return true;
  }

  const SpillRecord* head_on_disk(SpillLog& log) {
    return log.empty() || memory_.front() ? nullptr : log.front();
  }

  std::optional<T> decode(SpillLog& log, const SpillRecord& head) {
    std::optional<T> message = [&] {
      const SpillLog::InCodec in_codec;
      return codec_.decode(head.payload);
    }();
    if (!message) log.pop_as_corrupt();
    return message;
  }

  // True if the head was overdue, and so is gone.
  bool expire_if_overdue(SpillLog& log, const SpillRecord& head) {
    if (!outlet_.timing.is_overdue(head.info.deadline.value_or(kNever))) return false;
    if (disk_.has_sink()) {
      std::optional<T> message = decode(log, head);
      if (!message) return true;
      disk_.expire(std::move(*message));
    }
    ledger_.expired += {1, head.info.bytes};
    log.pop();
    return true;
  }

  Outlet<T, Sync> outlet_;
  DiskLender lender_{*this};
  mutable GuardedLog<T> disk_;
  Queue<T> memory_;
  SpillLedger ledger_;  // Under the lock, as are the next two.
  List<Flush<Sync>> flushes_;
  [[no_unique_address]] Codec codec_;
  ForkRepair repair_;
};

}  // namespace weir::internal
