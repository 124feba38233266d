// What the checks put into the queue's seam, and a message whose every move is watched.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "tests/engine/checks/simulator.h"
#include "weir/internal/link.h"
#include "weir/internal/sync.h"

namespace weir::test {

template <class Value>
class ModelAtomic {
  using Site = sim::Site;
  using Order = std::memory_order;

 public:
  ModelAtomic(Value value) : word_(pack(value)) {}  // NOLINT(google-explicit-constructor)
  ModelAtomic(const ModelAtomic&) = delete;

  Value load(Order order, Site site = Site::here()) const {
    return unpack(word_.load(order, site));
  }
  void store(Value value, Order order, Site site = Site::here()) {
    word_.store(pack(value), order, site);
  }
  bool compare_exchange_strong(Value& expected, Value value, Order order, Order on_failure,
                               Site site = Site::here()) {
    if (on_failure != Order::relaxed) sim::fail("only a relaxed failure order is modelled");
    std::uint64_t seen = pack(expected);
    const bool swapped = word_.compare_exchange(seen, pack(value), order, site);
    expected = unpack(seen);
    return swapped;
  }
  Value fetch_add(Value value, Order order, Site site = Site::here()) {
    return unpack(word_.fetch_add(pack(value), order, site));
  }
  Value fetch_sub(Value value, Order order, Site site = Site::here()) {
    return unpack(word_.fetch_add(0 - pack(value), order, site));
  }
  Value fetch_or(Value value, Order order, Site site = Site::here()) {
    return unpack(word_.fetch_or(pack(value), order, site));
  }
  sim::Word& word() { return word_; }

 private:
  static std::uint64_t pack(Value value) {
    if constexpr (std::is_pointer_v<Value>) {
      return reinterpret_cast<std::uintptr_t>(value);
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }
  static Value unpack(std::uint64_t word) {
    if constexpr (std::is_pointer_v<Value>) {
      return reinterpret_cast<Value>(word);
    } else {
      return static_cast<Value>(word);
    }
  }

  sim::Word word_;
};

struct ModelSync {
  template <class Value>
  using Atomic = ModelAtomic<Value>;
  using Mutex = sim::Mutex;

  // Both wrap within a few pushes, and nodes are reused within four.
  static constexpr std::uint64_t kFirstPosition = internal::kPositionMask - 7;
  static constexpr std::uint64_t kFirstByteTotal = ~std::uint64_t{0} - 20;
  static constexpr std::uint32_t kSecondChunkNodes = 4;
  static constexpr std::uint32_t kMaxBlockNodes = 2;
  static constexpr int kTriesBeforeSleep = 0;
  static constexpr int kLooksBeforeWalk = 2;
  static constexpr int kPatienceNaps = 12;
  static constexpr std::uint32_t kShortestLeaseBan = 0;
  static constexpr int kLooksBeforeFence = 1;

  // Set by each scenario. Without a heavy fence every call is a guest.
  static inline bool heavy_fence_works = true;
  static inline bool restarts_work = true;
  // Named as the constant that it stands for.
  static inline std::uint32_t kLeaseStreak = 0;  // NOLINT(readability-identifier-naming)

  // Any kernel, mostly the best; and leases that come at once, soon or never.
  static void choose_machine() {
    heavy_fence_works = sim::random(10) > 0;
    restarts_work = heavy_fence_works && sim::random(6) > 0;
    kLeaseStreak = sim::random(2) * sim::random(2) * sim::random(4);
  }

  // The first two share a bucket of the thread table, and so do the last two.
  static internal::ThreadId thread_id() {
    return 32 * (sim::thread_index() + 1) + sim::thread_index() / 2;
  }
  static internal::ThreadId assign_thread_id() { return thread_id(); }

  static void* allocate(std::size_t bytes, std::size_t alignment) {
    return sim::allocate(bytes, alignment);
  }
  static void deallocate(void* memory, std::size_t /*alignment*/) { sim::deallocate(memory); }
  static void note_write(const void* address, sim::Site site = sim::Site::here()) {
    sim::note_write(address, site);
  }

  static void light_fence() {}  // It only restrains the compiler, which the model does not have.
  static void heavy_fence() { sim::heavy_fence(); }
  static bool has_heavy_fence() { return heavy_fence_works; }

  static void add_alone(Atomic<std::uint64_t>& word, std::uint64_t amount) {
    word.store(word.load(internal::kRelaxed) + amount, internal::kRelaxed);
  }

  static internal::RestartSlot restart_slot() { return restarts_work ? 1 : 0; }
  static bool store_if(internal::RestartSlot /*slot*/, Atomic<std::uint64_t>& guard,
                       std::uint64_t expected, Atomic<std::uint64_t>& word, std::uint64_t value,
                       sim::Site site = sim::Site::here()) {
    return word.word().store_if(guard.word(), expected, value, site);
  }

  static void spin(unsigned /*hints*/) { sim::step(); }
  static void nap() { sim::yield(); }
  static TimePoint steady_now() { return TimePoint(Duration(1000)); }
  static void sleep_on(Atomic<std::uint32_t>& word, std::uint32_t seen, TimePoint /*until*/) {
    word.word().sleep_while(seen);
  }
  static void wake_all_on(Atomic<std::uint32_t>& word) { word.word().wake_all(); }
};

// A thread can be stopped inside its move, and two threads that touch it unordered are a race.
class Parcel {
 public:
  explicit Parcel(std::uint64_t id) : id_(id) { touch(); }
  Parcel(Parcel&& other) noexcept {
    sim::step();
    other.touch();
    id_ = std::exchange(other.id_, 0);
    touch();
  }
  ~Parcel() { touch(); }

  // 0 once it has been moved from.
  [[nodiscard]] std::uint64_t id() const { return id_; }

 private:
  void touch() const { sim::note_write(this, sim::Site::here()); }

  std::uint64_t id_ = 0;
};

}  // namespace weir::test
