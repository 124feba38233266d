#include "bench/workload/engine_queue.h"

#include <algorithm>
#include <exception>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "bench/harness/spin.h"
#include "bench/workload/engine_shards.h"
#include "weir/memory_pool.h"
#include "weir/placement.h"
#include "weir/spill_disk.h"

namespace weir::bench {
namespace {

// A larger body is refused as kNoMemory, rather than left to exhaust the machine.
constexpr std::uint64_t kLargestBody = std::uint64_t{1} << 30;

// What the shards themselves take. Those in `changed` have no `bytes`, and no part in `total`.
struct Structure {
  std::vector<std::optional<std::uint64_t>> bytes{};
  std::vector<std::size_t> changed{};
  std::uint64_t total = 0;
};

class EngineQueue final : public QueueUnderTest {
 public:
  EngineQueue(const EngineSetup& setup, Strategy strategy, const RunContext& context)
      : setup_(setup),
        strategy_(strategy),
        real_(context.virtual_clock == nullptr),
        stride_(setup.partitioned ? context.consumers : 1),
        cursors_(context.consumers),
        holdings_(setup.shards),
        structure_{.bytes = std::vector<std::optional<std::uint64_t>>(setup.shards, 0)} {
    if (setup.pool_bytes) pool_.emplace(PoolOptions{.capacity_bytes = *setup.pool_bytes});
    if (strategy.spills()) {
      disk_.emplace(DiskOptions{.directory = context.spill_dir,
                                .max_bytes = setup.disk_bytes.value_or(kLargestLimit)});
    }
    const Options options{.max_count = setup.max_count,
                          .max_bytes = setup.max_bytes,
                          .overflow = strategy.overflow,
                          .ttl = setup.ttl,
                          .clock = context.virtual_clock,
                          .pool = pool_ ? &*pool_ : nullptr};
    shards_ = make_shards(strategy.kind, setup.shards, options, context, disk_ ? &*disk_ : nullptr);
    for (std::size_t shard = 0; shard < setup.shards; ++shard) touched(shard);
    for (std::size_t consumer = 0; consumer < cursors_.size(); ++consumer) {
      cursors_[consumer].shard = consumer % setup.shards;
    }
  }

  PushStatus offer(std::size_t producer, const Ticket& ticket, std::string_view key) override {
    const bool can_fit = strategy_.spills() || strategy_.overflow == Overflow::kGrow ||
                         ticket.bytes <= room(setup_.max_bytes);
    const bool is_written = real_ || strategy_.spills() || strategy_.kind == QueueKind::kRecords;
    if (ticket.bytes > kLargestBody && can_fit && is_written) return PushStatus::kNoMemory;
    if (blocks() && exceeds_pool(ticket)) return PushStatus::kTooLarge;  // It would wait for ever.
    const std::size_t shard = shard_of(key);
    const bool may_affect_all = may_take_from_other_shards(ticket);
    const PushStatus status = shards_[shard]->push(ticket, {producer, real_ && can_fit});
    if (may_affect_all) {
      for (std::size_t each = 0; each < shards_.size(); ++each) touched(each);
    } else if (status == PushStatus::kAccepted || setup_.ttl || pool_) {
      touched(shard);
    }
    return status;
  }

  PushStatus wait_and_offer(std::size_t producer, const Ticket& ticket,
                            std::string_view key) override {
    return shards_[shard_of(key)]->push(ticket, {producer, real_, true});
  }

  std::optional<Ticket> take(std::size_t consumer) override {
    std::optional<Ticket> ticket;
    go_round(consumer, [&](std::size_t shard) {
      ticket = shards_[shard]->pop();
      return ticket.has_value();
    });
    return ticket;
  }

  bool lend(std::size_t consumer, std::size_t most, std::vector<Ticket>& batch) override {
    go_round(consumer, [&](std::size_t shard) {
      const std::size_t before = batch.size();
      shards_[shard]->lend(consumer, most - before, batch);
      if (batch.size() > before) cursors_[consumer].lenders.push_back(shard);
      return batch.size() == most;
    });
    return !batch.empty();
  }

  void commit(std::size_t consumer) override {
    for (const std::size_t shard : cursors_[consumer].lenders) {
      shards_[shard]->commit(consumer);
      touched(shard);
    }
    cursors_[consumer].lenders.clear();
  }

  [[nodiscard]] std::size_t shard_count() const override { return shards_.size(); }
  [[nodiscard]] std::size_t shard_of(std::string_view key) const override {
    return shards_.size() == 1 ? 0 : weir::shard_of(key, shards_.size());
  }
  [[nodiscard]] Stats stats(std::size_t shard) const override { return shards_[shard]->stats(); }
  [[nodiscard]] Level level() const override { return total().level; }
  [[nodiscard]] Footprint footprint() const override {
    return {total().body_bytes + structure_bytes(), disk_ ? disk_->stats().peak_bytes : 0};
  }

  [[nodiscard]] bool disk_failed() const override { return disk_ && disk_->stats().corrupt > 0; }

  [[nodiscard]] bool blocks() const override { return strategy_.overflow == Overflow::kBlock; }
  void close() override {
    for (const auto& shard : shards_) shard->close();
  }

 private:
  struct alignas(kLineIsolation) Cursor {
    std::size_t shard = 0;
    std::vector<std::size_t> lenders{};  // Of the batch in flight.
  };

  // Each consumer goes round its shards, so that none is starved, until `visit` has had enough.
  template <class Visit>
  void go_round(std::size_t consumer, Visit visit) {
    if (!real_ && total_.level.count == 0) return;
    std::size_t& cursor = cursors_[consumer].shard;
    const std::size_t first = cursor;
    do {
      const std::size_t shard = cursor;
      cursor = cursor + stride_ < shards_.size() ? cursor + stride_ : consumer % stride_;
      if (!real_ && holdings_[shard].level.count == 0) continue;
      const bool enough = visit(shard);
      touched(shard);
      if (enough) return;
    } while (cursor != first);
  }

  // The most of a limit that one shard can use.
  [[nodiscard]] std::uint64_t room(std::optional<std::uint64_t> limit) const {
    const bool shared = strategy_.kind == QueueKind::kTotals;
    return (shared ? total_of(limit, shards_.size()) : limit).value_or(kLargestLimit);
  }

  [[nodiscard]] bool exceeds_pool(const Ticket& ticket) const {
    if (!pool_) return false;
    const PoolOptions& pool = pool_->options();
    const std::uint64_t bytes = strategy_.kind == QueueKind::kRecords
                                    ? std::max<std::uint64_t>(ticket.bytes, sizeof ticket)
                                    : ticket.bytes;
    return static_cast<double>(bytes) >
           pool.back_pressure_level * static_cast<double>(pool.capacity_bytes);
  }

  [[nodiscard]] bool may_take_from_other_shards(const Ticket& ticket) const {
    if (real_ || strategy_.kind != QueueKind::kTotals) return false;
    if (strategy_.overflow != Overflow::kDropOldest && !setup_.ttl) return false;
    return pool_ || total_.level.count >= room(setup_.max_count) ||
           total_.level.bytes + ticket.bytes > room(setup_.max_bytes);
  }

  // Asking a shard is slow, so the virtual clock asks only those that have changed.
  [[nodiscard]] std::uint64_t structure_bytes() const {
    if (real_) {
      std::uint64_t bytes = 0;
      for (const auto& shard : shards_) bytes += shard->memory_bytes();
      return bytes;
    }
    for (const std::size_t shard : structure_.changed) {
      structure_.total += structure_.bytes[shard].emplace(shards_[shard]->memory_bytes());
    }
    structure_.changed.clear();
    return structure_.total;
  }

  // The virtual clock asks for the total after each event, so there it is kept up to date.
  void touched(std::size_t shard) {
    if (real_) return;
    const Holding now = shards_[shard]->holding();
    total_.add(now, holdings_[shard]);
    holdings_[shard] = now;
    if (const auto known = std::exchange(structure_.bytes[shard], std::nullopt)) {
      structure_.total -= *known;
      structure_.changed.push_back(shard);
    }
  }

  [[nodiscard]] Holding total() const {
    if (!real_) return total_;
    Holding sum;
    for (std::size_t shard = 0; shard < shards_.size(); ++shard) sum.add(shards_[shard]->holding());
    return sum;
  }

  EngineSetup setup_;
  Strategy strategy_;
  bool real_;
  std::size_t stride_;
  std::optional<MemoryPool> pool_;
  std::optional<DiskBuffer> disk_;
  std::vector<std::unique_ptr<EngineShard>> shards_;
  std::vector<Cursor> cursors_;
  std::vector<Holding> holdings_;
  Holding total_;
  mutable Structure structure_;
};

}  // namespace

std::optional<std::uint64_t> total_of(std::optional<std::uint64_t> limit, std::size_t shards) {
  if (!limit) return std::nullopt;
  return *limit > kLargestLimit / shards ? kLargestLimit : *limit * shards;
}

int priority_of(const Flow& flow) {
  using Range = std::numeric_limits<int>;
  return static_cast<int>(std::clamp<std::int64_t>(flow.rank, Range::min(), Range::max()));
}

QueueModel engine_model(const EngineSetup& setup, Strategy strategy) {
  using Made = absl::StatusOr<std::unique_ptr<QueueUnderTest>>;
  const auto make = [setup, strategy](const RunContext& context) -> Made {
    try {
      return std::make_unique<EngineQueue>(setup, strategy, context);
    } catch (const std::exception& error) {
      return absl::InvalidArgumentError(error.what());
    }
  };
  return {.strategy = strategy.name(),
          .shards = setup.shards,
          .max_count = setup.max_count,
          .max_bytes = setup.max_bytes,
          .uses_disk = strategy.spills(),
          .make = make};
}

absl::StatusOr<bool> is_in_memory(const std::string& folder) {
  try {
    return DiskBuffer({.directory = folder, .max_bytes = 0}).in_memory();
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

}  // namespace weir::bench
