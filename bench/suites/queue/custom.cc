#include "bench/suites/queue/custom.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "bench/suites/queue/rows.h"

namespace weir::bench {
namespace {

Setup setup_of(const CustomCase& asked) {
  Setup setup{.overflow = asked.overflow, .own_payload = asked.own_payload};
  if (asked.max_count || asked.max_bytes) {
    setup.max_count = asked.max_count;
    setup.max_bytes = asked.max_bytes;
  }
  if (const std::optional<std::uint64_t> bytes = asked.payload_bytes) {
    setup.payload = *bytes <= 8    ? PayloadKind::kWord
                    : *bytes <= 64 ? PayloadKind::kLine
                                   : PayloadKind::kHeap;
    setup.heap_bytes = *bytes;
    setup.sizes = {.smallest = *bytes, .mask = 0};
  }
  // A user's payload states its own sizes, so plan for any.
  if (!asked.own_payload.empty()) setup.sizes = {.smallest = 1, .mask = 0};
  return setup;
}

absl::Status check_custom(const CustomCase& asked, const Setup& setup) {
  // Every peer allocates for the limit in every row, and some cases fill it.
  constexpr std::uint64_t kMostQueued = 1 << 20;
  constexpr std::uint64_t kMostHeldBytes = 1 << 30;
  const auto refuse = [](const auto&... pieces) {
    return absl::InvalidArgumentError(absl::StrCat(pieces...));
  };
  const std::uint64_t largest = setup.sizes.smallest + setup.sizes.mask;
  if (asked.consumers == 0 && asked.overflow != Overflow::kDropOldest) {
    return refuse("with no consumer, only --overflow=drop-oldest can go on accepting messages");
  }
  if (!asked.own_payload.empty()) {
    if (asked.payload_bytes) return refuse("give --payload or --payload-bytes, not both");
    if (!asked.max_count && asked.max_bytes) return refuse("--payload needs --max-count too");
    if (!own_payloads().contains(asked.own_payload)) {
      return refuse("this program has no WEIR_BENCH_PAYLOAD named \"", asked.own_payload, "\"");
    }
  }
  if (setup.max_bytes && *setup.max_bytes < largest) {
    return refuse("a message of ", largest, " bytes never fits --max-bytes=", *setup.max_bytes,
                  "; --payload-bytes sets its size");
  }
  if (setup.most_queued() > kMostQueued ||
      setup.most_queued() * setup.heap_bytes > kMostHeldBytes) {
    return refuse("the limits admit ", setup.most_queued(), " messages; at most ", kMostQueued,
                  ", and 1 GiB of them, can be measured");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Registry> custom_rows(const CustomCase& asked, Topology topology) {
  const Setup setup = setup_of(asked);
  if (absl::Status status = check_custom(asked, setup); !status.ok()) return status;
  const bool evicts = asked.overflow == Overflow::kDropOldest;
  const bool works = asked.work_ns > 0;
  const std::uint64_t consumer_work_ns =
      asked.consumer_work_ns.value_or(asked.work_ns * asked.consumers / asked.producers / 4);
  const bool falls_behind =
      asked.consumers == 0 || consumer_work_ns * asked.producers > asked.work_ns * asked.consumers;
  const Traffic traffic{.pattern = works && asked.consumers > 0 ? Pattern::kFeed
                                   : evicts                     ? Pattern::kEvict
                                                                : Pattern::kStream,
                        .setup = setup,
                        .producers = asked.producers,
                        .consumers = asked.consumers,
                        .placement = topology.place(asked.producers + asked.consumers),
                        .work_ns = asked.work_ns,
                        .consumer_work_ns = consumer_work_ns,
                        .starts_full = falls_behind && asked.overflow != Overflow::kGrow};
  // A bare queue has a capacity, and nothing else.
  const bool with_bare_peers = !asked.max_bytes;
  Registry registry(std::move(topology));
  add_case(registry,
           {.name = case_name("custom", traffic),
            .traffic = traffic,
            .with_bare_peers = with_bare_peers},
           asked.needs);
  return registry;
}

}  // namespace weir::bench
