#include "tests/engine/family/family.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <tuple>

namespace weir::test {
namespace {

constexpr std::array kKindNames{"Queue",  "LaneQueue",  "RecordQueue", "FlowQueue",
                                "Shards", "ShardTotal", "SpillQueue"};

std::string last_words;

void end_hung_test(int /*signal*/) {
  std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
  _exit(1);
}

}  // namespace

std::vector<Kind> all_kinds() { return all_but({}); }

std::vector<Kind> all_but(std::initializer_list<Kind> left_out) {
  std::vector<Kind> kinds;
  for (std::size_t i = 0; i < kKindNames.size(); ++i) {
    const auto kind = static_cast<Kind>(i);
    if (std::ranges::count(left_out, kind) == 0) kinds.push_back(kind);
  }
  return kinds;
}

std::string name_of(const ::testing::TestParamInfo<Kind>& info) {
  return kKindNames.at(static_cast<std::size_t>(info.param));
}

std::string current_test() {
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  return std::string(test.test_suite_name()) + "." + test.name();
}

Family::Family() {
  last_words = current_test() + " hangs\n";
  std::signal(SIGALRM, end_hung_test);
  alarm(180);
}

Family::~Family() { alarm(0); }

std::vector<Overflow> Family::among(std::initializer_list<Overflow> strategies) {
  std::vector<Overflow> kept(strategies);
  if (GetParam() == Kind::kSpill) {
    std::erase_if(kept, [](Overflow each) { return each != Overflow::kReject; });
  }
  return kept;
}

std::vector<Overflow> Family::refusing_strategies() {
  return among({Overflow::kReject, Overflow::kDropIncoming, Overflow::kBlock});
}

std::vector<Overflow> Family::bounding_strategies() {
  return among(
      {Overflow::kReject, Overflow::kDropIncoming, Overflow::kDropOldest, Overflow::kBlock});
}

}  // namespace weir::test
