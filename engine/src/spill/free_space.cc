#include "engine/src/spill/free_space.h"

#include <algorithm>
#include <new>

namespace weir::internal {

std::optional<Extent> FreeSpace::take(std::uint64_t wanted, std::uint64_t ceiling) noexcept {
  const auto hole = holes_.begin();
  const bool can_reuse = hole != holes_.end() && hole->second < ceiling;
  const bool can_grow = end_ < ceiling;
  if (!can_reuse && !can_grow) return std::nullopt;

  // Small holes would split the write, so while the file may grow they wait to merge.
  Extent taken;
  if (can_reuse && (!can_grow || hole_bytes_ / holes_.size() >= wanted)) {
    taken = {hole->second, std::min(wanted, std::min(hole->first, ceiling) - hole->second)};
    hole->second = taken.end();
    hole_bytes_ -= taken.size;
    if (hole->second == hole->first) holes_.erase(hole);
  } else {
    taken = {end_, std::min(wanted, ceiling - end_)};
    end_ = taken.end();
  }
  taken_bytes_ += taken.size;
  return taken;
}

void FreeSpace::give_back(Extent extent) noexcept {
  taken_bytes_ -= extent.size;
  if (taken_bytes_ == 0) {
    *this = {};
    return;
  }

  std::uint64_t start = extent.offset;
  auto before = holes_.extract(start);
  if (before) start = before.mapped();
  hole_bytes_ += extent.size;

  const auto after = holes_.upper_bound(extent.end());
  if (extent.end() == end_) {
    hole_bytes_ -= end_ - start;
    end_ = start;
  } else if (after != holes_.end() && after->second == extent.end()) {
    after->second = start;
  } else if (before) {
    before.key() = extent.end();
    holes_.insert(after, std::move(before));
  } else {
    try {
      holes_.emplace_hint(after, extent.end(), start);
    } catch (const std::bad_alloc&) {
      hole_bytes_ -= extent.size;  // Out of use until the file is next empty.
    }
  }
}

std::vector<Extent> FreeSpace::holes_touching(Extent range) const {
  std::vector<Extent> found;
  for (auto hole = holes_.upper_bound(range.offset);
       hole != holes_.end() && hole->second < range.end(); ++hole) {
    found.push_back({hole->second, hole->first - hole->second});
  }
  return found;
}

}  // namespace weir::internal
