// Runs a suite of tests on several types of queue.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "tests/engine/family/any_queue.h"
#include "tests/engine/queue/helpers.h"

#define WEIR_FAMILY_SUITE(Suite, ...) \
  using Suite = ::weir::test::Family; \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(__VA_ARGS__), ::weir::test::name_of)

namespace weir::test {

// Room for any int, in a record too.
inline constexpr std::uint64_t kIntBytes = sizeof(int);
// More than an empty queue takes after shrink().
inline constexpr std::size_t kShrunkBytes = 16'000;

std::vector<Kind> all_kinds();
std::vector<Kind> all_but(std::initializer_list<Kind> left_out);
// Those that have every strategy and every form of push.
inline std::vector<Kind> in_memory() { return all_but({Kind::kSpill}); }
// Those that have producer().
inline std::vector<Kind> with_handles() { return {Kind::kLanes, Kind::kRecords, Kind::kFlows}; }

std::string name_of(const ::testing::TestParamInfo<Kind>& info);

// A test that hangs is named, and ends the program.
class Family : public ::testing::TestWithParam<Kind> {
 protected:
  Family();
  ~Family() override;

  static std::unique_ptr<AnyQueue> make(const Options& options = {}, Sink<int> sink = {}) {
    return make_queue(GetParam(), options, std::move(sink));
  }

  // Those of `strategies` that this type has.
  static std::vector<Overflow> among(std::initializer_list<Overflow> strategies);
  // Those under which a message that does not fit is refused, and those that keep to the limits.
  static std::vector<Overflow> refusing_strategies();
  static std::vector<Overflow> bounding_strategies();

  // Beyond `count` messages a push waits, or spills.
  static Options never_refusing(std::uint64_t count) {
    if (GetParam() == Kind::kSpill) return {};
    return {.max_count = count, .overflow = Overflow::kBlock};
  }

  // How this type answers when it is out of room for this reason.
  static PushStatus refusal(PushStatus reason) {
    return GetParam() == Kind::kSpill ? PushStatus::kDiskLimit : reason;
  }
};

// As --gtest_filter takes it.
std::string current_test();

}  // namespace weir::test
