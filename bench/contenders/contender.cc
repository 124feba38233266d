#include "bench/contenders/contender.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <set>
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
         provides(setup.sleeps, kCanSleep) && (setup.sleeps || !only_sleeps) &&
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

std::string check_names(const std::vector<Contender>& contenders) {
  const auto is_plain = [](const std::string& name) {
    return std::all_of(name.begin(), name.end(), [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-';
    });
  };
  std::set<std::pair<std::string, std::string>> seen;
  for (const Contender& each : contenders) {
    if (each.name.empty()) return "every queue needs a WEIR_BENCH_QUEUE that gives it a name";
    for (const std::string& name : {each.name, each.own_payload}) {
      if (!is_plain(name)) return "the name \"" + name + "\" may hold only letters, digits and _.-";
    }
    for (const char* taken : {"8B", "64B", "heap"}) {
      if (each.own_payload == taken)
        return "the payload name \"" + each.own_payload + "\" is taken";
    }
    if (!seen.emplace(each.name, each.own_payload).second) {
      return "the name \"" +
             (each.name == "weir" && !each.own_payload.empty() ? each.own_payload : each.name) +
             "\" is taken";
    }
  }
  return "";
}

}  // namespace weir::bench
