#include "tests/engine/checks/ledger.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "tests/engine/checks/model_sync.h"
#include "weir/internal/budget/load.h"

namespace weir::test {
namespace {

using internal::Load;
using internal::Rules;
using Entry = Ledger::Entry;
using Message = Ledger::Message;

// A full purse and one more refund.
constexpr std::uint64_t kMostThatACallHolds = 2 * ModelSync::kMaxLotMessages + 2;

bool is_accepted(const Message& message) { return message.status == PushStatus::kAccepted; }
std::string name_of(const Message& message) { return "#" + std::to_string(message.id); }

bool happens_before(const Ledger& ledger, const Entry& first, const Entry& second) {
  return first.ended < second.began && (ledger.is_fenced || first.thread == second.thread);
}

bool is_on_offer_throughout(const Ledger& ledger, const Message& message, const Entry& call) {
  for (std::size_t i = 0; i < message.departures.size(); ++i) {
    if (happens_before(ledger, *message.arrivals[i], call) &&
        call.ended < message.departures[i]->began) {
      return true;
    }
  }
  return false;
}

void audit_fates(const Ledger& ledger, const Stats& stats) {
  Stats seen;
  for (const Message& message : ledger.messages) {
    if (is_accepted(message) != (message.end != nullptr))
      ledger.fail(name_of(message) + " was lost, or came out though it was refused");
    ++(is_accepted(message) ? seen.accepted : seen.rejected);
    (is_accepted(message) ? seen.accepted_bytes : seen.rejected_bytes) += message.bytes;
    if (is_accepted(message)) ++(seen.*message.fate);
  }
  for (const auto member :
       {&Stats::count, &Stats::bytes, &Stats::accepted, &Stats::accepted_bytes, &Stats::rejected,
        &Stats::rejected_bytes, &Stats::delivered, &Stats::evicted, &Stats::expired}) {
    if (stats.*member != seen.*member) ledger.fail("the statistics do not add up");
  }
}

void audit_limits(const Ledger& ledger, const Stats& stats) {
  Load most;
  for (const Limits& limits : ledger.limits) {
    if (limits.overflow == Overflow::kGrow) return;
    most = most.at_least(Rules::from(limits).limit);
  }
  if (!Load{stats.peak_count, stats.peak_bytes}.is_within(most))
    ledger.fail("a peak is over the limit");
  for (const Entry& call : ledger.calls) {
    Load sure;
    for (const Message& message : ledger.messages) {
      if (is_accepted(message) && message.arrivals[0]->ended <= call.ended &&
          call.ended < message.end->began) {
        sure += {1, message.bytes};
      }
    }
    if (!sure.is_within(most)) ledger.fail("over the limit at " + std::to_string(call.ended));
  }
}

// Whether the messages, and the credit that other calls may hold, can have been beyond the limit.
bool may_have_been_full(const Ledger& ledger, const Entry& call, Load limit) {
  Load possible;
  for (const Message& message : ledger.messages) {
    const Entry& last = is_accepted(message) ? *message.end : *message.arrivals[0];
    if (message.arrivals[0]->began < call.ended && !happens_before(ledger, last, call))
      possible += {1, message.bytes};
  }
  std::set<unsigned> rivals;
  for (const Entry& other : ledger.calls) {
    if (&other != &call && other.began < call.ended && !happens_before(ledger, other, call))
      rivals.insert(other.thread);
  }
  // A lot's bytes are a share of what is free, and so are not bounded here.
  if (!rivals.empty() && limit.bytes != internal::kUnlimited) return true;
  return !(possible + Load{rivals.size() * kMostThatACallHolds, 0}).is_within(limit);
}

void audit_overflow(const Ledger& ledger) {
  if (ledger.limits.size() > 1) return;
  const Rules rules = Rules::from(ledger.limits[0]);
  for (const Message& message : ledger.messages) {
    if ((message.status == PushStatus::kCountLimit || message.status == PushStatus::kByteLimit) &&
        !may_have_been_full(ledger, *message.arrivals[0], rules.limit)) {
      ledger.fail(name_of(message) + " was refused though there was room");
    }
  }
  for (const Entry& call : ledger.calls) {
    if (call.evicted && !(rules.evicts() && may_have_been_full(ledger, call, rules.limit)))
      ledger.fail("a needless eviction at " + std::to_string(call.began));
  }
}

void audit_order(const Ledger& ledger) {
  for (const Message& later : ledger.messages) {
    for (const Message& earlier : ledger.messages) {
      if (earlier.id >= later.id || earlier.stream != later.stream) continue;
      for (const Entry* departure : later.departures) {
        // A message that has been given back shields none from expiry.
        if (departure == later.end && later.fate == &Stats::expired) continue;
        if (is_on_offer_throughout(ledger, earlier, *departure))
          ledger.fail(name_of(later) + " overtook " + name_of(earlier));
      }
    }
  }
}

void audit_emptiness(const Ledger& ledger) {
  for (const Entry& call : ledger.calls) {
    for (const Message& message : ledger.messages) {
      if (call.found_nothing && is_on_offer_throughout(ledger, message, call))
        ledger.fail("the call at " + std::to_string(call.began) + " missed " + name_of(message));
      if (call.found_drained && is_accepted(message) &&
          call.ended < message.departures.back()->began) {
        ledger.fail(name_of(message) + " came out of a queue that was closed and drained");
      }
    }
  }
}

void audit_closing(const Ledger& ledger) {
  for (const Message& message : ledger.messages) {
    const Entry& push = *message.arrivals[0];
    bool may_be_closed = false;
    for (const Entry& call : ledger.calls) {
      if (call.name != "close") continue;
      may_be_closed = may_be_closed || call.began < push.ended;
      if (happens_before(ledger, call, push) && message.status != PushStatus::kClosed)
        ledger.fail(name_of(message) + " was not told that the queue is closed");
    }
    if (message.status == PushStatus::kClosed && !may_be_closed)
      ledger.fail(name_of(message) + " was told that an open queue is closed");
  }
}

}  // namespace

void Ledger::audit(const Stats& stats) const {
  audit_fates(*this, stats);
  audit_limits(*this, stats);
  audit_overflow(*this);
  audit_order(*this);
  audit_emptiness(*this);
  audit_closing(*this);
}

void Ledger::fail(const std::string& cause) const {
  std::ostringstream out;
  for (const Limits& each : limits) {
    out << '\n'
        << to_string(each.overflow) << " count "
        << static_cast<std::int64_t>(each.max_count.value_or(-1)) << " bytes "
        << static_cast<std::int64_t>(each.max_bytes.value_or(-1));
  }
  for (const Entry& call : calls) {
    out << "\nthread " << call.thread << " [" << call.began << ", " << call.ended << "] "
        << call.name;
    for (const Message& message : messages) {
      if (message.arrivals[0] == &call) {
        out << ' ' << name_of(message) << " of " << message.bytes
            << " bytes: " << to_string(message.status);
      }
      if (std::ranges::count(message.departures, &call) > 0 || message.end == &call)
        out << " -" << name_of(message);
    }
  }
  sim::fail(cause + out.str());
}

}  // namespace weir::test
