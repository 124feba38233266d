#include "bench/contenders/peer.h"

namespace weir::bench {
namespace {

std::string followed_by(const std::string& list, const std::string& more) {
  return more.empty() ? list : list + ", " + more;
}

}  // namespace

Guarantees limited_guarantees(const std::string& lacks) {
  return {.role = Role::kPeer,
          .has = "count limit, byte limit",
          .lacks = followed_by("truthful empty, atomic eviction, statistics", lacks)};
}

Guarantees bare_guarantees(const std::string& lacks) {
  return {.role = Role::kBare,
          .has = "a capacity",
          .lacks = followed_by("byte limit, atomic eviction, statistics", lacks)};
}

std::vector<Contender> list_peer(const PeerFacts& facts, const PeerMakers& makers) {
  const Abilities common = kCanShare | (makers.batches ? kCanBatch : 0);
  const Abilities with_limits =
      common | kCanLimitBytes | kCanDropIncoming | kCanEvict | kCanCarryAnything | kCanShard;
  const auto limited = [&](const char* suffix, Contender::Make make) {
    const bool plain = *suffix == '\0';
    return Contender{.name = facts.name + suffix,
                     .guarantees = limited_guarantees(facts.lacks),
                     // Growing needs no wrapper, so the three would be the same.
                     .abilities = with_limits | (plain && facts.unbounded ? kCanGrow : 0),
                     .make = make,
                     .promises = facts.promises | kByteLimit,
                     .keeps_order = facts.keeps_order,
                     .waits_to_evict = true,
                     .library = facts.name};
  };
  std::vector all{limited("", makers.split), limited("-backoff", makers.back_off),
                  limited("-counter", makers.one_word)};
  if (makers.bare == nullptr) return all;
  all.push_back({.name = facts.name + "-bare",
                 .guarantees = bare_guarantees(facts.lacks),
                 .abilities = common | (facts.bare_evicts ? kCanEvict : 0),
                 .make = makers.bare,
                 .promises = facts.promises,
                 .keeps_order = facts.keeps_order,
                 .library = facts.name});
  return all;
}

}  // namespace weir::bench
