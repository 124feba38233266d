#include "tools/weir/commands/soak/audit.h"

#include <bit>
#include <initializer_list>
#include <tuple>

#include "tools/weir/base/io/status.h"

namespace weir::tool::soak {
namespace {

template <class... Pieces>
absl::Status fault(const Pieces&... pieces) {
  return absl::DataLossError(io::cat(pieces...));
}

Messages gather(const Phase& phase, const Evidence& evidence,
                std::initializer_list<Messages Witness::*> kinds) {
  Messages all(phase);
  for (const Witness& witness : evidence.witnesses) {
    for (const auto kind : kinds) {
      const Messages& some = witness.*kind;
      if (some.count == 0) continue;
      for (std::size_t i = 0; i < all.bits.size(); ++i) all.bits[i] |= some.bits[i];
      all.count += some.count;
      all.bytes += some.bytes;
    }
  }
  return all;
}

absl::Status match(const char* answer, const Messages& in, const Messages& out) {
  for (std::size_t i = 0; i < in.bits.size(); ++i) {
    if (in.bits[i] == out.bits[i]) continue;
    const auto bit = static_cast<unsigned>(std::countr_zero(in.bits[i] ^ out.bits[i]));
    if ((in.bits[i] >> bit & 1) != 0) return fault(answer, " message ", i * 64 + bit, " was lost");
    return fault("message ", i * 64 + bit, " came out as ", answer, ", which it was not");
  }
  if (in.count == out.count) return absl::OkStatus();
  return fault(answer, " messages were duplicated: ", in.count, " went in and ", out.count,
               " came out");
}

absl::Status check_stats(const Phase& phase, const Evidence& evidence) {
  const Stats& stats = evidence.stats;
  for (const auto& [name, kind, count, bytes] :
       {std::tuple("accepted", &Witness::accepted, stats.accepted, stats.accepted_bytes),
        {"rejected", &Witness::rejected, stats.rejected, stats.rejected_bytes},
        {"delivered", &Witness::delivered, stats.delivered, stats.delivered_bytes},
        {"evicted", &Witness::evicted, stats.evicted, stats.evicted_bytes},
        {"expired", &Witness::expired, stats.expired, stats.expired_bytes}}) {
    const Messages seen = gather(phase, evidence, {kind});
    if (seen.count == count && seen.bytes == bytes) continue;
    return fault("stats() says ", count, " ", name, " (", bytes, " bytes), but the threads saw ",
                 seen.count, " (", seen.bytes, " bytes)");
  }
  if (stats.count != 0 || stats.bytes != 0 || evidence.pool_bytes != 0) {
    return fault("the drained queue still counts ", stats.count, " messages, ", stats.bytes,
                 " bytes, and ", evidence.pool_bytes, " bytes of its pool");
  }
  const bool may_evict = phase.changing_limits || phase.limits.overflow == Overflow::kDropOldest;
  if ((stats.evicted > 0 && !may_evict) || (stats.expired > 0 && !phase.expiry)) {
    return fault("it had no cause to drop messages, but evicted ", stats.evicted, " and expired ",
                 stats.expired);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status audit(const Phase& phase, const Evidence& evidence) {
  for (const Witness& witness : evidence.witnesses) {
    if (!witness.complaint.empty()) return fault(witness.complaint);
  }
  WEIR_RETURN_IF_ERROR(
      match("accepted", gather(phase, evidence, {&Witness::accepted}),
            gather(phase, evidence, {&Witness::delivered, &Witness::evicted, &Witness::expired})));
  WEIR_RETURN_IF_ERROR(match("refused", gather(phase, evidence, {&Witness::rejected}),
                             gather(phase, evidence, {&Witness::returned})));
  return check_stats(phase, evidence);
}

}  // namespace weir::tool::soak
