// Weakens each memory order of the engine in turn. The checks must notice.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <set>

#include "tests/engine/checks/hunt.h"

namespace weir::test {
namespace {

// Orders that C++20 needs, for a reason that the checks cannot show. Each is named by its
// statement.
constexpr std::array kExcused{"NOTHING"};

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
  ASSERT_EQ(report_of(hunt(kGlance)), "");
  std::size_t orders = 0;
  std::size_t excused = 0;
  std::set<std::string> unused(kExcused.begin(), kExcused.end());
  for (const std::string& site : sim::ordered_sites()) {
    if (site.find("engine/include/") == std::string::npos) continue;  // A scenario's own.
    ++orders;
    const std::string line = source_line(site);
    const auto* const excuse = std::ranges::find_if(
        kExcused, [&line](const char* statement) { return line.find(statement) != line.npos; });
    if (excuse != kExcused.end()) {
      ++excused;
      unused.erase(*excuse);
      continue;
    }
    if (!is_chosen(site)) continue;
    EXPECT_TRUE(is_found_by_a_hunt(site.substr(site.rfind("weir/")), {.weakened = site, .programs = getenv("HINT") ? getenv("HINT") : ""}))
        << "a needless order, or a blind spot: " << site << '\n'
        << line;
  }
  EXPECT_EQ(unused, std::set<std::string>());
  std::cout << orders << " orders, " << excused << " of them excused\n";
}

}  // namespace
}  // namespace weir::test
