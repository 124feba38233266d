#include "tests/engine/checks/audited_queue.h"

#include <algorithm>

#include "tests/engine/checks/model_sync.h"
#include "weir/internal/core/rules.h"

namespace weir::test {

using internal::Level;
using internal::Rules;
using Entry = Ledger::Entry;

AuditedQueue::AuditedQueue(Family family, const Options& options)
    : has_records_(family == Family::kRecords),
      ledger_{{{options.max_count, options.max_bytes, options.overflow}},
              sim::random(2) == 0,
              family == Family::kQueue,
              family == Family::kLanes || has_records_ ? ModelSync::kMostLot : 0,
              family == Family::kQueue || family == Family::kShards,
              family == Family::kQueue || family == Family::kFlows},
      plain_(make_subject(family, options,
                          [this](std::uint64_t id, DropReason reason) { lose(id, reason); })) {
  for (Thread& thread : threads_) thread.stream = ++streams_;
}

AuditedQueue::AuditedQueue(std::unique_ptr<PlainSubject> ring, const Limits& limits)
    : ledger_{{limits}, true, true}, plain_(std::move(ring)) {
  for (Thread& thread : threads_) thread.stream = ++streams_;
}

template <class Act>
void AuditedQueue::record(const char* name, Act act) {
  Entry& call = ledger_.calls.emplace_back(Entry{name, sim::thread_index(), ++time_});
  if (me().outermost == nullptr) me().outermost = &call;
  if (ledger_.is_fenced) sim::full_fence();
  act(call);
  if (ledger_.is_fenced) sim::full_fence();
  if (me().outermost == &call) me().outermost = nullptr;
  call.ended = ++time_;
}

Offer AuditedQueue::new_offer(Entry& call, unsigned stream) {
  Offer offer{ledger_.messages.size() + 1, has_records_ ? 1 + sim::random(3) : sim::random(4),
              sim::thread_index()};
  if (has_deadlines && sim::random(2) == 0) offer.ttl = Duration(sim::random(2));
  ledger_.messages.push_back({offer.id, offer.bytes, stream, PushStatus::kAccepted, {&call}});
  return offer;
}

PushStatus AuditedQueue::offer(bool waits, unsigned stream,
                               const std::function<void()>& inside_fill) {
  struct Thrown {};
  PushStatus status = PushStatus::kAccepted;
  record("push", [&](Entry& call) {
    Offer offer = new_offer(call, stream);
    offer.waits = waits;
    offer.inside_fill = inside_fill;
    if (has_records_ && has_odd_fills && sim::random(4) == 0) {
      offer.inside_fill = [this] {
        // Under kDropIncoming a refused record is filled too, and it counts even if that throws.
        const bool drops =
            std::ranges::count(ledger_.limits, Overflow::kDropIncoming, &Limits::overflow) > 0;
        if (!drops && sim::random(2) == 0) throw Thrown{};
        this->offer(false, ++streams_);
      };
    }
    try {
      status = plain_->push(offer);
      ledger_.messages[offer.id - 1].status = status;
    } catch (Thrown) {
      ledger_.messages[offer.id - 1].is_withdrawn = true;
    }
  });
  return status;
}

PushStatus AuditedQueue::push(bool waits, const std::function<void()>& inside_fill) {
  return offer(waits, me().stream, inside_fill);
}

void AuditedQueue::push_batch() {
  record("push_batch", [&](Entry& call) {
    std::vector<Offer> offers;
    for (unsigned i = 0; i < 3; ++i) offers.push_back(new_offer(call, me().stream));
    const BatchResult result = subject_->push_batch(offers);
    for (std::size_t i = result.count; i < offers.size(); ++i) {
      Ledger::Message& message = ledger_.messages[offers[i].id - 1];
      i == result.count ? void(message.status = result.status) : void(message.is_withdrawn = true);
    }
  });
}

Ledger::Message& AuditedQueue::depart(std::uint64_t id) {
  if (id == 0 || id > ledger_.messages.size()) fail("a message came out that nobody sent");
  Ledger::Message& message = ledger_.messages[id - 1];
  if (message.departures.size() == message.arrivals.size())
    fail("#" + std::to_string(id) + " came out twice");
  message.departures.push_back(me().outermost);
  return message;
}

void AuditedQueue::depart_in_order(const Ids& ids) {
  for (auto id = ids.begin(); id != ids.end(); ++id) {
    const Ledger::Message& message = depart(*id);
    // One that another thread has just given back may follow later ones of a pop_batch().
    const bool may_follow = me().outermost->name == "pop_batch" && message.arrivals.size() > 1;
    const auto has_overtaken = [&](std::uint64_t other) {
      return other > *id && ledger_.messages[other - 1].stream == message.stream;
    };
    if (!may_follow && std::any_of(ids.begin(), id, has_overtaken)) fail("a batch is out of order");
  }
}

void AuditedQueue::end(Ledger::Message& message, std::uint64_t Stats::*fate) {
  message.end = me().outermost;
  message.fate = fate;
}

void AuditedQueue::lose(std::uint64_t id, DropReason reason) {
  if (reason == DropReason::kRefused || is_checking_credit_) return;
  end(depart(id), reason == DropReason::kEvicted ? &Stats::evicted : &Stats::expired);
  if (sink_pushes == 0) return;
  --sink_pushes;
  offer(false, ++streams_);
}

bool AuditedQueue::pop(bool waits) {
  std::optional<std::uint64_t> id;
  record("pop", [&](Entry& call) {
    id = plain_->pop(waits);
    if (id) end(depart(*id), &Stats::delivered);
    (waits ? call.found_drained : call.found_nothing) = !id;
  });
  return id.has_value();
}

bool AuditedQueue::pop_batch() {
  Ids ids;
  record("pop_batch", [&](Entry& call) {
    const Budget budget{2 + sim::random(3), 2 + sim::random(8)};
    ids = subject_->pop_batch(budget);
    depart_in_order(ids);
    Level sum;
    for (const std::uint64_t id : ids) {
      end(ledger_.messages[id - 1], &Stats::delivered);
      sum += {1, ledger_.messages[id - 1].bytes};
    }
    if (sum.count > 1 && !sum.is_within({budget.max_count, budget.max_bytes}))
      fail("a batch passed its budget");
    call.found_nothing = ids.empty();
  });
  return !ids.empty();
}

bool AuditedQueue::take(bool waits) {
  settle();
  has_lent_ = true;
  Ids ids;
  record("take", [&](Entry& call) {
    me().batch = subject_->take(1 + sim::random(3), waits);
    ids = me().batch->ids();
    depart_in_order(ids);
    (waits ? call.found_drained : call.found_nothing) = ids.empty();
  });
  return !ids.empty();
}

void AuditedQueue::settle() {
  if (me().batch == nullptr) return;
  const Ids ids = me().batch->ids();
  const std::size_t count = sim::random(static_cast<unsigned>(ids.size()) + 1);
  record("commit", [&](Entry& call) {
    call.holds_no_credit = true;
    me().batch->commit(count);
    for (std::size_t i = 0; i < count; ++i) end(ledger_.messages[ids[i] - 1], &Stats::delivered);
  });
  record("give back", [&](Entry& call) {
    call.holds_no_credit = true;
    for (std::size_t i = count; i < ids.size(); ++i)
      ledger_.messages[ids[i] - 1].arrivals.push_back(&call);
    me().batch.reset();
  });
}

void AuditedQueue::open_handle() {
  me().stream = ++streams_;
  record("producer", [this](Entry& /*call*/) { subject_->open_handle(sim::thread_index()); });
}

void AuditedQueue::restart_thread() {
  me().stream = ++streams_;
  ModelThread::restart();
}

void AuditedQueue::close() {
  record("close", [this](Entry& /*call*/) { subject_->close(); });
}

void AuditedQueue::set_limits(const Limits& limits) {
  ledger_.limits.push_back(limits);
  record("set_limits", [&](Entry& /*call*/) { subject_->set_limits(limits); });
}

void AuditedQueue::shrink() {
  record("shrink", [this](Entry& /*call*/) { subject_->shrink(); });
}

void AuditedQueue::expire() {
  record("expire", [this](Entry& /*call*/) { subject_->expire(); });
}

void AuditedQueue::observe() {
  record("stats", [this](Entry& call) {
    call.holds_no_credit = true;
    const Stats stats = subject_->stats();
    const Rules rules = Rules::from(ledger_.limits[0]);
    if (ledger_.limits.size() == 1 && !Level{stats.count, stats.bytes}.is_within(rules.most()))
      fail("stats() showed more than the limit");
    if (stats.accepted > ledger_.messages.size()) fail("stats() showed pushes that nobody made");
  });
}

void AuditedQueue::peek() {
  record("front", [this](Entry& call) {
    call.holds_no_credit = true;
    const std::optional<MessageInfo> front = subject_->front();
    if (front && front->bytes > 3) fail("front() showed a message that nobody sent");
    call.found_nothing = !front || subject_->size() == 0;
  });
}

std::uint64_t AuditedQueue::ended() const {
  return static_cast<std::uint64_t>(
      std::ranges::count_if(ledger_.messages, [](auto& each) { return each.end != nullptr; }));
}

std::uint64_t AuditedQueue::queued() const {
  return static_cast<std::uint64_t>(std::ranges::count_if(
      ledger_.messages, [](auto& each) { return each.is_accepted() && each.end == nullptr; }));
}

void AuditedQueue::check() {
  sink_pushes = 0;
  const Rules rules = Rules::from(ledger_.limits.back());
  if (subject_ != nullptr) {
    Level held;
    for (const Ledger::Message& message : ledger_.messages) {
      if (message.is_accepted() && message.end == nullptr) held += {1, message.bytes};
    }
    // What was lent while the limits were lowered stays, even once it has been given back.
    if (rules.evicts() && !(has_lent_ && ledger_.limits.size() > 1) && !held.is_within(rules.limit))
      fail("over the limit at rest");
    const Stats stats = subject_->stats();
    if (held != Level{stats.count, stats.bytes} || subject_->size() != held.count)
      fail("the size is wrong at rest");
  }
  while (pop()) {
  }
  const std::string breach =
      ledger_.audit(subject_ != nullptr ? std::optional(subject_->stats()) : std::nullopt);
  if (!breach.empty()) fail(breach);
  if (subject_ == nullptr) return;
  if (!rules.grows() && !subject_->closed()) check_credit();
  // The destructor frees every block, so only this shows one that has dropped out of use.
  while (subject_->pop(false)) {
  }
  subject_->shrink();
  if (sim::holds_memory_from("/block.h")) fail("a block was lost");
}

void AuditedQueue::check_credit() {
  is_checking_credit_ = true;
  const Limits& limits = ledger_.limits.back();
  const std::uint64_t count = limits.max_count.value_or(1);
  for (std::uint64_t i = 1; i <= count; ++i)
    subject_->push({.id = i, .bytes = i == count ? limits.max_bytes.value_or(0) : 0});
  if (subject_->size() != count) fail("credit was lost");
  subject_->push({.id = count + 1, .bytes = 1});
  const Stats stats = subject_->stats();
  const Level held{
      stats.accepted - stats.delivered - stats.evicted - stats.expired,
      stats.accepted_bytes - stats.delivered_bytes - stats.evicted_bytes - stats.expired_bytes};
  if (!held.is_within(Rules::from(limits).limit)) fail("credit was made up");
}

}  // namespace weir::test
