#include "bench/suites/queue/session.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "bench/suites/queue/keys.h"

namespace weir::bench {
namespace {

std::uint64_t shard_count(const Setup& setup) { return std::max<std::uint64_t>(setup.shards, 1); }

}  // namespace

Session::Session(const Traffic& traffic, const Contender& contender, std::uint64_t seed)
    : traffic_(traffic),
      contender_(contender),
      lanes_(traffic.producers * shard_count(traffic.setup)),
      keys_(traffic.producers) {
  const bool pops = traffic.producers_pop();
  Setup setup = traffic.setup;
  setup.producers = traffic.producers;
  setup.consumers = traffic.consumers + (pops ? traffic.producers : 0) + 1;  // And the last drain.
  HeapPayload::words = (setup.heap_bytes + 7) / 8;
  subject_ = contender.make(setup);
  for (std::size_t i = 0; i < traffic.producers; ++i) {
    if (setup.shards > 0) keys_[i] = draw_keys(traffic.keys, setup.shards, i, seed);
    ports_.push_back(subject_->open({.pushes = true,
                                     .pops = pops,
                                     .first_lane = i * shard_count(setup),
                                     .lanes = lanes_,
                                     .keys = keys_[i]}));
    ports_.back()->set_sizes(setup.sizes);
  }
  for (std::size_t i = 0; i < traffic.consumers; ++i) {
    ports_.push_back(subject_->open({.pops = true, .lanes = lanes_}));
  }
  thread_discards = {};
}

void Session::collect_discards() {
  const std::lock_guard lock(discards_mutex_);
  const Discards own = std::exchange(thread_discards, {});
  discards_.dropped += own.dropped;
  discards_.refused += own.refused;
}

absl::Status Session::finish(Sample& sample) {
  Accounts accounts;
  for (const auto& port : ports_) {
    const Ledger ledger = port->ledger();
    accounts.traffic.accepted += ledger.accepted;
    accounts.traffic.delivered += ledger.delivered;
    accounts.traffic.rejected += ledger.rejected;
    accounts.traffic.reordered += ledger.reordered;
  }
  // Bounded, in case the queue never runs dry.
  const std::unique_ptr<Port> drain = subject_->open({.pops = true, .lanes = lanes_});
  drain->pop(accounts.traffic.accepted.count + 1);
  accounts.drained = drain->ledger();
  collect_discards();
  accounts.discards = discards_;

  const auto add = [&sample](const char* name, std::uint64_t value) {
    sample.counters[name] += static_cast<double>(value);
  };
  add("offered", accounts.traffic.accepted.count + accounts.traffic.rejected);
  add("accepted", accounts.traffic.accepted.count);
  add("delivered", accounts.traffic.delivered.count);
  add("evicted", accounts.discards.dropped.count);
  add("rejected", accounts.traffic.rejected);
  add("remaining", accounts.drained.delivered.count);
  if (!contender_.keeps_order) {
    add("reordered", accounts.traffic.reordered + accounts.drained.reordered);
  }
  absl::Status status = check_messages(accounts);
  status.Update(check_answers(accounts));
  return status;
}

absl::Status Session::check_messages(const Accounts& accounts) const {
  const MessageSet& in = accounts.traffic.accepted;
  MessageSet out = accounts.traffic.delivered;
  out += accounts.discards.dropped;
  out += accounts.drained.delivered;
  if (out.count < in.count) {
    return absl::InternalError(
        absl::StrCat("lost ", in.count - out.count, " of ", in.count, " accepted messages"));
  }
  if (out.count > in.count) {
    return absl::InternalError(
        absl::StrCat("duplicated messages: ", in.count, " went in and ", out.count, " came out"));
  }
  if (out.checksum != in.checksum) {
    return absl::InternalError("the messages that came out are not the ones that went in");
  }
  const std::uint64_t reordered = accounts.traffic.reordered + accounts.drained.reordered;
  if (reordered > 0 && (contender_.keeps_order || ports_.size() == 1)) {
    return absl::InternalError(
        absl::StrCat("reordered ", reordered, " messages within their producer's sequence"));
  }
  return absl::OkStatus();
}

absl::Status Session::check_answers(const Accounts& accounts) const {
  const Setup& setup = traffic_.setup;
  const Ledger& left = accounts.drained;
  const std::uint64_t rejected = accounts.traffic.rejected;
  const std::uint64_t dropped = accounts.discards.dropped.count;
  const auto exceeds = [&](std::uint64_t value, std::optional<std::uint64_t> limit) {
    return limit && value > *limit * (setup.limits_in_total ? 1 : shard_count(setup));
  };
  const bool unbounded = contender_.guarantees.role == Role::kBare ||
                         setup.overflow == Overflow::kGrow || setup.spills;
  if (!unbounded && (exceeds(left.delivered.count, setup.max_count) ||
                     exceeds(left.delivered_bytes, setup.max_bytes))) {
    return absl::InternalError(absl::StrCat("ended above its limits, with ", left.delivered.count,
                                            " messages of ", left.delivered_bytes, " bytes"));
  }

  const bool hands_over = setup.overflow == Overflow::kDropIncoming;
  const bool may_refuse = hands_over || setup.overflow == Overflow::kReject;
  if ((rejected > 0 && !may_refuse) || (dropped > 0 && setup.overflow != Overflow::kDropOldest) ||
      accounts.discards.refused != (hands_over ? rejected : 0)) {
    return absl::InternalError(absl::StrCat(
        "did not follow ", std::string(to_string(setup.overflow)), ": it refused ", rejected,
        ", evicted ", dropped, " and gave the sink ", accounts.discards.refused, " refusals"));
  }

  const OwnCounts seen{.accepted = accounts.traffic.accepted.count,
                       .delivered = accounts.traffic.delivered.count + left.delivered.count,
                       .dropped = dropped,
                       .rejected = rejected};
  const OwnCounts own = subject_->own_counts().value_or(seen);
  if (own != seen) {
    const auto text = [](const OwnCounts& counts) {
      return absl::StrCat(counts.accepted, " accepted, ", counts.delivered, " delivered, ",
                          counts.dropped, " evicted, ", counts.rejected, " rejected");
    };
    return absl::InternalError(
        absl::StrCat("its statistics say ", text(own), ", but its callers saw ", text(seen)));
  }
  return absl::OkStatus();
}

}  // namespace weir::bench
