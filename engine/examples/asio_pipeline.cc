// Two asio coroutines pass messages through a small queue. They wait on its descriptors, with no
// timer.
#include <unistd.h>

#include <asio.hpp>
#include <exception>

#include "weir/lane_queue.h"

namespace {

// The queue owns its descriptors, and asio closes what it is given, so asio gets copies.
asio::awaitable<void> produce(weir::LaneQueue<int>& queue) {
  asio::posix::stream_descriptor room(co_await asio::this_coro::executor, dup(queue.room_fd()));
  for (int job = 1; job <= 1000; ++job) {
    while (queue.try_push(job, sizeof job).status == weir::PushStatus::kCountLimit) {
      co_await room.async_wait(asio::posix::descriptor::wait_read, asio::use_awaitable);
    }
  }
  queue.close();
}

asio::awaitable<void> consume(weir::LaneQueue<int>& queue, int& sum) {
  asio::posix::stream_descriptor ready(co_await asio::this_coro::executor, dup(queue.ready_fd()));
  while (!queue.closed() || !queue.empty()) {
    co_await ready.async_wait(asio::posix::descriptor::wait_read, asio::use_awaitable);
    while (const std::optional<int> job = queue.try_pop()) sum += *job;
  }
}

}  // namespace

int main() {
  weir::LaneQueue<int> queue({.max_count = 8});
  int sum = 0;
  asio::io_context loop;
  const auto rethrow = [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  };
  asio::co_spawn(loop, produce(queue), rethrow);
  asio::co_spawn(loop, consume(queue, sum), rethrow);
  loop.run();
  return sum == 1000 * 1001 / 2 ? 0 : 1;
}
