// A list of objects that live elsewhere, linked through their members `older` and `newer`.
#pragma once

#include <utility>

#include "weir/internal/platform/cpu.h"

namespace weir::internal {

template <class Item>
struct List {
  WEIR_INLINE void append(Item& item) noexcept {
    item.older = std::exchange(newest, &item);
    item.newer = nullptr;
    (item.older != nullptr ? item.older->newer : oldest) = &item;
  }
  WEIR_INLINE void remove(Item& item) noexcept {
    // The oldest item's `older` means nothing, so that its removal touches no other item.
    if (&item == oldest) {
      if ((oldest = item.newer) == nullptr) newest = nullptr;
    } else {
      item.older->newer = item.newer;
      (item.newer != nullptr ? item.newer->older : newest) = item.older;
    }
  }
  template <class Act>
  void for_each(Act act) const noexcept {
    for (Item* item = oldest; item != nullptr; item = item->newer) act(*item);
  }

  Item* oldest = nullptr;
  Item* newest = nullptr;
};

}  // namespace weir::internal
