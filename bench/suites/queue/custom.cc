#include "bench/suites/queue/custom.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "bench/suites/queue/curves.h"
#include "bench/suites/queue/rows.h"

namespace weir::bench {
namespace {

constexpr std::uint64_t kUsualWorkNs = 200;

bool is_paced(const CustomCase& asked) { return asked.finds_rate || !asked.rates.empty(); }

Setup setup_of(const CustomCase& asked) {
  Setup setup{.overflow = asked.overflow.value_or(Overflow::kReject),
              .own_payload = asked.own_payload};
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
  if (is_paced(asked) && asked.work_ns) return refuse("give --rate or --work, not both");
  if (is_paced(asked) && asked.consumers == 0) return refuse("--rate needs a consumer");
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

// With no `consumer_work_ns`, the consumers keep up.
Case unpaced_case(const char* family, Traffic traffic,
                  std::optional<std::uint64_t> consumer_work_ns) {
  const std::uint64_t spacing_ns = traffic.work_ns * traffic.consumers / traffic.producers;
  const Overflow overflow = traffic.setup.overflow;
  traffic.consumer_work_ns = consumer_work_ns.value_or(spacing_ns / 4);
  traffic.pattern = traffic.work_ns > 0 && traffic.consumers > 0 ? Pattern::kFeed
                    : overflow == Overflow::kDropOldest          ? Pattern::kEvict
                                                                 : Pattern::kStream;
  const bool falls_behind = traffic.consumers == 0 || traffic.consumer_work_ns > spacing_ns;
  traffic.starts_full = falls_behind && overflow != Overflow::kGrow;
  return {case_name(family, traffic), traffic};
}

// A curve is drawn with room and in overload, unless the flags say which.
void add_scaling_cases(const CustomCase& asked, Traffic traffic, std::vector<Case>& all) {
  constexpr std::uint64_t kSlowConsumerNs = 2000;
  const auto add = [&](std::optional<std::uint64_t> consumer_work_ns) {
    Case& added = all.emplace_back(unpaced_case("scaling", traffic, consumer_work_ns));
    if (added.traffic.starts_full) added.name += "/overload";
  };
  add(asked.consumer_work_ns);
  if (asked.overflow || asked.consumer_work_ns) return;
  traffic.setup.overflow = Overflow::kDropOldest;
  add(std::max(4 * traffic.work_ns, kSlowConsumerNs) * traffic.consumers);
}

std::vector<Case> cases_for(const CustomCase& asked, const Setup& setup, const Topology& topology) {
  std::vector<Case> all;
  for (const std::uint64_t producers : asked.producers) {
    const Traffic traffic{.setup = setup,
                          .producers = producers,
                          .consumers = asked.consumers,
                          .placement = topology.place(producers + asked.consumers),
                          .work_ns = is_paced(asked) ? 0 : asked.work_ns.value_or(kUsualWorkNs),
                          .consumer_work_ns = asked.consumer_work_ns.value_or(0)};
    if (is_paced(asked)) {
      for (const std::uint64_t rate : asked.finds_rate ? usual_rates() : asked.rates) {
        all.push_back(paced_case(traffic, rate));
      }
    } else if (asked.producers.size() > 1) {
      add_scaling_cases(asked, traffic, all);
    } else {
      // A bare queue has a capacity, and nothing else.
      all.emplace_back(unpaced_case("custom", traffic, asked.consumer_work_ns)).with_bare_peers =
          !asked.max_bytes;
    }
  }
  return all;
}

}  // namespace

absl::StatusOr<Registry> custom_rows(const CustomCase& asked, Topology topology) {
  const Setup setup = setup_of(asked);
  if (absl::Status status = check_custom(asked, setup); !status.ok()) return status;
  Registry registry(std::move(topology));
  for (const Case& each : cases_for(asked, setup, registry.topology())) {
    add_case(registry, each, asked.needs);
  }
  return registry;
}

}  // namespace weir::bench
