// Each type of queue behind one face, for the tests of what they all promise.
#pragma once

#include "tests/engine/queue/helpers.h"
#include "weir/lane_queue.h"
#include "weir/sharded_queue.h"

namespace weir::test {

// The limits are on the total, and all messages have one key.
class OneKey : public ShardedQueue<int> {
 public:
  explicit OneKey(const Options& options = {}, Sink<int> sink = {})
      : ShardedQueue({3, options.max_count, options.max_bytes}, without_limits(options),
                     std::move(sink)) {}

  template <class... Rest>
  PushResult push(int message, std::uint64_t bytes, const Rest&... rest) {
    return ShardedQueue::push("key", message, bytes, rest...);
  }
  PushResult try_push(int message, std::uint64_t bytes) {
    return ShardedQueue::try_push("key", message, bytes);
  }
  PushResult push_for(int message, std::uint64_t bytes, std::chrono::milliseconds timeout) {
    return ShardedQueue::push_for("key", message, bytes, timeout);
  }

 private:
  static Options without_limits(Options options) {
    options.max_count = options.max_bytes = std::nullopt;
    return options;
  }
};

using Family = ::testing::Types<Queue<int>, LaneQueue<int>, OneKey>;

struct FamilyNames {
  template <class>
  static std::string GetName(int index) {  // NOLINT(readability-identifier-naming)
    return std::array{"Queue", "LaneQueue", "ShardedQueue"}.at(static_cast<std::size_t>(index));
  }
};

}  // namespace weir::test
