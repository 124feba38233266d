#include "bench/suites/queue/worker.h"

#include <algorithm>

#include "bench/harness/work.h"

namespace weir::bench {
namespace {

// Polls without the idle wait, which would be most of a round trip. False if the window closes.
bool await_message(Port& port, const Window& window) {
  for (unsigned polls = 1; port.pop(1) == 0; ++polls) {
    if (polls % 1024 == 0 && ticks() >= window.end) return false;
  }
  return true;
}

}  // namespace

Worker::Worker(const Traffic& traffic, Random random)
    : random_(random),
      call_size_(traffic.setup.batches ? kBatchSize : 1),
      consumer_work_ns_(traffic.consumer_work_ns) {}

// Random, so that the timed call cannot fall in step with something that a queue does every Nth
// time.
std::uint64_t Worker::block_length() noexcept { return 64 + random_.below(128); }

std::uint64_t Worker::timed_push(Port& port, const Window& window, bool wanted) {
  const Ticks start = fenced_ticks();
  const std::uint64_t accepted = port.push(call_size_, false);
  now_ = fenced_ticks();
  // By its start, so that a call which outlasts the window still shows.
  if ((accepted > 0) == wanted && window.contains(start)) latency_.record(now_ - start);
  return accepted;
}

bool Worker::credit(std::uint64_t operations, const Window& window) noexcept {
  if (window.contains(now_)) operations_ += operations;
  return now_ < window.end;
}

void Worker::produce(Port& port, const Window& window) {
  const auto follow_up = [this](std::uint64_t accepted, std::uint64_t offered) {
    if (accepted > 0) idler_.progressed();
    if (accepted < offered) idler_.idle();
  };
  std::uint64_t done = 0;
  do {
    done = 0;
    for (std::uint64_t calls = block_length(); calls > 0;) {
      const std::uint64_t offered = calls * call_size_;
      const std::uint64_t accepted = port.push(offered, false);
      follow_up(accepted, offered);
      done += accepted;
      calls -= std::min(accepted + call_size_, offered) / call_size_;
    }
    const std::uint64_t accepted = timed_push(port, window, true);
    follow_up(accepted, call_size_);
    done += accepted;
  } while (credit(done, window));
}

void Worker::be_refused(Port& port, const Window& window) {
  std::uint64_t refused = 0;
  do {
    const std::uint64_t calls = block_length();
    refused = calls - port.push(calls, true);
    refused += 1 - timed_push(port, window, false);
  } while (credit(refused, window));
}

void Worker::settle(Port& port, const Window& window) {
  while (port.pop(1) == 0 && ticks() < window.end) idler_.idle();
  idler_.progressed();
}

void Worker::push_and_pop(Port& port, const Window& window) {
  std::uint64_t before = 0;
  do {
    before = port.ledger().delivered.count;
    for (std::uint64_t calls = block_length(); calls > 0; --calls) {
      const std::uint64_t rejected = port.ledger().rejected;
      calls -= port.pairs(calls);
      if (calls == 0) break;
      idler_.idle();
      if (port.ledger().rejected == rejected) settle(port, window);
    }
    if (timed_push(port, window, true) == 0) {
      idler_.idle();
    } else {
      settle(port, window);
    }
  } while (credit(port.ledger().delivered.count - before, window));
}

void Worker::consume(Port& port, const Window& window) {
  constexpr std::uint64_t kCallsPerBlock = 256;
  Work work(consumer_work_ns_, random_);
  std::uint64_t done = 0;
  do {
    const std::uint64_t wanted = kCallsPerBlock * call_size_;
    if (consumer_work_ns_ == 0) {
      done = port.pop(wanted);
    } else {
      for (done = 0; done < wanted && port.pop(1) == 1; ++done) work.run();
    }
    if (done > 0) idler_.progressed();
    if (done < wanted) idler_.idle();
    now_ = ticks();
  } while (credit(done, window));
}

// The clock is read while the message is under way, so timing every trip delays none.
void Worker::ping(Port& out, Port& in, const Window& window) {
  for (Ticks previous = 0; out.push(1, false) == 1; previous = now_) {
    now_ = ticks();
    if (window.contains(previous)) latency_.record(now_ - previous);
    if (!await_message(in, window) || !credit(1, window)) return;
  }
}

void Worker::pong(Port& in, Port& out, const Window& window) {
  while (await_message(in, window) && out.push(1, false) == 1) {
  }
}

}  // namespace weir::bench
