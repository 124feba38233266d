#include <array>
#include <set>

#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/scenarios.h"
#include "weir/sharded_queue.h"

namespace weir::test {
namespace {

class WaitingCalls final : public sim::Scenario {
 public:
  WaitingCalls() {
    ModelSync::choose_machine();
    const bool one_producer = producers_ == 1 && sim::random(2) == 0;
    const bool one_consumer = consumers_ == 1 && sim::random(2) == 0;
    Sharding sharding{.shards = ending_ == Ending::kAllArrive ? 1 + sim::random(2) : 1};
    if (ending_ != Ending::kLiftLimits && sim::random(3) == 0)
      sharding.total_count = 1 + sim::random(8);
    queue_.emplace(sharding, Options{.max_count = 1 + sim::random(2),
                                     .max_bytes = 3,
                                     .overflow = Overflow::kBlock,
                                     .single_producer = one_producer,
                                     .single_consumer = one_consumer});
  }

  void thread(unsigned index) override {
    if (index < producers_) {
      produce();
    } else if (index == producers_ && ending_ == Ending::kClose) {
      queue_->close();
    } else if (index == producers_ && ending_ == Ending::kLiftLimits) {
      queue_->set_limits({.overflow = Overflow::kBlock});
    } else if (index < producers_ + consumers_ && ending_ != Ending::kLiftLimits) {
      consume();
    }
  }

  void check() override {
    while (const std::optional<Parcel> parcel = queue_->try_pop()) receive(*parcel);
    if (!in_flight_.empty()) sim::fail("an accepted message never came out");
  }

 private:
  // Only kAllArrive never closes early, which would hide a lost wake-up.
  enum class Ending { kAllArrive, kClose, kLiftLimits };
  void produce() {
    for (unsigned i = 0; i < messages_each_; ++i) {
      const std::uint64_t id = ++last_id_;
      in_flight_.insert(id);
      auto& shard = queue_->shard(sim::random(static_cast<unsigned>(queue_->shard_count())));
      const PushStatus status = shard.push(Parcel(id), sim::random(4)).status;
      if (status == PushStatus::kAccepted) continue;
      if (status != PushStatus::kClosed || ending_ != Ending::kClose)
        sim::fail("a waiting push was refused");
      in_flight_.erase(id);
    }
  }

  void consume() {
    while (PopResult<Parcel> result = queue_->pop()) {
      receive(*result);
      if (++received_ == producers_ * messages_each_) queue_->close();
    }
  }

  void receive(const Parcel& parcel) {
    if (in_flight_.erase(parcel.id()) == 0) sim::fail("a message came out twice");
  }

  const Ending ending_ = static_cast<Ending>(sim::random(2) * sim::random(3));
  const unsigned producers_ = 1 + sim::random(3);
  const unsigned messages_each_ = producers_ == 1 ? 2 + sim::random(5) : 2;
  const unsigned consumers_ = 1 + sim::random(sim::kMaxThreads - producers_);
  std::optional<ShardedQueue<Parcel, ModelSync>> queue_;
  std::set<std::uint64_t> in_flight_;
  std::uint64_t last_id_ = 0;
  unsigned received_ = 0;
};

}  // namespace

std::unique_ptr<sim::Scenario> waiting_calls() { return std::make_unique<WaitingCalls>(); }

}  // namespace weir::test
