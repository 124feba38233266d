#include <weir/queue.h>

int main() {
  weir::Queue<int> queue({.max_count = 1, .overflow = weir::Overflow::kDropOldest});
  const bool accepted = queue.push(1, 4).accepted() && queue.push(2, 4).accepted();
  return accepted && queue.try_pop() == 2 ? 0 : 1;
}
