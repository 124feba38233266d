#include "bench/workload/engine_shards.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "bench/workload/engine_queue.h"
#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/queue.h"
#include "weir/record_queue.h"
#include "weir/sharded_queue.h"
#include "weir/spill.h"

namespace weir::bench {
namespace {

Ticket ticket_at(const void* bytes) {
  Ticket ticket;
  std::memcpy(static_cast<void*>(&ticket), bytes, sizeof ticket);
  return ticket;
}

struct Parcel {
  Ticket ticket;
  std::unique_ptr<char[]> body;  // NOLINT(*-avoid-c-arrays): one pointer, as in most messages
};

// Zeroing the body makes its pages resident, as writing a real one would.
Parcel make_parcel(const Ticket& ticket, bool with_body) {
  // NOLINTNEXTLINE(*-avoid-c-arrays)
  return {ticket, with_body ? std::make_unique<char[]>(ticket.bytes) : nullptr};
}

// The ticket stands for the body's first bytes.
struct ParcelCodec {
  static void encode(const Parcel& parcel, SpillWriter& out) {
    static constexpr std::array<char, 4096> kZeros{};
    out.write(&parcel.ticket, sizeof(Ticket));
    for (std::uint64_t at = sizeof(Ticket); at < parcel.ticket.bytes; at += kZeros.size()) {
      out.write(parcel.body ? parcel.body.get() + at : kZeros.data(),
                std::min<std::uint64_t>(kZeros.size(), parcel.ticket.bytes - at));
    }
  }

  [[nodiscard]] std::optional<Parcel> decode(std::string_view bytes) const {
    return make_parcel(ticket_at(bytes.data()), with_bodies);
  }

  bool with_bodies = false;
};

// A queue of parcels. Producers push through `Inlet`s: the queue itself, its flows or its lanes.
template <class Engine, class Inlet = Engine>
class ParcelShard final : public EngineShard {
 public:
  ParcelShard(std::shared_ptr<Engine> queue, std::size_t consumers,
              std::vector<std::unique_ptr<Inlet>> inlets = {})
      : queue_(std::move(queue)), inlets_(std::move(inlets)), lent_(consumers) {}

  PushStatus push(const Ticket& ticket, Push how) override {
    Inlet& inlet = inlet_for(ticket, how.producer);
    Parcel parcel = make_parcel(ticket, how.with_body);
    if (how.may_wait) return inlet.push(std::move(parcel), ticket.bytes).status;
    return inlet.try_push(std::move(parcel), ticket.bytes).status;
  }
  std::optional<Ticket> pop() override {
    const std::optional<Parcel> parcel = queue_->try_pop();
    return parcel ? std::optional(parcel->ticket) : std::nullopt;
  }
  void lend(std::size_t consumer, std::size_t most, std::vector<Ticket>& batch) override {
    lent_[consumer] = queue_->take({.max_count = most});
    for (const Parcel& parcel : lent_[consumer]) batch.push_back(parcel.ticket);
  }
  void commit(std::size_t consumer) override { lent_[consumer].commit(); }
  void close() override { queue_->close(); }

  [[nodiscard]] Stats stats() const override { return queue_->stats(); }
  [[nodiscard]] Holding holding() const override {
    const auto now = queue_->stats();
    std::uint64_t bodies = now.bytes + now.count * kBodyOverheadBytes;
    if constexpr (requires { now.disk_bytes; }) {
      bodies -= now.disk_bytes + now.disk_count * kBodyOverheadBytes;
    }
    return {{now.count, now.bytes}, bodies};
  }
  [[nodiscard]] std::uint64_t memory_bytes() const override { return queue_->memory_bytes(); }

 private:
  Inlet& inlet_for([[maybe_unused]] const Ticket& ticket, [[maybe_unused]] std::size_t producer) {
    if constexpr (std::is_same_v<Inlet, Engine>) {
      return *queue_;
    } else {
      return *inlets_[std::is_same_v<Engine, FlowQueue<Parcel>> ? ticket.flow : producer];
    }
  }

  std::shared_ptr<Engine> queue_;
  std::vector<std::unique_ptr<Inlet>> inlets_;
  std::vector<typename Engine::BatchType> lent_;
};

// A lane for each producer, since on the virtual clock they share a thread.
template <class Engine>
auto lanes_of(Engine& queue, std::size_t producers) {
  std::vector<std::unique_ptr<typename Engine::Producer>> lanes;
  while (lanes.size() < producers) {
    lanes.push_back(std::make_unique<typename Engine::Producer>(queue.producer()));
  }
  return lanes;
}

auto flows_of(FlowQueue<Parcel>& queue, std::span<const Flow> traffic) {
  using Handle = FlowQueue<Parcel>::Flow;
  std::vector<std::unique_ptr<Handle>> flows;
  for (std::size_t i = 0; i < std::max<std::size_t>(traffic.size(), 1); ++i) {
    const int priority = traffic.empty() ? 0 : priority_of(traffic[i]);
    flows.push_back(std::make_unique<Handle>(queue.flow(std::to_string(i), {priority})));
  }
  return flows;
}

// A record begins with its ticket, so a shorter one is padded. The padding counts toward the
// limits, but is taken out of the books.
class RecordShard final : public EngineShard {
 public:
  RecordShard(const Options& options, const RunContext& context)
      : queue_(options,
               [this](std::span<const std::byte> record, DropReason why) {
                 const Ticket ticket = leave(record);  // A refused one has been filled too.
                 if (why == DropReason::kRefused) return;
                 note_padding(why == DropReason::kEvicted ? evicted_ : expired_, ticket);
               }),
        lanes_(lanes_of(queue_, context.producers)),
        lent_(context.consumers) {}

  PushStatus push(const Ticket& ticket, Push how) override {
    const std::size_t size = ticket.bytes + padding_of(ticket);
    const auto fill = [&](std::span<std::byte> room) {
      if (how.with_body) std::memset(room.data(), 0, room.size());
      std::memcpy(room.data(), &ticket, sizeof ticket);
      note_padding(queued_, ticket);
    };
    RecordQueue::Producer& lane = *lanes_[how.producer];
    return (how.may_wait ? lane.push(size, fill) : lane.try_push(size, fill)).status;
  }
  std::optional<Ticket> pop() override {
    std::optional<Ticket> ticket;
    queue_.try_pop([&](std::span<const std::byte> record) { ticket = leave(record); });
    return ticket;
  }
  void lend(std::size_t consumer, std::size_t most, std::vector<Ticket>& batch) override {
    lent_[consumer] = queue_.take({.max_count = most});
    for (const std::span<const std::byte> record : lent_[consumer]) batch.push_back(leave(record));
  }
  void commit(std::size_t consumer) override { lent_[consumer].commit(); }
  void close() override { queue_.close(); }

  [[nodiscard]] Stats stats() const override {
    Stats now = queue_.stats();
    now.bytes -= std::min(now.bytes, queued_.load());
    now.evicted_bytes -= evicted_;
    now.expired_bytes -= expired_;
    return now;
  }
  [[nodiscard]] Holding holding() const override {
    const Stats now = stats();
    return {{now.count, now.bytes}};
  }
  [[nodiscard]] std::uint64_t memory_bytes() const override { return queue_.memory_bytes(); }

 private:
  using Padding = std::atomic<std::uint64_t>;

  static std::uint64_t padding_of(const Ticket& ticket) {
    return sizeof ticket - std::min<std::uint64_t>(ticket.bytes, sizeof ticket);
  }
  static void note_padding(Padding& sum, const Ticket& ticket) {
    if (padding_of(ticket) > 0) sum += padding_of(ticket);
  }
  Ticket leave(std::span<const std::byte> record) {
    const Ticket ticket = ticket_at(record.data());
    if (padding_of(ticket) > 0) queued_ -= padding_of(ticket);
    return ticket;
  }

  Padding queued_{0}, evicted_{0}, expired_{0};
  RecordQueue queue_;
  std::vector<std::unique_ptr<RecordQueue::Producer>> lanes_;
  std::vector<RecordQueue::BatchType> lent_;
};

template <class Engine, class... Inlets>
std::unique_ptr<EngineShard> parcel_shard(const std::shared_ptr<Engine>& queue,
                                          const RunContext& context,
                                          std::vector<std::unique_ptr<Inlets>>... inlets) {
  return std::make_unique<ParcelShard<Engine, Inlets...>>(queue, context.consumers,
                                                          std::move(inlets)...);
}

std::unique_ptr<EngineShard> make_shard(QueueKind kind, const Options& options,
                                        const RunContext& context, DiskBuffer* disk) {
  if (kind == QueueKind::kRecords) return std::make_unique<RecordShard>(options, context);
  if (kind == QueueKind::kSpill) {
    const ParcelCodec codec{.with_bodies = context.virtual_clock == nullptr};
    return parcel_shard(
        std::make_shared<SpillQueue<Parcel, ParcelCodec>>(*disk, options, Sink<Parcel>{}, codec),
        context);
  }
  if (kind == QueueKind::kFlows) {
    const auto queue = std::make_shared<FlowQueue<Parcel>>(options);
    return parcel_shard(queue, context, flows_of(*queue, context.flows));
  }
  if (kind == QueueKind::kLanes) {
    const auto queue = std::make_shared<LaneQueue<Parcel>>(options);
    return parcel_shard(queue, context, lanes_of(*queue, context.producers));
  }
  return parcel_shard(std::make_shared<Queue<Parcel>>(options), context);
}

}  // namespace

std::vector<std::unique_ptr<EngineShard>> make_shards(QueueKind kind, std::size_t count,
                                                      const Options& options,
                                                      const RunContext& context, DiskBuffer* disk) {
  std::vector<std::unique_ptr<EngineShard>> shards;
  if (kind == QueueKind::kFlows && count * context.flows.size() > kMostOpenFlows) {
    throw std::invalid_argument("the shards would hold more than " +
                                std::to_string(kMostOpenFlows) + " flows in all; use fewer shards");
  }
  if (kind != QueueKind::kTotals) {
    while (shards.size() < count) shards.push_back(make_shard(kind, options, context, disk));
    return shards;
  }
  Options unlimited = options;
  unlimited.max_count = unlimited.max_bytes = std::nullopt;
  const auto whole = std::make_shared<ShardedQueue<Parcel>>(
      Sharding{count, total_of(options.max_count, count), total_of(options.max_bytes, count)},
      unlimited);
  for (std::size_t i = 0; i < count; ++i) {
    shards.push_back(
        parcel_shard(std::shared_ptr<Queue<Parcel>>(whole, &whole->shard(i)), context));
  }
  return shards;
}

}  // namespace weir::bench
