// What a contender is, and so what it may be compared with.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir::bench {

enum class Role : std::uint8_t {
  kWeir,
  kPeer,       // Another queue under the same limits.
  kMutex,      // A peer that is a lock around a deque or a ring.
  kBare,       // Another queue as it comes, without the limits.
  kReference,  // No queue: a floor of the hardware, or a plain disk write.
};

struct Guarantees {
  Role role = Role::kReference;
  std::string has{};       // Such as "count limit, byte limit".
  std::string lacks{};     // What weir promises and this does not.
  std::string promises{};  // Those of "one-order byte-limit lock-free" that it keeps.
  std::string groups{};    // The baselines of targets that it may stand for, such as "@ordered".
  std::string library{};   // Shared by the contenders that are one queue behind different wrappers.
};

constexpr std::string_view to_string(Role role) noexcept {
  switch (role) {
    case Role::kWeir:
      return "weir";
    case Role::kPeer:
      return "peer";
    case Role::kMutex:
      return "mutex";
    case Role::kBare:
      return "bare";
    case Role::kReference:
      return "reference";
  }
  return {};
}

// An unknown name is a reference, which nothing is ranked against.
constexpr Role parse_role(std::string_view text) noexcept {
  for (const Role role : {Role::kWeir, Role::kPeer, Role::kMutex, Role::kBare}) {
    if (to_string(role) == text) return role;
  }
  return Role::kReference;
}

constexpr bool is_peer(Role role) noexcept { return role == Role::kPeer || role == Role::kMutex; }

}  // namespace weir::bench
