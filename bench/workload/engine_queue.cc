#include "bench/workload/engine_queue.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "bench/harness/spin.h"
#include "weir/memory_pool.h"
#include "weir/placement.h"
#include "weir/queue.h"
#include "weir/spill.h"

namespace weir::bench {
namespace {

// A larger body is refused as kNoMemory, rather than left to exhaust the machine.
constexpr std::uint64_t kLargestBody = std::uint64_t{1} << 30;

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
    Ticket ticket;
    std::memcpy(static_cast<void*>(&ticket), bytes.data(), sizeof ticket);
    return make_parcel(ticket, with_bodies);
  }

  bool with_bodies = false;
};

using SpillingShard = SpillQueue<Parcel, ParcelCodec>;

struct Holding {
  Level level{};
  std::uint64_t body_bytes = 0;

  // Wraps around, so that adding a difference works.
  void add(const Holding& plus, const Holding& minus = {{}, 0}) {
    level.count += plus.level.count - minus.level.count;
    level.bytes += plus.level.bytes - minus.level.bytes;
    body_bytes += plus.body_bytes - minus.body_bytes;
  }
};

// What the shards themselves take. Those in `changed` have no `bytes`, and no part in `total`.
struct Structure {
  std::vector<std::optional<std::uint64_t>> bytes{};
  std::vector<std::size_t> changed{};
  std::uint64_t total = 0;
};

template <class Shard>
class EngineQueue final : public QueueUnderTest {
  static constexpr bool kSpills = std::is_same_v<Shard, SpillingShard>;

 public:
  EngineQueue(const EngineSetup& setup, Overflow overflow, const RunContext& context)
      : setup_(setup),
        overflow_(overflow),
        real_(context.virtual_clock == nullptr),
        stride_(setup.partitioned ? context.consumers : 1),
        cursors_(context.consumers),
        holdings_(setup.shards),
        structure_{.bytes = std::vector<std::optional<std::uint64_t>>(setup.shards, 0)} {
    if (setup.pool_bytes) pool_.emplace(PoolOptions{.capacity_bytes = *setup.pool_bytes});
    if constexpr (kSpills) {
      disk_.emplace(DiskOptions{.directory = context.spill_dir,
                                .max_bytes = setup.disk_bytes.value_or(kLargestLimit)});
    }
    const Options options{.max_count = setup.max_count,
                          .max_bytes = setup.max_bytes,
                          .overflow = overflow,
                          .ttl = setup.ttl,
                          .clock = context.virtual_clock,
                          .pool = pool_ ? &*pool_ : nullptr};
    for (std::size_t shard = 0; shard < setup.shards; ++shard) {
      shards_.push_back(make_shard(options));
      touched(shard);
    }
    for (std::size_t consumer = 0; consumer < cursors_.size(); ++consumer) {
      cursors_[consumer].shard = consumer % setup.shards;
    }
  }

  PushStatus offer(std::size_t /*producer*/, const Ticket& ticket, std::string_view key) override {
    const bool can_fit = kSpills || overflow_ == Overflow::kGrow ||
                         ticket.bytes <= setup_.max_bytes.value_or(kLargestLimit);
    if (ticket.bytes > kLargestBody && can_fit && (real_ || kSpills)) return PushStatus::kNoMemory;
    const std::size_t shard = shard_of(key);
    const PushResult result =
        shards_[shard]->try_push(make_parcel(ticket, real_ && can_fit), ticket.bytes);
    if (result.accepted() || setup_.ttl) touched(shard);
    return result.status;
  }

  PushStatus wait_and_offer(std::size_t /*producer*/, const Ticket& ticket,
                            std::string_view key) override {
    return shards_[shard_of(key)]->push(make_parcel(ticket, real_), ticket.bytes).status;
  }

  // Each consumer goes round its shards, so that none is starved.
  std::optional<Ticket> take(std::size_t consumer) override {
    if (!real_ && total_.level.count == 0) return std::nullopt;
    std::size_t& cursor = cursors_[consumer].shard;
    const std::size_t first = cursor;
    do {
      const std::size_t shard = cursor;
      cursor = cursor + stride_ < shards_.size() ? cursor + stride_ : consumer % stride_;
      if (!real_ && holdings_[shard].level.count == 0) continue;
      const std::optional<Parcel> parcel = shards_[shard]->try_pop();
      touched(shard);
      if (parcel) return parcel->ticket;
    } while (cursor != first);
    return std::nullopt;
  }

  [[nodiscard]] std::size_t shard_count() const override { return shards_.size(); }
  [[nodiscard]] std::size_t shard_of(std::string_view key) const override {
    return shards_.size() == 1 ? 0 : weir::shard_of(key, shards_.size());
  }
  [[nodiscard]] Stats stats(std::size_t shard) const override {
    return shards_[shard]->stats();  // NOLINT(*-slicing): the disk's share is not wanted
  }
  [[nodiscard]] Level level() const override { return total().level; }
  [[nodiscard]] Footprint footprint() const override {
    return {total().body_bytes + structure_bytes(), disk_ ? disk_->stats().peak_bytes : 0};
  }

  [[nodiscard]] bool disk_failed() const override { return disk_ && disk_->stats().corrupt > 0; }

  [[nodiscard]] bool blocks() const override { return overflow_ == Overflow::kBlock; }
  void close() override {
    for (const auto& shard : shards_) shard->close();
  }

 private:
  struct alignas(kLineIsolation) Cursor {
    std::size_t shard = 0;
  };

  std::unique_ptr<Shard> make_shard(const Options& options) {
    if constexpr (kSpills) {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the constructor has made it
      return std::make_unique<Shard>(*disk_, options, Sink<Parcel>{}, ParcelCodec{real_});
    } else {
      return std::make_unique<Shard>(options);
    }
  }

  [[nodiscard]] Holding holding_of(std::size_t shard) const {
    const auto stats = shards_[shard]->stats();
    std::uint64_t bodies = stats.bytes + stats.count * kBodyOverheadBytes;
    if constexpr (kSpills) bodies -= stats.disk_bytes + stats.disk_count * kBodyOverheadBytes;
    return {{stats.count, stats.bytes}, bodies};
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
    const Holding now = holding_of(shard);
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
    for (std::size_t shard = 0; shard < shards_.size(); ++shard) sum.add(holding_of(shard));
    return sum;
  }

  EngineSetup setup_;
  Overflow overflow_;
  bool real_;
  std::size_t stride_;
  std::optional<MemoryPool> pool_;
  std::optional<DiskBuffer> disk_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::vector<Cursor> cursors_;
  std::vector<Holding> holdings_;
  Holding total_;
  mutable Structure structure_;
};

}  // namespace

std::optional<Strategy> parse_strategy(std::string_view name) {
  if (name == "spill") return Strategy{.spills = true};
  const std::optional<Overflow> overflow = parse_overflow(name);
  if (!overflow) return std::nullopt;
  return Strategy{*overflow};
}

QueueModel engine_model(const EngineSetup& setup, Strategy strategy) {
  using Made = absl::StatusOr<std::unique_ptr<QueueUnderTest>>;
  const auto make = [setup, strategy](const RunContext& context) -> Made {
    try {
      if (strategy.spills) {
        return std::make_unique<EngineQueue<SpillingShard>>(setup, strategy.overflow, context);
      }
      return std::make_unique<EngineQueue<Queue<Parcel>>>(setup, strategy.overflow, context);
    } catch (const std::exception& error) {
      return absl::InvalidArgumentError(error.what());
    }
  };
  return {.strategy = std::string(strategy.name()),
          .shards = setup.shards,
          .max_count = setup.max_count,
          .max_bytes = setup.max_bytes,
          .uses_disk = strategy.spills,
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
