// Messages that expire, on a clock that the program moves.
#include <weir/queue.h>

#include <chrono>

int main() {
  using std::chrono::seconds;
  weir::ManualClock clock;
  weir::Queue<int> queue({.ttl = seconds(60), .clock = &clock});
  queue.push(1, 4, weir::Expiry::after(seconds(5)));
  queue.push(2, 4);

  clock.advance(seconds(5));
  const std::optional<int> next = queue.try_pop();  // 2, since 1 has expired.

  return next == 2 && queue.stats().expired == 1 ? 0 : 1;
}
