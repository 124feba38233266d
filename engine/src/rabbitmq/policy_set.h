// The policies and operator policies of one virtual host, and which of them apply to a name.
//
// Cost: a pattern that starts with ^ and some text is tried only on names that start so.
// Threads: any number of const calls at once, or one that changes the set.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rabbitmq/pattern.h"
#include "weir/rabbitmq/settings.h"
#include "weir/rabbitmq/status.h"

namespace weir::rabbitmq::internal {

// The pointers last until that policy is replaced or removed.
struct Matches {
  std::vector<const Policy*> ranked;   // By falling priority, then by name.
  std::vector<const Policy*> skipped;  // They match, but hold a key that the type ignores.
  std::vector<const Policy*> gave_up;  // They hit the match limit, which counts as no match.

  [[nodiscard]] const Policy* winner(bool is_operator) const;
};

class PolicySet {
 public:
  explicit PolicySet(Version version) : version_(version) {}

  Status set(const Policy& policy, bool lenient);
  bool remove(std::string_view name, bool is_operator);

  // Null if there is no such policy.
  [[nodiscard]] const Pattern* pattern_of(std::string_view name, bool is_operator) const;

  // Without a type, the name is an exchange's.
  [[nodiscard]] Matches match(std::string_view name, std::optional<QueueType> type) const;

 private:
  struct Compiled {
    Policy policy;
    Pattern pattern;
  };

  Version version_;
  std::map<std::pair<std::string, bool>, Compiled> by_name_;
  std::multimap<std::string_view, const Compiled*> by_prefix_;
  std::map<std::size_t, std::size_t> prefix_lengths_;  // How many have each length.
};

}  // namespace weir::rabbitmq::internal
