// A bounded queue that drops its oldest messages.
#include <weir/queue.h>

#include <iostream>
#include <optional>
#include <string>

int main() {
  weir::Queue<std::string> queue(
      {.max_count = 1000, .max_bytes = 1'000'000, .overflow = weir::Overflow::kDropOldest},
      [](std::string&& lost, weir::DropReason) { std::cout << "lost " << lost << '\n'; });

  for (int i = 1; i <= 1002; ++i) {
    std::string line = "line " + std::to_string(i);
    const std::size_t bytes = line.size();
    const weir::PushResult result = queue.push(std::move(line), bytes);
    if (!result.accepted()) std::cout << "refused: " << to_string(result.status) << '\n';
  }
  const std::optional<std::string> next = queue.try_pop();  // "line 3"

  return next == "line 3" && queue.stats().evicted == 2 ? 0 : 1;
}
