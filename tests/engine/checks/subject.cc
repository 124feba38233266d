#include "tests/engine/checks/subject.h"

#include <map>
#include <string>
#include <type_traits>

#include "tests/engine/checks/model_sync.h"
#include "weir/flow_queue.h"
#include "weir/lane_queue.h"
#include "weir/sharded_queue.h"

namespace weir::test {
namespace {

using Lanes = LaneQueue<Parcel, ModelSync>;
using Flows = FlowQueue<Parcel, ModelSync>;
using Shards = ShardedQueue<Parcel, ModelSync>;

class BorrowedBatch final : public Borrowed {
 public:
  explicit BorrowedBatch(Batch<Parcel, ModelSync> batch) : batch_(std::move(batch)) {}

  [[nodiscard]] std::vector<std::uint64_t> ids() const override {
    std::vector<std::uint64_t> all;
    for (const Parcel& parcel : batch_) all.push_back(parcel.id());
    return all;
  }
  void commit(std::size_t count) override { batch_.commit(count); }

 private:
  Batch<Parcel, ModelSync> batch_;
};

template <class AnyQueue>
class SubjectOf final : public Subject {
 public:
  template <class... Arguments>
  explicit SubjectOf(const Arguments&... arguments)
      : queue_(internal::create<AnyQueue, ModelSync>(arguments...)) {}
  ~SubjectOf() override {
    handles_.clear();
    internal::destroy<ModelSync>(queue_);
  }

  PushStatus push(const Offer& offer) override {
    if constexpr (std::is_same_v<AnyQueue, Shards>) {
      return push_into(queue_->shard(offer.producer % queue_->shard_count()), offer);
    } else if constexpr (std::is_same_v<AnyQueue, Flows>) {
      return push_into(flows_.at(offer.producer), offer);
    } else {
      const auto handle = handles_.find(offer.producer);
      return handle != handles_.end() ? push_into(handle->second, offer)
                                      : push_into(*queue_, offer);
    }
  }

  std::optional<std::uint64_t> pop(bool waits) override {
    const std::optional<Parcel> parcel = waits ? queue_->pop().value : queue_->try_pop();
    return parcel ? std::optional(parcel->id()) : std::nullopt;
  }

  std::unique_ptr<Borrowed> take(std::uint64_t most, bool waits) override {
    return std::make_unique<BorrowedBatch>(waits ? queue_->wait_batch({most}, Duration(0))
                                                 : queue_->take({most}));
  }

  void open_handle([[maybe_unused]] unsigned producer) override {
    if constexpr (std::is_same_v<AnyQueue, Lanes>) {
      handles_.extract(producer);  // Unlike erase(), it leaves the map whole before any step.
      handles_.emplace(producer, queue_->producer());
    } else if constexpr (std::is_same_v<AnyQueue, Flows>) {
      flows_.emplace(producer, queue_->flow(std::to_string(producer)));
    }
  }

  void close() override { queue_->close(); }
  bool closed() override { return queue_->closed(); }
  void set_limits(const Limits& limits) override { queue_->set_limits(limits); }
  void shrink() override { queue_->shrink(); }
  Stats stats() override { return queue_->stats(); }
  std::size_t size() override { return queue_->size(); }
  int ready_fd() override { return queue_->ready_fd(); }

 private:
  template <class Inlet>
  static PushStatus push_into(Inlet& inlet, const Offer& offer) {
    Expiry expiry;
    if (offer.overdue) expiry.deadline = ModelSync::steady_now();
    return (offer.waits ? inlet.push(Parcel(offer.id), offer.bytes, expiry)
                        : inlet.try_push(Parcel(offer.id), offer.bytes, expiry))
        .status;
  }

  AnyQueue* const queue_;
  std::map<unsigned, Lanes::Producer> handles_;
  std::map<unsigned, Flows::Flow> flows_;
};

}  // namespace

std::unique_ptr<Subject> make_subject(Family family, const Limits& limits, Subject::LossSink sink,
                                      MemoryPool* pool, std::size_t shards) {
  ModelSync::choose_machine();
  const Sink<Parcel> lose = [tell = std::move(sink)](Parcel&& lost, DropReason reason) {
    sim::step();
    if (tell) tell(lost.id(), reason);
  };
  if (family == Family::kShards) {
    return std::make_unique<SubjectOf<Shards>>(Sharding{shards, limits.max_count, limits.max_bytes},
                                               Options{.overflow = limits.overflow}, lose);
  }
  Options options{limits.max_count, limits.max_bytes, limits.overflow};
  options.pool = pool;
  if (family == Family::kFlows) return std::make_unique<SubjectOf<Flows>>(options, lose);
  if (family == Family::kLanes) return std::make_unique<SubjectOf<Lanes>>(options, lose);
  return std::make_unique<SubjectOf<Queue<Parcel, ModelSync>>>(options, lose);
}

}  // namespace weir::test
