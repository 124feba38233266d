// A telemetry agent: threads log for two tenants, and an epoll loop sends over a link that fails.
#include <sys/epoll.h>
#include <unistd.h>
#include <weir/flow_queue.h>
#include <weir/metrics.h>

#include <array>
#include <iostream>
#include <map>
#include <string>
#include <thread>

struct Event {
  std::size_t thread = 0;
  int serial = 0;
  std::string flow;
};
using Events = weir::FlowQueue<Event>;

constexpr std::uint64_t kLimitBytes = 64 << 10;
constexpr int kLines = 20'000;

// Every thread logs some errors and sets a gauge. Those of "noisy" also flood the queue.
void work(Events& events, std::size_t thread, const std::string& tenant, int lines_per_info) {
  auto info = events.flow(tenant + "/info");
  auto errors = events.flow(tenant + "/error", {.priority = 2});
  auto gauge =
      events.flow("progress/" + std::to_string(thread), {.priority = 1, .keep_latest = true});
  for (int i = 1; i <= kLines; ++i) {
    if (i % lines_per_info == 0) info.push({thread, 2 * i, tenant + "/info"}, 100);
    if (i % 500 == 0) errors.push({thread, 2 * i + 1, tenant + "/error"}, 100);
    if (i % 10 == 0) gauge.push({thread, i, "progress"}, 16);
  }
}

// Stands for the network. Every third send fails, and the next gets only half way.
struct Collector {
  std::size_t send(const Events::BatchType& batch) {
    const std::size_t sent =
        std::array<std::size_t, 3>{0, batch.size() / 2, batch.size()}[sends++ % 3];
    for (std::size_t i = 0; i < sent; ++i) {
      const Event& event = batch[i];
      int& last = (event.flow == "progress" ? progress : last_line)[event.thread];
      in_order = in_order && event.serial > last;
      last = event.serial;
      ++received[event.flow];
    }
    return sent;
  }

  std::size_t sends = 0;
  std::map<std::string, int> received;
  std::array<int, 3> last_line{};
  std::array<int, 3> progress{};
  bool in_order = true;
};

// Returns once the queue is closed and drained.
void export_events(Events& events, Collector& collector) {
  const int loop = epoll_create1(EPOLL_CLOEXEC);
  epoll_event ready{.events = EPOLLIN, .data = {}};
  epoll_ctl(loop, EPOLL_CTL_ADD, events.ready_fd(), &ready);
  while (!events.closed() || !events.empty()) {
    if (epoll_wait(loop, &ready, 1, -1) != 1) continue;
    auto batch = events.take({.max_count = 64, .max_bytes = 4096});
    batch.commit(collector.send(batch));  // The rest go back to the front.
  }
  close(loop);
}

int main() {
  Events events({.max_bytes = kLimitBytes, .overflow = weir::Overflow::kDropOldest});
  const auto noisy = events.flow("noisy/info");  // A handle keeps the flow, and so its counters.
  Collector collector;
  {
    const std::jthread exporter([&] { export_events(events, collector); });
    {
      const std::jthread first([&] { work(events, 0, "noisy", 1); });
      const std::jthread second([&] { work(events, 1, "noisy", 1); });
      const std::jthread third([&] { work(events, 2, "quiet", 200); });
    }
    events.close();
  }

  weir::Metrics page;
  page.add("events", events);
  std::cout << page.text();

  const bool errors_survive = collector.received["noisy/error"] == 2 * kLines / 500 &&
                              collector.received["quiet/error"] == kLines / 500;
  const bool no_one_starves = collector.received["quiet/info"] == kLines / 200;
  const bool gauges_are_current = collector.progress == std::array{kLines, kLines, kLines};
  const bool limit_holds = events.stats().peak_bytes <= kLimitBytes;
  return errors_survive && no_one_starves && gauges_are_current && collector.in_order && limit_holds
             ? 0
             : 1;
}
