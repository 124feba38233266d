#include <array>
#include <atomic>
#include <latch>
#include <random>
#include <stdexcept>
#include <thread>

#include "tests/engine/records/helpers.h"

namespace weir::test {
namespace {

constexpr std::uint32_t kProducers = 3;
constexpr std::uint32_t kEach = 3000;

// The number, and then its low byte again and again.
std::string numbered(std::uint32_t number, std::size_t padding) {
  std::string text(sizeof(number) + padding, static_cast<char>(number));
  std::memcpy(text.data(), &number, sizeof(number));
  return text;
}

class RecordTraffic : public testing::TestWithParam<Overflow> {
 protected:
  std::uint32_t note(Bytes record) {
    std::uint32_t number = 0;
    std::memcpy(&number, record.data(), sizeof(number));
    EXPECT_EQ(text_of(record), numbered(number, record.size() - sizeof(number)));
    ++seen_.at(number);
    return number;
  }

  void produce(auto& way_in, std::uint32_t producer) {
    std::mt19937 random(producer);
    for (std::uint32_t number = producer * kEach; number < (producer + 1) * kEach; ++number) {
      const std::string text = numbered(number, random() % (number % 16 == 0 ? 9000 : 200));
      if (number % 100 == 0) {
        try {
          way_in.push(text.size(), [](Room) { throw std::runtime_error("on purpose"); });
        } catch (const std::runtime_error&) {
        }
      }
      while (!way_in.push(text.size(), copy_of(text)).accepted() &&
             GetParam() != Overflow::kDropIncoming) {
        std::this_thread::yield();
      }
      if (number % 1000 == 0) queue_.shrink();
    }
  }

  void pop_all() {
    std::array<std::uint32_t, kProducers> next{};
    const auto read = [&](Bytes record) {
      const std::uint32_t number = note(record);
      EXPECT_GE(number, std::exchange(next.at(number / kEach), number + 1));
    };
    while (queue_.pop(read) == PopStatus::kDelivered) {
    }
  }

  void take_all() {
    while (true) {
      auto batch = queue_.wait_batch({.max_count = 5}, Duration::zero());
      if (batch.empty()) return;
      for (const auto& record : batch) note(record);
      EXPECT_LE(queue_.stats().bytes, GetParam() == Overflow::kGrow ? kLargestLimit : kLimit);
      batch.commit();
    }
  }

  static constexpr std::uint64_t kLimit = 60'000;
  std::array<std::atomic<int>, std::size_t{kProducers} * kEach> seen_{};
  RecordQueue queue_{{.max_bytes = kLimit, .overflow = GetParam()},
                     [this](Bytes lost, DropReason) { note(lost); }};
};

TEST_P(RecordTraffic, EachRecordComesOutOnceAndWhole) {
  {
    const std::jthread popper([this] { pop_all(); });
    const std::jthread taker([this] { take_all(); });
    {
      auto handle = queue_.producer();
      const std::jthread first([&] { produce(handle, 0); });
      const std::jthread second([this] { produce(queue_, 1); });
      const std::jthread third([this] { produce(queue_, 2); });
    }
    queue_.close();
  }
  for (const auto& times : seen_) ASSERT_EQ(times, 1);
  const Stats stats = queue_.stats();
  EXPECT_EQ(stats.accepted_bytes, stats.delivered_bytes + stats.evicted_bytes);
}

INSTANTIATE_TEST_SUITE_P(, RecordTraffic,
                         testing::Values(Overflow::kReject, Overflow::kDropOldest,
                                         Overflow::kDropIncoming, Overflow::kBlock,
                                         Overflow::kGrow));

TEST(RecordThreads, StoppedInFillOrReadHoldsUpNoOne) {
  RecordQueue queue({.max_bytes = 100, .overflow = Overflow::kDropOldest});
  put(queue, "being read");
  std::latch inside(2);
  std::latch resume(1);
  const auto stop = [&] {
    inside.count_down();
    resume.wait();
  };
  const std::jthread reader([&] {
    queue.try_pop([&](Bytes record) {
      stop();
      EXPECT_EQ(text_of(record), "being read");
    });
  });
  const std::jthread writer([&] {
    queue.push(10, [&](Room room) {
      stop();
      copy_of("being made")(room);
    });
  });
  inside.wait();
  for (int i = 0; i < 10'000; ++i) EXPECT_EQ(put(queue, "0123456789"), PushStatus::kAccepted);
  EXPECT_EQ(drain(queue).size(), 9U);
  queue.close();
  EXPECT_EQ(queue.pop_for([](Bytes) {}, std::chrono::milliseconds(3)), PopStatus::kTimedOut);
  resume.count_down();
  EXPECT_EQ(queue.pop([](Bytes last) { EXPECT_EQ(text_of(last), "being made"); }),
            PopStatus::kDelivered);
}

TEST(RecordThreads, ThreadsMayPushWhileTheyExit) {
  struct Farewell {
    ~Farewell() {
      for (int i = 0; i < 200; ++i) put(*queue, "goodbye");
    }
    RecordQueue* queue = nullptr;
  };
  RecordQueue queue;
  std::vector<std::jthread> threads(8);
  for (std::jthread& each : threads) {
    each = std::jthread([&queue] {
      thread_local Farewell farewell;
      farewell.queue = &queue;
      put(queue, "goodbye");
    });
  }
  threads.clear();
  EXPECT_EQ(drain(queue), Texts(8 * 201, "goodbye"));
}

}  // namespace
}  // namespace weir::test
