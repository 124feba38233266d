// What a line costs the thread that logs it, through SpdlogSink and through spdlog's own async
// logger.
#include <spdlog/async.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>

#include <atomic>
#include <barrier>
#include <cerrno>
#include <cstdio>
#include <deque>
#include <memory>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "bench/harness/registry.h"
#include "bench/harness/team.h"
#include "weir/spdlog_sink.h"

namespace weir::bench {
namespace {

constexpr const char* kWeirLogger = "weir-spdlog";
constexpr const char* kAsyncLogger = "spdlog-async";

// Both queues hold this many, as spdlog's does by default. All threads together log as many in a
// burst.
constexpr std::size_t kLines = 8192;
constexpr std::uint64_t kBurstsPerTimedOne = 4;
constexpr std::chrono::nanoseconds kSlowWrite{1000};

// Formats each line and writes it to a file, and then takes `delay` more. With a sink that did
// less, the async logger's thread would keep falling asleep, and its callers would pay to wake it.
class Destination final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit Destination(std::chrono::nanoseconds delay) : delay_(to_ticks(delay)) {}

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::tmpfile(), std::fclose};
  alignas(internal::kIsolationBytes) std::atomic<std::uint64_t> lines = 0;

 private:
  void sink_it_(const spdlog::details::log_msg& line) override {
    spdlog::memory_buf_t text;
    formatter_->format(line, text);
    if (std::fwrite(text.data(), text.size(), 1, file.get()) != 1) return;
    if (delay_ != 0) spin_until(ticks() + delay_);
    // Only this thread writes it, and only the count matters.
    if (line.level == spdlog::level::info)
      lines.store(lines.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  void flush_() override {}

  const Ticks delay_;
};

struct WeirLogger {
  WeirLogger(const spdlog::sink_ptr& target, bool drops)
      : sink(std::make_shared<SpdlogSink>(
            target, Options{.max_count = kLines,
                            .max_bytes = 8 << 20,
                            .overflow = drops ? Overflow::kDropOldest : Overflow::kBlock})) {}
  [[nodiscard]] std::uint64_t dropped() const { return sink->stats().evicted; }

  std::shared_ptr<SpdlogSink> sink;
  std::shared_ptr<spdlog::logger> logger = std::make_shared<spdlog::logger>("app", sink);
};

struct AsyncLogger {
  AsyncLogger(const spdlog::sink_ptr& target, bool drops)
      : logger(std::make_shared<spdlog::async_logger>(
            "app", target, pool,
            drops ? spdlog::async_overflow_policy::overrun_oldest
                  : spdlog::async_overflow_policy::block)) {}
  [[nodiscard]] std::uint64_t dropped() const { return pool->overrun_counter(); }

  std::shared_ptr<spdlog::details::thread_pool> pool =
      std::make_shared<spdlog::details::thread_pool>(kLines, 1);
  std::shared_ptr<spdlog::logger> logger;
};

struct alignas(internal::kIsolationBytes) LoggingThread {
  void log_burst(spdlog::logger& logger, std::uint64_t count, bool is_counted) {
    const auto log = [&] { logger.info("request {} was answered with {}", logged++, 200); };
    const bool times_each = ++bursts % kBurstsPerTimedOne == 0;
    const Ticks start = fenced_ticks();
    for (std::uint64_t i = 0; i < count && !times_each; ++i) log();
    if (is_counted && !times_each) spent += fenced_ticks() - start, counted += count;
    for (std::uint64_t i = 0; i < count && times_each; ++i) {
      const Ticks before = fenced_ticks();
      log();
      latency.record(fenced_ticks() - before);
    }
  }

  std::uint64_t bursts = 0;
  std::uint64_t logged = 0;
  std::uint64_t counted = 0;
  Ticks spent = 0;
  Histogram latency;
};

// The time is the mean of a call. With room, the queue drains between bursts, off the clock.
template <class Logger>
absl::StatusOr<Sample> time_logging(const Trial& trial, const Placement& cpus, bool overloads) {
  const auto target = std::make_shared<Destination>(overloads ? kSlowWrite : Duration::zero());
  if (target->file == nullptr) return absl::ErrnoToStatus(errno, "a temporary file for the log");
  Logger subject(target, overloads);
  std::deque<LoggingThread> threads(cpus.cpus.size());
  std::uint64_t logged = 0;
  const auto is_drained = [&] {
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (target->lines + subject.dropped() < logged && std::chrono::steady_clock::now() < give_up)
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    return target->lines + subject.dropped() == logged;
  };
  Ticks end = 0;
  std::atomic<bool> goes_on = true;
  std::barrier between_bursts(static_cast<std::ptrdiff_t>(threads.size()), [&]() noexcept {
    logged += kLines / threads.size() * threads.size();
    goes_on =
        (overloads || is_drained()) && (ticks() < end || threads[0].bursts < kBurstsPerTimedOne);
  });
  run_team(cpus, trial.duration, [&](std::size_t index, const Window& window) {
    if (index == 0) end = window.end;
    // The first burst takes the memory, or fills the queue.
    for (bool is_warm = false; goes_on; is_warm = true) {
      threads[index].log_burst(*subject.logger, kLines / threads.size(), is_warm);
      between_bursts.arrive_and_wait();
    }
  });
  if (!is_drained()) {
    return absl::InternalError(absl::StrCat(logged, " logged, but ", target->lines.load(),
                                            " written and ", subject.dropped(), " dropped"));
  }
  Sample sample{.label = describe(cpus)};
  Histogram latency;
  for (const LoggingThread& each : threads) {
    sample.operations += each.counted;
    sample.seconds += to_seconds(each.spent);
    latency += each.latency;
  }
  add_latency(latency, sample);
  sample.counters["accepted"] = static_cast<double>(logged);
  sample.counters["evicted"] = static_cast<double>(subject.dropped());
  return sample;
}

void add_spdlog_rows(Registry& registry) {
  registry.describe(kWeirLogger, {.role = Role::kWeir,
                                  .has = "count limit, byte limit",
                                  .lacks = "order between threads",
                                  .promises = "byte-limit",
                                  .library = kWeirLogger});
  registry.describe(kAsyncLogger, {.role = Role::kMutex,
                                   .has = "count limit",
                                   .lacks = "byte limit",
                                   .promises = "one-order",
                                   .library = kAsyncLogger});
  Target one{.title = "SpdlogSink: with room against spdlog's async logger, one thread",
             .comparisons = {},
             .must = 1.5};
  Target several{.title = "SpdlogSink: the same on several threads, the worst case",
                 .comparisons = {},
                 .must = 2,
                 .aim = 5};
  Target overload{
      .title = "SpdlogSink: the same in overload, the worst case", .comparisons = {}, .aim = 2};
  for (const bool overloads : {false, true}) {
    for (const std::size_t threads : {1U, 2U, 8U}) {
      const std::string name =
          absl::StrCat("spdlog/", overloads ? "overload/" : "room/", threads, "t");
      const Placement cpus = registry.topology().place(threads);
      const auto add_row = [&](const char* contender, auto time) {
        registry.add(Row{.case_name = name,
                         .contender = contender,
                         .suites = threads == 2 ? kSmoke : kFull,
                         .run = [=](const Trial& trial) { return time(trial, cpus, overloads); },
                         .slices = 2,
                         .setup_seconds = 0.01});
      };
      add_row(kWeirLogger, time_logging<WeirLogger>);
      add_row(kAsyncLogger, time_logging<AsyncLogger>);
      Target& target = overloads ? overload : threads == 1 ? one : several;
      target.comparisons.push_back({name + "/" + kWeirLogger, name + "/" + kAsyncLogger});
    }
  }
  for (Target* const target : {&one, &several, &overload}) registry.add(std::move(*target));
}

const RowSource kSpdlogRows(add_spdlog_rows);

}  // namespace
}  // namespace weir::bench
