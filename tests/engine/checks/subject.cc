#include "tests/engine/checks/subject.h"

#include <map>
#include <string>
#include <type_traits>

#include "tests/engine/checks/model_sync.h"
#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/record_queue.h"
#include "weir/sharded_queue.h"

namespace weir::test {
namespace {

using Lanes = LaneQueue<Parcel, ModelSync>;
using Records = BasicRecordQueue<ModelSync>;
using Flows = FlowQueue<Parcel, ModelSync>;
using Shards = ShardedQueue<Parcel, ModelSync>;
using Bytes = std::span<const std::byte>;

void touch(const std::byte& byte) {
  sim::step();
  sim::note_write(&byte, sim::Site::here());
}

std::uint64_t id_of(const Parcel& parcel) { return parcel.id(); }
std::uint64_t id_of(Bytes record) {
  for (const std::byte& each : record) {
    touch(each);
    if (each != record[0]) sim::fail("a record was overwritten");
  }
  return record.empty() ? 0 : static_cast<std::uint64_t>(record[0]);
}

template <class AnyBatch>
class BorrowedBatch final : public Borrowed {
 public:
  explicit BorrowedBatch(AnyBatch batch) : batch_(std::move(batch)) {}

  [[nodiscard]] Ids ids() const override {
    Ids all;
    for (const auto& message : batch_) all.push_back(id_of(message));
    return all;
  }
  void commit(std::size_t count) override { batch_.commit(count); }

 private:
  AnyBatch batch_;
};

template <class AnyQueue, class Handle = int>
class SubjectOf final : public Subject {
  static constexpr bool kIsRecords = std::is_same_v<AnyQueue, Records>;
  static constexpr bool kHasLanes = kIsRecords || std::is_same_v<AnyQueue, Lanes>;

 public:
  template <class... Arguments>
  explicit SubjectOf(const Arguments&... arguments)
      : queue_(internal::create<AnyQueue, ModelSync>(arguments...)) {
    if constexpr (std::is_same_v<AnyQueue, Flows>) {
      for (unsigned producer = 0; producer < sim::kMaxThreads; ++producer)
        handles_.emplace(producer, queue_->flow(std::to_string(producer)));
    }
  }
  ~SubjectOf() override {
    handles_.clear();
    internal::destroy<ModelSync>(queue_);
  }

  PushStatus push(const Offer& offer) override {
    return with_inlet(offer.producer, [&offer](auto& inlet) { return push_into(inlet, offer); });
  }

  BatchResult push_batch(const std::vector<Offer>& offers) override {
    BatchResult result{};
    if constexpr (kIsRecords) {
      while (result.count < offers.size() &&
             (result.status = push(offers[result.count])) == PushStatus::kAccepted)
        ++result.count;
    } else {
      std::vector<Parcel> parcels;
      for (const Offer& offer : offers) parcels.emplace_back(offer.id);
      const auto size_of = [&](const Parcel& parcel) {
        return std::ranges::find(offers, parcel.id(), &Offer::id)->bytes;
      };
      result = with_inlet(offers[0].producer, [&](auto& inlet) {
        return inlet.try_push_batch(parcels, size_of, {.ttl = offers[0].ttl});
      });
      for (std::size_t i = result.count + 1; i < offers.size(); ++i) {
        if (parcels[i].id() != offers[i].id) sim::fail("a message that was left lost its value");
      }
    }
    return result;
  }

  std::optional<std::uint64_t> pop(bool waits) override {
    std::optional<std::uint64_t> id;
    if constexpr (kIsRecords) {
      const auto read = [&id](Bytes record) { id = id_of(record); };
      waits ? void(queue_->pop(read)) : void(queue_->try_pop(read));
    } else if (const auto parcel = waits ? queue_->pop().value : queue_->try_pop()) {
      id = parcel->id();
    }
    return id;
  }

  Ids pop_batch(Budget budget) override {
    Ids ids;
    queue_->try_pop_batch(budget, [&ids](const auto& message) {
      sim::step();
      ids.push_back(id_of(message));
    });
    return ids;
  }

  std::unique_ptr<Borrowed> take(std::uint64_t most, bool waits) override {
    return std::make_unique<BorrowedBatch<typename AnyQueue::BatchType>>(
        waits ? queue_->wait_batch({most}, Duration(0)) : queue_->take({most}));
  }

  void open_handle([[maybe_unused]] unsigned producer) override {
    if constexpr (kHasLanes) {
      handles_.extract(producer);  // Unlike erase(), it leaves the map whole before any step.
      handles_.emplace(producer, queue_->producer());
    }
  }

  void close() override { queue_->close(); }
  bool closed() override { return queue_->closed(); }
  void set_limits(const Limits& limits) override { queue_->set_limits(limits); }
  void shrink() override { queue_->shrink(); }
  void expire() override { queue_->expire(); }
  Stats stats() override { return queue_->stats(); }
  std::size_t size() override { return queue_->size(); }
  std::optional<MessageInfo> front() override { return queue_->front(); }
  int ready_fd() override { return queue_->ready_fd(); }
  int room_fd() override { return queue_->room_fd(); }
  void flush() override { queue_->flush(); }
  void consume(const std::function<void(std::uint64_t id)>& use) override {
    const auto read = [&use](const auto& message) { use(id_of(message)); };
    if constexpr (kIsRecords) {
      if (sim::random(2) == 0) return void(queue_->try_pop(read));
    }
    queue_->try_pop_batch({1}, read);
  }

 private:
  template <class Act>
  auto with_inlet(unsigned producer, Act act) {
    if constexpr (std::is_same_v<AnyQueue, Shards>) {
      return act(queue_->shard(producer % queue_->shard_count()));
    } else if constexpr (std::is_same_v<AnyQueue, Flows>) {
      return act(handles_.at(producer));
    } else if constexpr (kHasLanes) {
      const auto handle = handles_.find(producer);
      return handle != handles_.end() ? act(handle->second) : act(*queue_);
    } else {
      return act(*queue_);
    }
  }

  template <class Inlet>
  static PushStatus push_into(Inlet& inlet, const Offer& offer) {
    const Expiry expiry{.ttl = offer.ttl};
    if constexpr (kIsRecords) {
      const auto fill = [&offer](std::span<std::byte> room) {
        if (room.size() != offer.bytes) sim::fail("a record has the wrong size");
        for (std::byte& each : room) touch(each), each = static_cast<std::byte>(offer.id);
        if (offer.inside_fill) offer.inside_fill();
      };
      return (offer.waits ? inlet.push(offer.bytes, fill, expiry)
                          : inlet.try_push(offer.bytes, fill, expiry))
          .status;
    } else {
      Parcel parcel(offer.id, offer.inside_fill ? &offer.inside_fill : nullptr);
      return (offer.waits ? inlet.push(std::move(parcel), offer.bytes, expiry)
                          : inlet.try_push(std::move(parcel), offer.bytes, expiry))
          .status;
    }
  }

  AnyQueue* const queue_;
  std::map<unsigned, Handle> handles_;
};

}  // namespace

std::unique_ptr<Subject> make_subject(Family family, const Options& options, LossSink sink,
                                      std::size_t shards) {
  ModelSync::choose_machine();
  const auto tell = [sink = std::move(sink)](const auto& lost, DropReason reason) {
    sim::step();
    if (sink) sink(id_of(lost), reason);
  };
  const Sink<Parcel> lose = tell;
  switch (family) {
    case Family::kLanes:
      return std::make_unique<SubjectOf<Lanes, Lanes::Producer>>(options, lose);
    case Family::kRecords:
      return std::make_unique<SubjectOf<Records, Records::Producer>>(options, RecordSink(tell));
    case Family::kShards:
      return std::make_unique<SubjectOf<Shards>>(
          Sharding{shards, options.max_count, options.max_bytes},
          Options{.overflow = options.overflow}, lose);
    case Family::kFlows:
      return std::make_unique<SubjectOf<Flows, Flows::Flow>>(options, lose);
    default:
      return std::make_unique<SubjectOf<Queue<Parcel, ModelSync>>>(options, lose);
  }
}

}  // namespace weir::test
