#include "tests/engine/checks/ledger.h"

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "weir/internal/core/rules.h"

namespace weir::test {
namespace {

using internal::Level;
using internal::Rules;
using Entry = Ledger::Entry;
using Message = Ledger::Message;

struct Breach {
  std::string cause;
};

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

void audit_fates(const Ledger& ledger, const std::optional<Stats>& stats) {
  Stats seen;
  for (const Message& message : ledger.messages) {
    if (message.is_accepted() != (message.end != nullptr))
      throw Breach{name_of(message) + " was lost, or came out though it was refused"};
    if (message.is_withdrawn) continue;
    ++(message.is_accepted() ? seen.accepted : seen.rejected);
    (message.is_accepted() ? seen.accepted_bytes : seen.rejected_bytes) += message.bytes;
    if (message.is_accepted()) ++(seen.*message.fate);
  }
  for (const auto member :
       {&Stats::count, &Stats::bytes, &Stats::accepted, &Stats::accepted_bytes, &Stats::rejected,
        &Stats::rejected_bytes, &Stats::delivered, &Stats::evicted, &Stats::expired}) {
    if (stats && (*stats).*member != seen.*member) throw Breach{"the statistics do not add up"};
  }
}

void audit_limits(const Ledger& ledger, const Stats& stats) {
  Level most;
  for (const Limits& limits : ledger.limits) {
    if (limits.overflow == Overflow::kGrow) return;
    most = most.at_least(Rules::from(limits).limit);
  }
  if (!Level{stats.peak_count, stats.peak_bytes}.is_within(most))
    throw Breach{"a peak is over the limit"};
  for (const Entry& call : ledger.calls) {
    Level sure;
    for (const Message& message : ledger.messages) {
      if (message.is_accepted() && message.arrivals[0]->ended <= call.ended &&
          call.ended < message.end->began) {
        sure += {1, message.bytes};
      }
    }
    if (!sure.is_within(most)) throw Breach{"over the limit at " + std::to_string(call.ended)};
  }
}

// The messages, and the credit of other calls, that can have taken room during the call.
Level possible_load(const Ledger& ledger, const Entry& call, Level limit) {
  Level possible;
  for (const Message& message : ledger.messages) {
    const Entry& last = message.is_accepted() ? *message.end : *message.arrivals[0];
    if (message.arrivals[0]->began < call.ended && !happens_before(ledger, last, call))
      possible += {1, message.bytes};
  }
  std::set<unsigned> rivals;
  std::set<unsigned> pushers;
  for (const Entry& other : ledger.calls) {
    if (other.thread == call.thread || other.began > call.ended ||
        happens_before(ledger, other, call))
      continue;
    if (!other.holds_no_credit) rivals.insert(other.thread);
    if (other.name.starts_with("push")) pushers.insert(other.thread);
  }
  if (ledger.skips_cells) possible += {pushers.size(), 0};
  // Each may have one lot in hand, and a lot is never more than half of the limit.
  for (std::size_t i = 0; i < rivals.size() && ledger.most_lot != 0; ++i)
    possible += Level{ledger.most_lot, limit.bytes}.at_most(limit / 2);
  return possible;
}

void audit_refusal(const Ledger& ledger, const Message& refused, Rules rules) {
  const Entry& push = *refused.arrivals[0];
  Level load = possible_load(ledger, push, rules.limit);
  for (const Message& message : ledger.messages) {
    if (rules.evicts() && is_on_offer_throughout(ledger, message, push)) load -= {1, message.bytes};
  }
  if (load.is_within(rules.limit))
    throw Breach{name_of(refused) + " was refused though there was room, or a victim"};
}

// Even with all of its other victims gone, the queue must have been too full for the largest.
void audit_evictions(const Ledger& ledger, const Entry& call, Rules rules) {
  Level victims;
  Level largest;
  for (const Message& message : ledger.messages) {
    if (message.end != &call || message.fate != &Stats::evicted) continue;
    victims += {1, message.bytes};
    largest = largest.at_least({1, message.bytes});
  }
  if (victims.count == 0) return;
  const Level load = possible_load(ledger, call, rules.limit) - victims + largest;
  if (!rules.evicts() || load.is_within(rules.limit))
    throw Breach{"a needless eviction at " + std::to_string(call.began)};
}

void audit_overflow(const Ledger& ledger) {
  if (ledger.limits.size() > 1) return;
  const Rules rules = Rules::from(ledger.limits[0]);
  for (const Message& message : ledger.messages) {
    if (message.status == PushStatus::kCountLimit || message.status == PushStatus::kByteLimit)
      audit_refusal(ledger, message, rules);
  }
  for (const Entry& call : ledger.calls) audit_evictions(ledger, call, rules);
}

bool must_precede(const Ledger& ledger, const Message& earlier, const Message& later) {
  if (earlier.stream == later.stream) return earlier.id < later.id;
  return ledger.has_one_order && happens_before(ledger, *earlier.arrivals[0], *later.arrivals[0]);
}

void audit_order(const Ledger& ledger) {
  for (const Message& later : ledger.messages) {
    for (const Message& earlier : ledger.messages) {
      if (!must_precede(ledger, earlier, later)) continue;
      for (const Entry* departure : later.departures) {
        // A message that has been given back shields none from expiry.
        if (departure == later.end && later.fate == &Stats::expired) continue;
        if (is_on_offer_throughout(ledger, earlier, *departure))
          throw Breach{name_of(later) + " overtook " + name_of(earlier)};
      }
    }
  }
}

// Whether messages were surely queued, in turn, all through the call.
bool is_covered(const Ledger& ledger, const Entry& call) {
  std::uint64_t until = call.began;
  for (std::uint64_t before = 0; std::exchange(before, until) != until;) {
    for (const Message& message : ledger.messages) {
      for (std::size_t i = 0; i < message.departures.size(); ++i) {
        if (message.arrivals[i]->ended < until)
          until = std::max(until, message.departures[i]->began);
      }
    }
  }
  return until > call.ended;
}

void audit_emptiness(const Ledger& ledger) {
  for (const Entry& call : ledger.calls) {
    const std::string name = "the call at " + std::to_string(call.began);
    for (const Message& message : ledger.messages) {
      if (call.found_nothing && is_on_offer_throughout(ledger, message, call))
        throw Breach{name + " missed " + name_of(message)};
      if (call.found_drained && message.is_accepted() &&
          call.ended < message.departures.back()->began) {
        throw Breach{name_of(message) + " came out of a queue that was closed and drained"};
      }
    }
    if (call.found_nothing && ledger.has_exact_empty && ledger.is_fenced &&
        is_covered(ledger, call))
      throw Breach{name + " missed every message of a queue that was never empty"};
  }
}

void audit_closing(const Ledger& ledger) {
  for (const Message& message : ledger.messages) {
    if (message.is_withdrawn) continue;
    const Entry& push = *message.arrivals[0];
    bool may_be_closed = false;
    for (const Entry& call : ledger.calls) {
      if (call.name != "close") continue;
      may_be_closed = may_be_closed || call.began < push.ended;
      if (happens_before(ledger, call, push) && message.status != PushStatus::kClosed)
        throw Breach{name_of(message) + " was not told that the queue is closed"};
    }
    if (message.status == PushStatus::kClosed && !may_be_closed)
      throw Breach{name_of(message) + " was told that an open queue is closed"};
  }
}

}  // namespace

std::string Ledger::audit(const std::optional<Stats>& stats) const {
  try {
    audit_fates(*this, stats);
    audit_limits(*this, stats.value_or(Stats{}));
    audit_overflow(*this);
    audit_order(*this);
    audit_emptiness(*this);
    audit_closing(*this);
  } catch (const Breach& breach) {
    return breach.cause;
  }
  return "";
}

std::string Ledger::describe() const {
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
            << " bytes: " << (message.is_withdrawn ? "withdrawn" : to_string(message.status));
      }
      if (std::ranges::count(message.departures, &call) > 0 || message.end == &call)
        out << " -" << name_of(message);
    }
  }
  return out.str() + (is_fenced ? "\nwith fences" : "");
}

}  // namespace weir::test
