// Sends batches from an event loop, and keeps those that fail within the limit.
#include <poll.h>
#include <weir/queue.h>

#include <string>

int main() {
  std::string sent;
  int attempts = 0;
  const auto send = [&](const weir::Batch<std::string>& batch) {
    if (++attempts == 1) return false;
    for (const std::string& line : batch) sent += line;
    return true;
  };
  weir::Queue<std::string> queue({.max_bytes = 1 << 20});
  for (const char* line : {"a", "b", "c"}) queue.push(line, 1);

  pollfd ready{queue.ready_fd(), POLLIN, 0};
  while (poll(&ready, 1, 0) == 1) {
    auto batch = queue.take({.max_count = 512, .max_bytes = 64 << 10});
    if (send(batch)) batch.commit();  // Otherwise its destructor gives the messages back.
  }

  queue.push("d", 1);
  const std::stop_source shutdown;
  auto batch =
      queue.wait_batch({.max_count = 512}, std::chrono::milliseconds(5), shutdown.get_token());

  return sent == "abc" && attempts == 2 && batch.size() == 1 ? 0 : 1;
}
