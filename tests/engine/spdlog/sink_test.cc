#include <gmock/gmock.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/details/os.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <future>
#include <map>
#include <stdexcept>

#include "tests/engine/queue/helpers.h"
#include "tests/support/threads.h"
#include "weir/spdlog_sink.h"

namespace weir::test {
namespace {

using ::testing::ElementsAre;
using Line = spdlog::details::log_msg;

// It has no lock, so ThreadSanitizer sees any two calls that overlap.
class Target final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  Target() { set_pattern("%v"); }

  std::function<void(const Line&)> on_line = [](const Line&) {};
  std::function<void()> on_flush = [] {};
  std::vector<std::string> lines;
  std::size_t flushed = 0;

 private:
  void sink_it_(const Line& line) override {
    on_line(line);
    spdlog::memory_buf_t text;
    formatter_->format(line, text);
    lines.emplace_back(text.data(), text.size() - 1);
  }
  void flush_() override { on_flush(), flushed = lines.size(); }
};

struct SpdlogSinkTest : ::testing::Test {
  void open(const Options& options = {}) {
    sink = std::make_shared<SpdlogSink>(target, options);
    log = std::make_unique<spdlog::logger>("app", sink);
  }
  // Leaves the writer inside the line "first", until `gate` is set.
  void stall_writer() {
    const auto arrival = std::make_shared<std::promise<void>>();
    target->on_line = [arrival, opened = gate.get_future().share()](const Line& line) {
      if (line.payload == spdlog::string_view_t("first")) arrival->set_value(), opened.wait();
    };
    auto arrived = arrival->get_future();
    log->info("first");
    arrived.wait();
  }

  std::promise<void> gate;
  std::shared_ptr<Target> target = std::make_shared<Target>();
  std::shared_ptr<SpdlogSink> sink;
  std::unique_ptr<spdlog::logger> log;
};

TEST_F(SpdlogSinkTest, ALineKeepsAllThatItsCallerGaveIt) {
  open();
  Line seen;
  target->on_line = [&seen](const Line& line) { seen = line; };
  log->set_pattern("%n|%l|%s:%#|%!|%v");
  const spdlog::log_clock::time_point time(std::chrono::seconds(12345));
  log->log(time, {"main.cc", 7, "run"}, spdlog::level::err, std::string("a\0{}", 4));
  log->flush();
  EXPECT_THAT(target->lines, ElementsAre(std::string("app|error|main.cc:7|run|a\0{}", 28)));
  EXPECT_EQ(seen.time, time);
  EXPECT_EQ(seen.thread_id, spdlog::details::os::thread_id());
}

TEST_F(SpdlogSinkTest, FlushWaitsForALineThatIsBeingWritten) {
  open();
  stall_writer();
  auto flushed = start_waiting([this] { log->flush(); });
  EXPECT_FALSE(is_ready(flushed, kMoment));
  gate.set_value();
  flushed.get();
  EXPECT_EQ(target->flushed, 1U);
}

TEST_F(SpdlogSinkTest, ATargetMayLogFromItsFlush) {
  open();
  log->flush_on(spdlog::level::err);
  target->on_flush = [this, is_first = true]() mutable {
    if (std::exchange(is_first, false)) log->error("the disk is slow");
  };
  log->flush();
  log->flush();
  EXPECT_THAT(target->lines, ElementsAre("the disk is slow"));
}

TEST_F(SpdlogSinkTest, DropsAreReportedBetweenTheLinesOfASlowTarget) {
  open({.max_bytes = 1000});
  target->on_line = [this](const Line& line) {
    if (line.payload == spdlog::string_view_t("first")) log->info("slow"), log->info("last");
    if (line.payload != spdlog::string_view_t("slow")) return;
    log->info(std::string(1000, 'x'));
    std::this_thread::sleep_for(std::chrono::milliseconds(110));
  };
  log->info("first");
  log->flush();
  log->flush();
  EXPECT_THAT(target->lines, ElementsAre("first", "slow", "dropped 1 log line", "last"));
}

TEST_F(SpdlogSinkTest, FlushReturnsWhileOthersFloodTheLog) {
  open({.max_count = 64, .overflow = Overflow::kBlock});
  std::atomic<int> mine = 0;
  target->on_line = [&mine](const Line& line) { mine += line.payload.size() == 4 ? 1 : 0; };
  std::jthread flood([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) log->info("x");
  });
  for (int round = 1; round <= 20; ++round) {
    log->info("mine");
    log->flush();
    EXPECT_EQ(mine, round);
  }
  flood.request_stop();
  flood.join();
  log.reset(), sink.reset();
}

TEST_F(SpdlogSinkTest, EachStrategyLosesWhatItShouldAndSaysSo) {
  const std::map<Overflow, std::vector<std::string>> expected{
      {Overflow::kReject, {"first", "line1", "line2", "dropped 2 log lines"}},
      {Overflow::kDropIncoming, {"first", "line1", "line2", "dropped 2 log lines"}},
      {Overflow::kDropOldest, {"first", "line3", "line4", "dropped 2 log lines"}},
      {Overflow::kGrow, {"first", "line1", "line2", "line3", "line4"}}};
  for (const auto& [overflow, lines] : expected) {
    target = std::make_shared<Target>();
    gate = {};
    open({.max_bytes = 2 * (SpdlogSink::kLineOverheadBytes + 3 + 5), .overflow = overflow});
    stall_writer();
    for (int i = 1; i <= 4; ++i) log->info("line{}", i);
    gate.set_value();
    log.reset(), sink.reset();
    EXPECT_THAT(target->lines, ::testing::UnorderedElementsAreArray(lines)) << to_string(overflow);
    EXPECT_EQ(target->flushed, lines.size());
  }
}

TEST_F(SpdlogSinkTest, ALineThatCouldNeverFitIsReportedOnceWhateverTheLevel) {
  open({.max_bytes = 100, .overflow = Overflow::kBlock});
  target->set_level(spdlog::level::err);
  log->info("below the target's level");
  log->error(std::string(100, 'x'));
  log->flush();
  log->flush();
  log.reset(), sink.reset();
  EXPECT_THAT(target->lines, ElementsAre("dropped 1 log line"));
}

TEST_F(SpdlogSinkTest, DropsAreReportedWithoutAFlush) {
  std::promise<void> report;
  auto reported = report.get_future();
  target->on_line = [&report](const Line& line) {
    if (line.level == spdlog::level::warn) report.set_value();
  };
  open({.max_bytes = 100});
  log->info(std::string(100, 'x'));
  log->info("fits");
  EXPECT_TRUE(is_ready(reported));
  log.reset(), sink.reset();
}

TEST_F(SpdlogSinkTest, ThreadsKeepTheirOrderAndEveryLineIsWrittenOrCounted) {
  constexpr int kThreads = 4;
  constexpr int kEach = 2000;
  for (const Overflow overflow : {Overflow::kBlock, Overflow::kDropOldest, Overflow::kReject}) {
    std::map<std::size_t, int> last_of;
    int written = 0;
    int dropped = 0;
    target->on_line = [&](const Line& line) {
      const std::string text(line.payload.data(), line.payload.size());
      if (line.level == spdlog::level::warn) return void(dropped += std::stoi(text.substr(8)));
      EXPECT_LT(std::exchange(last_of[line.thread_id], std::stoi(text)), std::stoi(text));
      ++written;
    };
    open({.max_bytes = 4096, .overflow = overflow});
    on_threads(kThreads, [this](int /*index*/) {
      for (int i = 1; i <= kEach; ++i) log->info("{}", i);
    });
    log.reset(), sink.reset();
    EXPECT_EQ(written + dropped, kThreads * kEach);
    EXPECT_TRUE(overflow != Overflow::kBlock || dropped == 0);
  }
}

TEST_F(SpdlogSinkTest, ATargetThatThrowsLosesOneLineAndReachesTheErrorHandler) {
  open();
  std::vector<std::string> errors;
  log->set_error_handler([&errors](const std::string& error) { errors.push_back(error); });
  target->on_line = [](const Line& line) {
    if (line.level == spdlog::level::err) throw std::runtime_error("disk full");
  };
  log->error("lost");
  log->info("kept");
  log->flush();
  EXPECT_THAT(errors, ElementsAre("disk full"));
  EXPECT_THAT(target->lines, ::testing::UnorderedElementsAre("kept", "dropped 1 log line"));
}

TEST_F(SpdlogSinkTest, ATargetMayLogAndFlushWithoutWaitingForItself) {
  open({.max_count = 1, .overflow = Overflow::kBlock});
  target->on_line = [this](const Line& line) {
    if (line.level == spdlog::level::err) log->info("fits"), log->info("does not"), log->flush();
  };
  log->error("outer");
  log->flush();
  log->flush();
  EXPECT_THAT(target->lines,
              ::testing::UnorderedElementsAre("outer", "fits", "dropped 1 log line"));
}

TEST_F(SpdlogSinkTest, ANewPatternIsForLaterLines) {
  open();
  log->info("before");
  log->set_pattern("[%l] %v");
  log->info("after");
  log->flush();
  EXPECT_THAT(target->lines, ElementsAre("before", "[info] after"));
}

TEST_F(SpdlogSinkTest, NoTargetIsRefused) {
  EXPECT_THROW(SpdlogSink(nullptr), std::invalid_argument);
}

}  // namespace
}  // namespace weir::test
