#include "tests/engine/checks/audited_queue.h"

#include <algorithm>

#include "weir/internal/budget/load.h"

namespace weir::test {

using internal::Load;
using internal::Rules;

AuditedQueue::AuditedQueue(Family family, const Limits& limits)
    : ledger_{{limits}, sim::random(2) == 0},
      subject_(make_subject(family, limits,
                            [this](std::uint64_t id, DropReason reason) { lose(id, reason); })) {
  for (Thread& thread : threads_) thread.stream = ++streams_;
}

template <class Act>
void AuditedQueue::record(const char* name, Act act) {
  Ledger::Entry& call =
      ledger_.calls.emplace_back(Ledger::Entry{name, sim::thread_index(), ++time_});
  if (me().outermost == nullptr) me().outermost = &call;
  if (ledger_.is_fenced) sim::full_fence();
  act(call);
  if (ledger_.is_fenced) sim::full_fence();
  if (me().outermost == &call) me().outermost = nullptr;
  call.ended = ++time_;
}

PushStatus AuditedQueue::offer(std::uint64_t bytes, bool waits, bool from_sink) {
  Ledger::Message& message = ledger_.messages.emplace_back(
      Ledger::Message{ledger_.messages.size() + 1, bytes, from_sink ? ++streams_ : me().stream});
  record("push", [&](Ledger::Entry& call) {
    message.arrivals.push_back(&call);
    const bool overdue = has_overdue && sim::random(3) == 0;
    message.status = subject_->push({message.id, bytes, sim::thread_index(), waits, overdue});
  });
  return message.status;
}

PushStatus AuditedQueue::push(bool waits) { return offer(sim::random(4), waits, false); }

Ledger::Message& AuditedQueue::depart(std::uint64_t id) {
  if (id == 0 || id > ledger_.messages.size()) ledger_.fail("a message came out that nobody sent");
  Ledger::Message& message = ledger_.messages[id - 1];
  if (message.departures.size() == message.arrivals.size())
    ledger_.fail("#" + std::to_string(id) + " came out twice");
  message.departures.push_back(me().outermost);
  return message;
}

void AuditedQueue::end(Ledger::Message& message, std::uint64_t Stats::*fate) {
  message.end = me().outermost;
  message.fate = fate;
}

void AuditedQueue::lose(std::uint64_t id, DropReason reason) {
  if (reason == DropReason::kRefused || is_checking_credit_) return;
  me().outermost->evicted = me().outermost->evicted || reason == DropReason::kEvicted;
  end(depart(id), reason == DropReason::kEvicted ? &Stats::evicted : &Stats::expired);
  if (sink_pushes == 0) return;
  --sink_pushes;
  offer(sim::random(4), false, true);
}

bool AuditedQueue::pop(bool waits) {
  std::optional<std::uint64_t> id;
  record("pop", [&](Ledger::Entry& call) {
    id = subject_->pop(waits);
    if (id) end(depart(*id), &Stats::delivered);
    (waits ? call.found_drained : call.found_nothing) = !id;
  });
  return id.has_value();
}

bool AuditedQueue::take(bool waits) {
  settle();
  has_lent_ = true;
  std::vector<std::uint64_t> ids;
  record("take", [&](Ledger::Entry& call) {
    me().batch = subject_->take(1 + sim::random(3), waits);
    ids = me().batch->ids();
    for (auto id = ids.begin(); id != ids.end(); ++id) {
      const unsigned stream = depart(*id).stream;
      const auto has_overtaken = [&](std::uint64_t other) {
        return other > *id && ledger_.messages[other - 1].stream == stream;
      };
      if (std::any_of(ids.begin(), id, has_overtaken)) ledger_.fail("a batch is out of order");
    }
    (waits ? call.found_drained : call.found_nothing) = ids.empty();
  });
  return !ids.empty();
}

void AuditedQueue::settle() {
  if (me().batch == nullptr) return;
  const std::vector<std::uint64_t> ids = me().batch->ids();
  const std::size_t count = sim::random(static_cast<unsigned>(ids.size()) + 1);
  record("commit", [&](Ledger::Entry& /*call*/) {
    me().batch->commit(count);
    for (std::size_t i = 0; i < count; ++i) end(ledger_.messages[ids[i] - 1], &Stats::delivered);
  });
  record("give back", [&](Ledger::Entry& call) {
    for (std::size_t i = count; i < ids.size(); ++i)
      ledger_.messages[ids[i] - 1].arrivals.push_back(&call);
    me().batch.reset();
  });
}

void AuditedQueue::open_handle() {
  me().stream = ++streams_;
  record("producer",
         [this](Ledger::Entry& /*call*/) { subject_->open_handle(sim::thread_index()); });
}

void AuditedQueue::close() {
  record("close", [this](Ledger::Entry& /*call*/) { subject_->close(); });
}

void AuditedQueue::set_limits(const Limits& limits) {
  ledger_.limits.push_back(limits);
  record("set_limits", [&](Ledger::Entry& /*call*/) { subject_->set_limits(limits); });
}

void AuditedQueue::shrink() {
  record("shrink", [this](Ledger::Entry& /*call*/) { subject_->shrink(); });
}

void AuditedQueue::observe() {
  record("stats", [this](Ledger::Entry& /*call*/) {
    const Stats stats = subject_->stats();
    const Rules rules = Rules::from(ledger_.limits[0]);
    if (ledger_.limits.size() == 1 && rules.overflow != Overflow::kGrow &&
        !Load{stats.count, stats.bytes}.is_within(rules.limit)) {
      ledger_.fail("stats() showed more than the limit");
    }
  });
}

std::uint64_t AuditedQueue::ended() const {
  return static_cast<std::uint64_t>(
      std::ranges::count_if(ledger_.messages, [](auto& each) { return each.end != nullptr; }));
}

std::uint64_t AuditedQueue::queued() const {
  return static_cast<std::uint64_t>(std::ranges::count_if(ledger_.messages, [](auto& each) {
    return each.status == PushStatus::kAccepted && each.end == nullptr;
  }));
}

void AuditedQueue::check() {
  sink_pushes = 0;
  const Stats stats = subject_->stats();
  if (stats.count != queued() || subject_->size() != queued())
    ledger_.fail("the size is wrong at rest");
  // What was lent while the limits were lowered stays, even once it has been given back.
  const Rules rules = Rules::from(ledger_.limits.back());
  if (rules.evicts() && !(has_lent_ && ledger_.limits.size() > 1) &&
      !Load{stats.count, stats.bytes}.is_within(rules.limit)) {
    ledger_.fail("over the limit at rest");
  }
  while (pop()) {
  }
  ledger_.audit(subject_->stats());
  if (rules.overflow != Overflow::kGrow && !subject_->closed()) check_credit();
}

void AuditedQueue::check_credit() {
  is_checking_credit_ = true;
  const Limits& limits = ledger_.limits.back();
  const std::uint64_t count = limits.max_count.value_or(1);
  for (std::uint64_t i = 1; i <= count; ++i)
    subject_->push({.id = i, .bytes = i == count ? limits.max_bytes.value_or(0) : 0});
  if (subject_->size() != count) ledger_.fail("credit was lost");
  subject_->push({.id = count + 1, .bytes = 1});
  const Stats stats = subject_->stats();
  if (!Load{subject_->size(), stats.bytes}.is_within(Rules::from(limits).limit))
    ledger_.fail("credit was made up");
}

}  // namespace weir::test
