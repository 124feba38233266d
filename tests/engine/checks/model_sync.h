// What the checks put into the queue's seam, and a message whose every move is watched.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "tests/engine/checks/simulator.h"
#include "weir/internal/platform/sync.h"

namespace weir::test {

template <class Value>
class ModelAtomic {
  using Site = sim::Site;
  using Order = std::memory_order;

 public:
  ModelAtomic() : word_(0) {}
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
  Value exchange(Value value, Order order, Site site = Site::here()) {
    return unpack(word_.exchange(pack(value), order, site));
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

  // Within a few pushes the positions wrap, the totals outgrow the tail's hint, and nodes are
  // reused.
  static constexpr std::uint64_t kFirstPosition = (std::uint64_t{1} << 34) - 8;
  static constexpr std::uint64_t kFirstByteTotal = (std::uint64_t{1} << 60) - 20;
  static constexpr std::uint32_t kMaxBlockNodes = 2;
  static constexpr std::uint64_t kMaxLotMessages = 2;
  static constexpr int kLooksBeforeSleep = 0;
  static constexpr int kPatienceNaps = 12;

  // Set by each scenario: a kernel has a heavy fence, has none, or refuses it only when it is used.
  static inline bool claims_heavy_fence = true;
  static inline bool heavy_fence_works = true;
  static void choose_machine() {
    claims_heavy_fence = sim::random(10) > 0;
    heavy_fence_works = claims_heavy_fence && sim::random(20) > 0;
  }

  static inline bool threads_are_exiting = false;
  // The first two share a root of the callers' tree, and so do the last two.
  static internal::ThreadId thread_id() {
    if (threads_are_exiting) return internal::kNoThread;
    return 8192 + 32 * sim::thread_index() + 4 * (sim::thread_index() / 2);
  }
  static internal::ThreadId assign_thread_id() {
    return threads_are_exiting ? internal::kSomeThread : thread_id();
  }
  static std::uint32_t thread_serial() { return sim::thread_index() + 1; }
  static bool is_here(internal::ThreadId /*id*/) { return true; }
  static internal::ProcessId process() { return 1; }

  static void* allocate(std::size_t bytes, std::size_t alignment) {
    return sim::allocate(bytes, alignment);
  }
  static void deallocate(void* memory, std::size_t /*alignment*/) { sim::deallocate(memory); }
  static void note_write(const void* address, sim::Site site = sim::Site::here()) {
    sim::note_write(address, site);
  }

  static void light_fence() {}  // It only restrains the compiler, which the model does not have.
  static bool heavy_fence() {
    if (heavy_fence_works) sim::heavy_fence();
    return heavy_fence_works;
  }
  static bool has_heavy_fence() { return claims_heavy_fence; }

  static void add_alone(Atomic<std::uint64_t>& word, std::uint64_t amount) {
    word.store(word.load(internal::kRelaxed) + amount, internal::kRelaxed);
  }

  static void spin(unsigned /*hints*/) { sim::step(); }
  static void nap() { sim::yield(); }
  static TimePoint steady_now() { return TimePoint(Duration(1000)); }
  static void sleep_on(Atomic<std::uint32_t>& word, std::uint32_t seen, TimePoint until) {
    until == internal::kNever ? word.word().sleep_while(seen) : sim::yield();
  }
  static void wake_on(Atomic<std::uint32_t>& word, int sleepers) {
    word.word().wake(static_cast<unsigned>(sleepers));
  }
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
  ~Parcel() {
    touch();
    sim::note_end(this);
  }

  // 0 once it has been moved from.
  [[nodiscard]] std::uint64_t id() const { return id_; }

 private:
  void touch() const { sim::note_write(this, sim::Site::here()); }

  std::uint64_t id_ = 0;
};

}  // namespace weir::test
