// Which bytes of a spill file are in use. It does no I/O and is not thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace weir::internal {

struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::uint64_t end() const noexcept { return offset + size; }
  friend bool operator==(const Extent&, const Extent&) = default;
};

class FreeSpace {
 public:
  // Some free bytes below `ceiling`, at most `wanted`; nothing only if there are none.
  std::optional<Extent> take(std::uint64_t wanted, std::uint64_t ceiling) noexcept;
  void give_back(Extent extent) noexcept;

  // Nothing at or past this offset is in use.
  [[nodiscard]] std::uint64_t end() const noexcept { return end_; }

  // The free extents below end() that overlap `range`, whole.
  [[nodiscard]] std::vector<Extent> holes_touching(Extent range) const;

 private:
  std::map<std::uint64_t, std::uint64_t> holes_;  // End to start, so taking a front keeps the key.
  std::uint64_t hole_bytes_ = 0;
  std::uint64_t taken_bytes_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace weir::internal
