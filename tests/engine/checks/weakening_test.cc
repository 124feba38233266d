// Weakens each memory order of the engine in turn. The checks must notice.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>

#include "tests/engine/checks/effort.h"
#include "tests/engine/checks/in_child.h"

namespace weir::test {
namespace {

// Orders that C++20 needs, for a reason that the checks cannot show. Each is named by its
// statement.
constexpr std::array kExcused{
    // Relacy keeps C++11's rule that a thread's later relaxed stores continue its release sequence.
    "activity.store(kInCall, kRelease)",
    // These order a CAS after another thread's plain store. Its stores to one word are ordered as
    // they ran, so it cannot put that CAS first.
    "storing.store(false, kRelease)", "storing.load(kAcquire)",
    // These keep expire() from missing the first deadline. No history records what it returns.
    "detours.fetch_or(kDeadlines, kSeqCst)", "detours.load(kSeqCst) & kDeadlines",
    // These keep a holder from passing a waiting producer. No scenario checks whose turn it is.
    "detours.fetch_add(kOneWaiter, kSeqCst)", "detours.load(kSeqCst) != 0", "state_.load(kSeqCst)",
    "state_.compare_exchange_strong(from, to, kSeqCst"};

// "FILE:LINE", with FILE relative to the build folder or absolute.
std::string source_line(const std::string& site) {
  const std::size_t colon = site.rfind(':');
  const std::size_t start = site.rfind("engine/include/");
  std::ifstream file(WEIR_SOURCE_DIR "/" + site.substr(start, colon - start));
  std::string line;
  for (int number = std::stoi(site.substr(colon + 1)); number > 0; --number)
    std::getline(file, line);
  return line;
}

TEST(Weakening, EachOrderIsNeeded) {
  ASSERT_EQ(report_of(hunt(2)), "");
  std::size_t excused = 0;
  for (const std::string& site : sim::ordered_sites()) {
    const std::string line = source_line(site);
    if (std::any_of(kExcused.begin(), kExcused.end(),
                    [&line](const char* statement) { return line.find(statement) != line.npos; })) {
      ++excused;
      continue;
    }
    EXPECT_TRUE(fails_in_child([&site] { return hunt(30, site).has_value(); }))
        << "a needless order, or a blind spot: " << site << '\n'
        << line;
  }
  EXPECT_EQ(excused, kExcused.size());
  std::cout << sim::ordered_sites().size() << " orders, " << excused << " of them excused\n";
}

}  // namespace
}  // namespace weir::test
