// Express calls that have to deal with a lease first: their own, a rival's, or one on the other end
// that may hide the answer.
#pragma once

#include <cstdint>

#include "weir/internal/core.h"
#include "weir/internal/express.h"

namespace weir::internal {

// Whether an Express try that ends so should go on here.
constexpr bool is_contested(Try outcome) noexcept {
  return outcome == Try::kLeaseAtStake || outcome == Try::kHidden || outcome == Try::kMoved;
}

template <class T, class Sync>
[[gnu::noinline]] Try contest_push(Core<T, Sync>& core, Caller<Sync>& record, T& message,
                                   std::uint64_t bytes) noexcept {
  Lease<Sync>& lease = core.chain.tail_lease();
  if (!lease.is_held_by(record.claims.tail)) core.tail_holder.forget();
  core.take_turn_at_tail(record);
  // The holder stands aside when a rival asks for the lease, so busy threads take turns.
  while (lease.is_in_the_way(record.claims.tail) && lease.end_for_use(record.claims.tail)) {
    record.free_losses = 0;
    core.back_off_from_tail(record);
  }
  for (bool waited = false;;) {
    const Try outcome = Express<T, Sync, true>(core, record).push(message, bytes);
    if (!is_contested(outcome)) return outcome;
    if (outcome == Try::kHidden) {
      core.chain.head_lease().catch_up(record.claims.head, record.known.base_end.load(kRelaxed),
                                       waited);
    }
  }
}

// `outcome` is that of the last try.
template <class T, class Sync>
[[gnu::noinline]] Try contest_pop(Core<T, Sync>& core, Caller<Sync>& record, Try outcome,
                                  Node<T, Sync>*& taken) noexcept {
  Lease<Sync>& lease = core.chain.head_lease();
  if (!lease.is_held_by(record.claims.head)) core.head_holder.forget();
  core.take_turn_at_head(record);
  // To stand aside for an evicting producer would lose messages.
  while (lease.is_in_the_way(record.claims.head) && lease.end_for_use(record.claims.head) &&
         !core.may_evict()) {
    record.free_losses = 0;
    core.back_off_from_head(record);
  }
  bool waited = false;
  do {
    if (outcome == Try::kHidden) {
      core.chain.tail_lease().catch_up(record.claims.tail, core.chain.head_place().position(),
                                       waited);
    }
    outcome = Express<T, Sync, true>(core, record).pop(taken);
  } while (is_contested(outcome));
  return outcome;
}

}  // namespace weir::internal
