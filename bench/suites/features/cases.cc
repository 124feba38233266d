#include "bench/suites/features/cases.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "bench/suites/features/locked_queue.h"
#include "bench/suites/features/port.h"

namespace weir::bench {
namespace {

// Types of queue, joined with |.
using Types = unsigned;
constexpr Types kSharded = 1U << 0;
constexpr Types kSpill = 1U << 1;
constexpr Types kOthers = 1U << 2;
constexpr Types kInMemory = kSharded | kOthers;

struct QueueType {
  const char* title;
  const char* name;
  const char* contender;  // As the other suites name and describe it.
  MakeQueue make;
  Layout layout;  // Of its peer.
  Types kind = kOthers;
};

constexpr std::array<QueueType, 6> kQueueTypes{{
    {"Queue", "queue", "weir", make_queue, Layout::kPlain},
    {"LaneQueue", "lanes", "weir-lanes", make_lane_queue, Layout::kPlain},
    {"RecordQueue", "records", "weir-records", make_record_queue, Layout::kRecords},
    {"FlowQueue", "flows", "weir-flows", make_flow_queue, Layout::kFlows},
    {"ShardedQueue", "sharded", "weir", make_sharded_queue, Layout::kShards, kSharded},
    {"SpillQueue", "spill", "weir", make_spill_queue, Layout::kPlain, kSpill},
}};

struct Feature {
  const char* name;
  Types types = kInMemory | kSpill;
  Calls calls{};
  Overflow overflow = Overflow::kReject;
  bool Setup::*option = nullptr;  // To switch on.
  Sizes sizes{.smallest = 64, .mask = 127};
  std::uint64_t work_ns = 500;
  std::uint64_t consumer_work_ns = 125;
  std::uint64_t timed_messages = 0;  // Of a consumer's call. With none, the push is timed.
  bool stays_full = false;           // The consumer works for too long to keep up.
};

constexpr Feature timing_consumer(const char* name, Receive receive) {
  return {.name = name,
          .calls = {.receive = receive},
          .consumer_work_ns = 2000,
          .timed_messages = kFeatureBatch};
}

constexpr std::array kFeatures{
    Feature{.name = "push-batch",
            .types = kInMemory,
            .calls = {.push_batch = true, .receive = Receive::kPopBatch},
            .work_ns = 4000,
            .consumer_work_ns = 1000},
    timing_consumer("take", Receive::kTake),
    timing_consumer("wait-batch", Receive::kWaitBatch),
    Feature{.name = "push-to-wait-batch", .calls = {.receive = Receive::kWaitBatch}},
    timing_consumer("ready-fd", Receive::kWhenReady),
    Feature{.name = "push-to-ready-fd", .calls = {.receive = Receive::kWhenReady}},
    Feature{.name = "block", .types = kInMemory, .overflow = Overflow::kBlock},
    // The waits are short, or the row would only show which queue spins longer before it sleeps.
    Feature{.name = "unblock",
            .types = kInMemory,
            .overflow = Overflow::kBlock,
            .work_ns = 200,
            .consumer_work_ns = 1000,
            .timed_messages = 1,
            .stays_full = true},
    Feature{.name = "ttl", .option = &Setup::ttl},
    Feature{.name = "pool", .option = &Setup::pool},
    Feature{.name = "sink",
            .types = kInMemory,
            .overflow = Overflow::kDropOldest,
            .consumer_work_ns = 4000,
            .stays_full = true},
    Feature{.name = "shards", .types = kSharded},
    Feature{.name = "shards-total", .types = kSharded, .option = &Setup::limits_in_total},
    // So large that every lap writes to the file several times, and the median lap shows it.
    Feature{.name = "spill",
            .types = kSpill,
            .sizes = {.smallest = 1024, .mask = 511},
            .consumer_work_ns = 8000,
            .stays_full = true},
};

Traffic traffic_of(const Feature& feature, const QueueType& type, std::uint64_t limit) {
  const bool has_keys = type.layout == Layout::kFlows || type.layout == Layout::kShards;
  // Both limits are kept, and the count is the one that is reached.
  Setup setup{.overflow = feature.overflow,
              .max_count = limit,
              .max_bytes = limit * (feature.sizes.smallest + feature.sizes.mask),
              .sizes = feature.sizes,
              .shards = has_keys ? kMostRings : 0,
              .limits_in_total = type.layout == Layout::kFlows,
              .spills = type.kind == kSpill};
  if (feature.option != nullptr) setup.*feature.option = true;
  return {.pattern = feature.timed_messages > 0 ? Pattern::kReceive : Pattern::kFeed,
          .setup = setup,
          .consumers = 1,
          .work_ns = feature.work_ns,
          .consumer_work_ns = feature.consumer_work_ns,
          .starts_full = feature.stays_full,
          .backlog = feature.timed_messages};
}

FeatureCase case_of(const Feature& feature, const QueueType& type, std::uint64_t limit) {
  const auto make_weir = [&feature, &type](const Setup& setup) {
    return subject_of(type.make(setup), feature.calls);
  };
  const auto make_peer = [&feature, &type](const Setup& setup) {
    return subject_of(make_locked_queue(setup, type.layout), feature.calls);
  };
  const std::uint64_t work_ns =
      feature.timed_messages > 0 ? feature.consumer_work_ns : feature.work_ns;
  return {.name = absl::StrCat("features/", feature.name, "/", type.name, "/limit:", limit,
                               "/work:", work_ns),
          .title = absl::StrCat(type.title, ": ", feature.name, ", the worse limit"),
          .traffic = traffic_of(feature, type, limit),
          .weir = {.name = type.contender, .guarantees = {.role = Role::kWeir}, .make = make_weir},
          .peer = {.name = kFeaturePeer, .guarantees = {.role = Role::kMutex}, .make = make_peer}};
}

}  // namespace

std::vector<FeatureCase> feature_cases(const Topology& topology) {
  const Placement placement = topology.place(2);
  std::vector<FeatureCase> all;
  for (const Feature& feature : kFeatures) {
    for (const QueueType& type : kQueueTypes) {
      if ((feature.types & type.kind) == 0) continue;
      for (const std::uint64_t limit : {64U, 16'384U}) {
        all.emplace_back(case_of(feature, type, limit)).traffic.placement = placement;
      }
    }
  }
  return all;
}

}  // namespace weir::bench
