#include "bench/contenders/contender.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace weir::bench {
namespace {

std::vector<std::vector<Contender> (*)()>& contender_lists() {
  static std::vector<std::vector<Contender> (*)()> lists;
  return lists;
}

}  // namespace

std::uint64_t Setup::most_queued() const noexcept {
  constexpr std::uint64_t kNoLimit = ~std::uint64_t{0};
  return std::min(max_count.value_or(kNoLimit), max_bytes.value_or(kNoLimit) / sizes.smallest);
}

Port::Port(const PortSpec& spec) {
  // Padded, so that the heap puts no other thread's data on the same lines.
  constexpr std::size_t kPadding = kLineIsolation / sizeof(MessageId);
  const std::uint64_t lanes = std::bit_ceil(spec.lanes);
  latest_.resize(lanes + 2 * kPadding);
  receiver_ = {.latest = &latest_[kPadding], .lane_mask = lanes - 1};
  sender_ = {.stamp = spec.first_lane << kLaneShift | MessageId{1} << kSequenceShift};
}

Port::~Port() = default;

bool Contender::can_run(const Setup& setup) const {
  const auto provides = [this](bool needed, Abilities ability) {
    return !needed || (abilities & ability) != 0;
  };
  return setup.own_payload == own_payload && provides(!setup.max_count, kCanLimitBytes) &&
         provides(setup.overflow == Overflow::kDropIncoming, kCanDropIncoming) &&
         provides(setup.overflow == Overflow::kDropOldest, kCanEvict) &&
         provides(setup.overflow == Overflow::kBlock, kCanBlock) &&
         provides(setup.overflow == Overflow::kGrow, kCanGrow) &&
         provides(setup.payload != PayloadKind::kWord, kCanCarryAnything) &&
         provides(setup.shards > 0, kCanShard) && provides(setup.batches, kCanBatch) &&
         provides(!setup.spsc, kCanShare) && provides(setup.pool || setup.ttl, kCanPoolAndExpire);
}

ContenderSource::ContenderSource(std::vector<Contender> (*list)()) noexcept {
  contender_lists().push_back(list);
}

std::vector<Contender> ContenderSource::collect() {
  std::vector<Contender> all;
  for (const auto list : contender_lists()) {
    for (Contender& contender : list()) all.push_back(std::move(contender));
  }
  std::sort(all.begin(), all.end(), [](const Contender& a, const Contender& b) {
    return std::tie(a.guarantees.role, a.name) < std::tie(b.guarantees.role, b.name);
  });
  return all;
}

}  // namespace weir::bench
