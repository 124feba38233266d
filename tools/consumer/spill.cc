#include <weir/spill.h>

#include <string>

int main() {
  weir::DiskBuffer disk({.directory = "."});
  weir::SpillQueue<std::string> queue(disk, {.max_count = 1});
  const bool accepted = queue.push("one", 3).accepted() && queue.push("two", 3).accepted();
  return accepted && queue.try_pop() == "one" && queue.try_pop() == "two" ? 0 : 1;
}
