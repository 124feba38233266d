// Pushes and pops many messages at once.
#include <weir/queue.h>

#include <string>
#include <vector>

int main() {
  weir::Queue<std::string> queue({.max_count = 3});
  std::vector<std::string> lines{"one", "two", "three", "four"};
  const weir::BatchResult pushed =
      queue.try_push_batch(lines, [](const std::string& line) { return line.size(); });
  // pushed.count is 3, pushed.status is kCountLimit, and lines[3] is still "four".

  std::string packet;
  queue.try_pop_batch({.max_count = 64, .max_bytes = 8},
                      [&packet](std::string&& line) { packet += line; });

  return pushed.count == 3 && lines[3] == "four" && packet == "onetwo" ? 0 : 1;
}
