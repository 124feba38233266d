// Runs callgrind, and reads the dumps that it writes on entering chosen functions.
//
// On ARM64, callgrind takes a plain branch for a call, and so misses many returns. It then charges
// a caller's instructions to the function that it called last. Totals and addresses stay right, so
// nothing here relies on a return.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tool::gate {

struct Profile {
  std::map<std::string, double> functions{};  // What each costs itself, without its callees.
  double allocations = 0;

  double total() const;
};

// All that ran since the dump before it.
struct Dump {
  std::string trigger{};  // The option that caused it, such as "--dump-before=main".
  Profile profile{};      // In instructions.
  std::set<std::string> called{};
};

// To stand before a program's own command line. The dumps go into `folder`, which must be empty.
std::vector<std::string> callgrind_command(const std::string& folder,
                                           const std::vector<std::string>& triggers);

// In order, without the one at the program's end.
std::vector<Dump> read_dumps(const std::string& folder);

Dump parse_dump(std::string_view text);

}  // namespace weir::tool::gate
