// What the queue's tests share.
#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <cstdint>
#include <numeric>
#include <ostream>
#include <thread>
#include <utility>
#include <vector>

#include "weir/queue.h"

namespace weir {

inline void PrintTo(PushStatus status, std::ostream* out) { *out << to_string(status); }
inline void PrintTo(Overflow overflow, std::ostream* out) { *out << to_string(overflow); }

namespace test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

using Ints = std::vector<int>;
using Losses = std::vector<std::pair<int, DropReason>>;

inline constexpr std::uint64_t kHuge = UINT64_MAX;

inline Ints range(int first, int last) {
  Ints values(static_cast<std::size_t>(last - first + 1));
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline Sink<int> into(Losses& losses) {
  return [&losses](int&& lost, DropReason reason) { losses.emplace_back(lost, reason); };
}

template <class AnyQueue>
Ints drain(AnyQueue& queue) {
  Ints values;
  while (const auto value = queue.try_pop()) values.push_back(*value);
  return values;
}

// Returns how many were accepted.
template <class AnyQueue>
int push_all(AnyQueue& queue, const Ints& values, std::uint64_t bytes = 1) {
  int accepted = 0;
  for (const int value : values) accepted += queue.try_push(value, bytes).accepted() ? 1 : 0;
  return accepted;
}

template <class AnyBatch>
Ints contents(const AnyBatch& batch) {
  return {batch.begin(), batch.end()};
}

template <class Body>
void on_threads(int count, Body body) {
  std::vector<std::jthread> threads;
  for (int index = 0; index < count; ++index) threads.emplace_back(body, index);
}

// Counts the live ones. It can be moved, but neither copied nor assigned.
class Tracked {
 public:
  explicit Tracked(int value) : value_(value) { ++alive; }
  Tracked(Tracked&& other) noexcept : value_(std::exchange(other.value_, -1)) { ++alive; }
  ~Tracked() { --alive; }
  [[nodiscard]] int value() const { return value_; }

  static inline std::atomic<int> alive = 0;

 private:
  int value_;
};

}  // namespace test
}  // namespace weir
