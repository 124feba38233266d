// A user's program on weir::bench, run as a user runs it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdio>
#include <string>

#include "bench/contenders/locked_deque.h"

namespace weir::bench {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct Ended {
  int exit_code = -1;
  std::string output;  // Of both streams.
};

// `fault` is one of those in own_queues.cc.
Ended own_queues(const std::string& arguments, int fault = 0) {
  const std::string command = "FAULT=" + std::to_string(fault) +
                              " '" WEIR_OWN_QUEUES "' --benchmark_min_time=0.001 2>&1 " + arguments;
  FILE* const pipe = popen(command.c_str(), "r");
  Ended ended;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) ended.output += static_cast<char>(c);
  const int status = pclose(pipe);
  ended.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return ended;
}

std::string rows_of(const std::string& arguments) {
  return own_queues("--benchmark_list_tests=true " + arguments).output;
}

TEST(OwnQueue, RunsInEveryFormThatItCan) {
  const Ended ended = own_queues("--suite=smoke --select='plain|limiting|box'");
  EXPECT_EQ(ended.exit_code, 0) << ended.output;
  for (const char* row : {
         "1p1c/8B/work:200/plain/", "1p1c/8B/work:200/plain-counter/",
             "1p1c/8B/work:200/plain-bare/", "drop-oldest/2p/8B/work:200/limiting/",
             "box/work:200/plain/", "box/work:200/limiting/", "box/work:200/weir/",
             "box/work:200/weir-lanes/", "box/work:200/weir-flows/", "box/work:200/weir-shards/",
             "box/work:200/spinlock/", "box/work:200/std-mutex/",
#if __has_include(<xenium/vyukov_bounded_queue.hpp>)
             "box/work:200/vyukov/",
#endif
       }) {
    EXPECT_THAT(ended.output, HasSubstr(row));
  }
  // One keeps the limits itself, and the other allows only one consumer.
  EXPECT_THAT(ended.output, AllOf(Not(HasSubstr("limiting-")), Not(HasSubstr("2t/8B/plain"))));
}

TEST(OwnQueue, FailsWithExit3IfItLosesRepeatsReordersOrHangs) {
  int fault = 0;
  for (const char* message : {"lost 1 of", "duplicated messages", "reordered 1", "hung"}) {
    ++fault;
    for (const std::string name : {"plain", "plain-bare"}) {
      const std::string row = "enqueue/reject/1p/8B/" + name;
      const Ended ended =
          own_queues("--select='^" + row + "$'" + (fault == 4 ? " --hang-after=1" : ""), fault);
      EXPECT_EQ(ended.exit_code, 3) << ended.output;
      EXPECT_THAT(ended.output, AllOf(HasSubstr(row), HasSubstr(message)));
    }
  }
}

TEST(OwnPayload, IsHeldToTheByteLimitByItsOwnSize) {
  // Ten boxes of 2,048 bytes fit.
  const Ended ended = own_queues(
      "--payload=box --consumers=0 --overflow=drop-oldest --max-count=100 --max-bytes=20480 "
      "--select=/limiting --lines --rounds=1");
  EXPECT_EQ(ended.exit_code, 0) << ended.output;
  EXPECT_THAT(ended.output, HasSubstr("\"remaining\": 1.0000000000000000e+01"));
  EXPECT_THAT(ended.output,
              AllOf(HasSubstr("\"weir_busy\""), HasSubstr("\"weir_distance_changed\"")));
}

TEST(OwnNames, MustBePlainAndNew) {
  const auto named = [](const char* name) { return lock_contender(name, nullptr); };
  EXPECT_EQ(check_names({named("a"), named("b-2")}), "");
  EXPECT_THAT(check_names({named("a"), named("a")}), HasSubstr("\"a\" is taken"));
  EXPECT_THAT(check_names({named("a/b")}), HasSubstr("may hold only"));
  EXPECT_THAT(check_names({named("")}), HasSubstr("WEIR_BENCH_QUEUE"));
}

TEST(CustomCase, RunsUnderEveryStrategyWorkingAndFlatOut) {
  for (const std::string strategy : {"reject", "drop-incoming", "drop-oldest", "block", "grow"}) {
    for (const std::string pace : {"--work=0", "--work=500", "--work=500 --consumer-work=5000"}) {
      const Ended ended = own_queues(
          "--producers=2 --payload-bytes=100 --max-bytes=3000 --select='/(weir|std-mutex)$' "
          "--overflow=" +
          strategy + " " + pace);
      EXPECT_EQ(ended.exit_code, 0) << ended.output;
      EXPECT_THAT(ended.output, HasSubstr("custom/" + strategy + "/2p1c/heap/"));
    }
  }
}

TEST(CustomCase, LeavesOutQueuesThatLackWhatIsNeeded) {
  EXPECT_THAT(rows_of("--suite=custom"),
              AllOf(HasSubstr("/plain-bare/"), HasSubstr("/moodycamel/")));
  EXPECT_THAT(
      rows_of("--needs=one-order,byte-limit"),
      AllOf(HasSubstr("/spinlock/"), Not(HasSubstr("-bare")), Not(HasSubstr("moodycamel"))));
  EXPECT_THAT(rows_of("--needs=lock-free"),
              AllOf(HasSubstr("/moodycamel/"), Not(HasSubstr("mutex"))));
  // A wrapper that evicts can wait for another thread.
  EXPECT_THAT(rows_of("--needs=lock-free --overflow=drop-oldest"),
              AllOf(HasSubstr("/weir/"), HasSubstr("/limiting/"), Not(HasSubstr("/moodycamel/"))));
}

TEST(CustomCase, ACaseThatCannotBeMeasuredSaysWhy) {
  for (const auto& [flags, message] :
       {std::pair("--producers=0", "expected 1 to 512"),
        {"--work=fast", "--work=fast: expected"},
        {"--overflow=panic", "expected reject"},
        {"--needs=magic", "expected one-order"},
        {"--consumers=0", "no consumer"},
        {"--max-bytes=10", "never fits"},
        {"--max-bytes=1000000000", "at most 1048576"},
        {"--payload=crate", "no WEIR_BENCH_PAYLOAD named \"crate\""}}) {
    const Ended ended = own_queues(flags);
    EXPECT_EQ(ended.exit_code, 2) << flags;
    EXPECT_THAT(ended.output, HasSubstr(message));
  }
}

}  // namespace
}  // namespace weir::bench
