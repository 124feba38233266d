// What the checks put into the queue's seam, and a message whose every move is watched.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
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

// The threads as the queue knows them. Each of the simulator's may play several in turn.
class ModelThread {
 public:
  static void start_all() {
    for (unsigned index = 0; index < sim::kMaxThreads; ++index)
      threads_[index] = {index + 1, index + 1, 0, {}};
    last_id_ = sim::kMaxThreads;
  }
  // The calling thread exits, and a new one goes on in its place, perhaps with its pointer.
  static void restart() {
    sim::full_fence();  // The kernel orders an exit before whoever learns of it.
    ++last_id_;
    me() = {sim::random(2) == 0 ? pointer() : last_id_, last_id_, 0, {}};
  }

  static std::uint64_t pointer() { return me().pointer; }
  static std::uint64_t cached() { return me().key != 0 ? me().key : kIds * kIds; }
  static std::uint64_t renew() { return me().key = pointer() * kIds + me().id; }
  static bool share_a_pointer(std::uint64_t key, std::uint64_t other) {
    return key / kIds == other / kIds;
  }
  static bool has_exited(std::uint64_t key) {
    if (std::ranges::count(threads_, key % kIds, &Identity::id) != 0) return false;
    return sim::full_fence(), true;
  }
  static internal::Memo& memo(int which) { return me().memos.at(static_cast<unsigned>(which)); }
  static std::uint64_t new_name(std::uintptr_t address) { return address; }

 private:
  static constexpr std::uint64_t kIds = 1 << 16;
  struct Identity {
    std::uint64_t pointer;
    std::uint64_t id;
    std::uint64_t key;
    std::array<internal::Memo, 2> memos;
  };
  static Identity& me() { return threads_[sim::thread_index()]; }

  static inline std::array<Identity, sim::kMaxThreads> threads_;
  static inline std::uint64_t last_id_ = 0;
};

struct ModelSync {
  template <class Value>
  using Atomic = ModelAtomic<Value>;
  using Word = Atomic<std::uint64_t>;
  using Mutex = sim::Mutex;
  using Thread = ModelThread;
  using Site = sim::Site;
  struct Repair {
    static void start(auto&&... /*unused*/) {}
    static void stop() {}
  };

  // Within a few calls blocks are reused, lots are bought, lanes are parked and fences are light.
  static constexpr std::uint64_t kMostCells = 128;  // So the smallest blocks have two.
  static constexpr std::uint64_t kMostLot = 2;
  static constexpr std::uint64_t kLeastLot = 1;
  static constexpr std::uint64_t kRunLength = 3;
  static constexpr unsigned kLanesInAGroup = 2;
  static constexpr std::uint64_t kLanesNeverParked = 1;
  static constexpr std::uint64_t kLooksPerSweep = 4;
  static constexpr std::uint64_t kCalmCalls = 1;
  static constexpr int kLooksBeforeSleep = 0;
  static constexpr int kLooksAtAStall = 2;
  static constexpr Duration kCooling{0};

  // A kernel has a heavy fence, has none, or refuses it only when it is used.
  static void choose_machine() {
    claims_heavy_fence_ = sim::random(10) > 0;
    heavy_fence_works_ = claims_heavy_fence_ && sim::random(20) > 0;
    Thread::start_all();
  }

  static std::uint64_t thread_pointer() { return Thread::pointer(); }
  static bool is_on_thread(std::uint64_t pointer) { return pointer == thread_pointer(); }

  static void* allocate(std::size_t bytes, std::size_t alignment, Site site = Site::here()) {
    return sim::allocate(bytes, alignment, site);
  }
  static void deallocate(void* memory, std::size_t /*alignment*/) { sim::deallocate(memory); }
  static void note_write(const void* address, Site site = Site::here()) {
    sim::note_write(address, site);
  }

  static void light_fence(Site site = Site::here()) { sim::light_fence(site); }
  static void full_fence(Site site = Site::here()) { sim::full_fence(site); }
  static bool has_heavy_fence() { return claims_heavy_fence_; }
  static bool heavy_fence(Site site = Site::here()) {
    if (heavy_fence_works_) sim::heavy_fence(site);
    return heavy_fence_works_;
  }
  static bool has_fenced_since(TimePoint /*time*/) { return false; }
  static bool is_turn_to_fence(TimePoint /*now*/) { return true; }
  // Without a heavy fence in the first place, no call may need this.
  static void outwait_stores(Site site = Site::here()) {
    if (claims_heavy_fence_) sim::heavy_fence(site);
  }

  static bool has_any(const Word& word, std::uint64_t bits) {
    return (word.load(internal::kRelaxed) & bits) != 0;
  }
  static void add_alone(Word& word, std::uint64_t amount, std::memory_order order,
                        Site site = Site::here()) {
    word.store(word.load(internal::kRelaxed) + amount, order, site);
  }
  static bool swap_two(Word* words, std::uint64_t& first, std::uint64_t& second,
                       std::uint64_t new_first, std::uint64_t new_second,
                       Site site = Site::here()) {
    std::array seen{first, second};
    const bool swapped =
        words[0].word().compare_exchange_with(words[1].word(), seen, {new_first, new_second}, site);
    first = seen[0];
    second = seen[1];
    return swapped;
  }
  static bool are_all(const Atomic<std::uint8_t>* marks, std::size_t count, std::uint8_t value,
                      Site site = Site::here()) {
    return std::all_of(marks, marks + count,
                       [&](auto& mark) { return mark.load(internal::kAcquire, site) == value; });
  }

  static void spin(unsigned /*beats*/) { sim::step(); }
  static void yield() { sim::yield(); }
  static void nap() { sim::yield(); }
  static TimePoint steady_now() { return TimePoint(Duration(1000)); }
  static std::uint64_t quick_time() { return 0; }
  static void sleep_on(Atomic<std::uint32_t>& word, std::uint32_t seen, TimePoint until) {
    until == internal::kNever ? word.word().sleep_while(seen) : sim::yield();
  }
  static void wake_on(Atomic<std::uint32_t>& word, int sleepers) {
    word.word().wake(static_cast<unsigned>(sleepers));
  }

 private:
  static inline bool claims_heavy_fence_ = true;
  static inline bool heavy_fence_works_ = true;
};

// A thread can be stopped inside its move, and two threads that touch it unordered are a race.
class Parcel {
 public:
  explicit Parcel(std::uint64_t id, const std::function<void()>* inside_first_move = nullptr)
      : id_(id), inside_first_move_(inside_first_move) {
    touch();
  }
  Parcel(Parcel&& other) noexcept {
    sim::step();
    if (other.inside_first_move_ != nullptr) (*other.inside_first_move_)();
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
  const std::function<void()>* inside_first_move_ = nullptr;
};

}  // namespace weir::test
