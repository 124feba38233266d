// A series of RabbitMQ releases, such as 3.13. docs/rabbitmq.md lists what differs between them.
#pragma once

#include <compare>

namespace weir::rabbitmq {

struct Version {
  int major = 4;
  int minor = 2;

  friend auto operator<=>(const Version&, const Version&) = default;
};

// A version outside these gets the rules of the nearer one.
inline constexpr Version kOldestVersion{3, 10};
inline constexpr Version kNewestVersion{4, 3};

}  // namespace weir::rabbitmq
