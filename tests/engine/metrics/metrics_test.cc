#include "weir/metrics.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <limits>
#include <random>
#include <set>
#include <string>

#include "tests/support/scratch.h"
#include "weir/flow_queue.h"
#include "weir/sharded_queue.h"
#include "weir/spill.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr Metric kLevel{"level", MetricType::kGauge, "A level."};

auto has_line(const std::string& line) { return HasSubstr('\n' + line + '\n'); }

std::string escaped(const std::string& value) {
  MetricsText page;
  page.sample(kLevel, {{"name", value}}, 1);
  const std::string text = page.text();
  const std::size_t first = text.find('"') + 1;
  return text.substr(first, text.rfind('"') - first);
}

// Short strings of the bytes that matter to the format and to UTF-8, so that near misses are many.
std::set<std::string> awkward_names() {
  constexpr std::string_view kBytes("\\\"\n\r\0n{}F,\xEF\xBF\xBD\xFF\xC3\xED\xA0\xF4\x90\x80", 20);
  std::mt19937 random(4);
  std::set<std::string> names{"\xFF", "\uFFFDFF", "\uFFFD"};
  while (names.size() < 3000) {
    std::string name(random() % 6, ' ');
    for (char& byte : name) byte = kBytes[random() % kBytes.size()];
    names.insert(name);
  }
  return names;
}

TEST(MetricsText, GroupsSamplesByNameUnderOneHeading) {
  MetricsText page;
  page.sample(kLevel, {{"b", "1"}, {"a", "2"}}, 0.1);
  page.sample({"jobs_total", MetricType::kCounter, "Two\nlines, \\ and \"."}, {}, UINT64_MAX);
  page.sample(kLevel, {{"a", "3"}}, -7);
  page.sample(kLevel, {{"a", "4"}}, std::numeric_limits<double>::quiet_NaN());
  page.sample(kLevel, {{"a", "5"}}, -std::numeric_limits<double>::infinity());
  EXPECT_EQ(page.text(), R"(# HELP jobs_total Two\nlines, \\ and ".
# TYPE jobs_total counter
jobs_total 18446744073709551615
# HELP level A level.
# TYPE level gauge
level{a="2",b="1"} 0.1
level{a="3"} -7
level{a="4"} NaN
level{a="5"} -Inf
)");
}

TEST(MetricsText, NamesStayText) {
  EXPECT_EQ(escaped("a\"} 1\nforged{b=\"\\"), R"(a\"} 1\nforged{b=\"\\)");
  EXPECT_EQ(escaped("Zürich/温度/🌊"), "Zürich/温度/🌊");
  EXPECT_EQ(escaped("\x1B[2J\r"), "\uFFFD1B[2J\uFFFD0D");
  EXPECT_EQ(escaped("caf\xE9"), "caf\uFFFDE9");
  EXPECT_EQ(escaped("\xC0\x80"), "\uFFFDC0\uFFFD80");
  EXPECT_EQ(escaped("\xED\xA0\x80"), "\uFFFDED\uFFFDA0\uFFFD80");
}

TEST(MetricsText, DifferentNamesStayDifferent) {
  const std::set<std::string> names = awkward_names();
  std::set<std::string> spellings;
  for (const std::string& name : names) spellings.insert(escaped(name));
  EXPECT_EQ(spellings.size(), names.size());
}

TEST(MetricsText, WhatPrometheusWouldRefuseThrowsAndAddsNothing) {
  MetricsText page;
  page.sample(kLevel, {{"a", "1"}, {"b", "2"}}, 1);
  const std::string before = page.text();
  for (const char* name : {"", "1st", "a b", "a-b", "a\nb"}) {
    EXPECT_THROW(page.sample({name, MetricType::kGauge, "Help."}, {}, 1), std::invalid_argument);
  }
  for (const char* label : {"", "a:b", "__name__", "a\""}) {
    EXPECT_THROW(page.sample(kLevel, {{label, "x"}}, 1), std::invalid_argument);
  }
  EXPECT_THROW(page.sample(kLevel, {{"a", "1"}, {"a", "2"}}, 1), std::invalid_argument);
  EXPECT_THROW(page.sample(kLevel, {{"b", "2"}, {"a", "1"}}, 1), std::invalid_argument);
  EXPECT_THROW(page.sample({"level", MetricType::kCounter, "Help."}, {}, 1), std::invalid_argument);
  EXPECT_EQ(page.text(), before);
}

// One of each source, after traffic that gives its numbers different values.
Metrics busy_page() {
  Metrics page;
  ManualClock clock;
  Queue<std::string> queue({.max_bytes = 50, .overflow = Overflow::kDropOldest, .clock = &clock});
  for (int i = 0; i < 8; ++i) queue.push("", 10, i == 4 ? Expiry::after(1s) : Expiry{});
  queue.push("", 51);
  clock.advance(1s);
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(queue.try_pop());
  page.add("logs", queue);

  MemoryPool pool({.capacity_bytes = 100});
  ShardedQueue<std::string> shards(Sharding{.shards = 2, .total_count = 12},
                                   {.max_count = 9, .pool = &pool});
  for (int i = 0; i < 4; ++i) shards.shard(1).push("", 25);
  page.add("topics", shards);
  page.add("main", pool);

  FlowQueue<std::string> flows({.max_count = 3, .overflow = Overflow::kDropOldest});
  flows.flow("freed").push("", 7);
  for (int i = 0; i < 4; ++i) flows.flow("a\"}\n", {.priority = 2, .weight = 5}).push("", 10);
  page.add("agent", flows);

  const Scratch folder;
  DiskBuffer disk({.directory = folder.path(), .max_bytes = 100});
  SpillQueue<std::string> spilling(disk, {.max_count = 1});
  for (int i = 0; i < 4; ++i) spilling.push("12345", 5);
  page.add("offline", spilling);
  page.add("ssd", disk);
  return page;
}

TEST(Metrics, ShowDepthBytesPeaksAndLossesByReason) {
  const std::string text = busy_page().text();
  for (const char* line : {
           R"(weir_queue_depth_messages{queue="logs"} 2)",
           R"(weir_queue_depth_bytes{queue="logs"} 20)",
           R"(weir_queue_peak_messages{queue="logs"} 5)",
           R"(weir_queue_peak_bytes{queue="logs"} 50)",
           R"(weir_queue_limit_bytes{queue="logs"} 50)",
           R"(weir_queue_accepted_messages_total{queue="logs"} 8)",
           R"(weir_queue_delivered_bytes_total{queue="logs"} 20)",
           R"(weir_queue_lost_messages_total{queue="logs",reason="evicted"} 3)",
           R"(weir_queue_lost_bytes_total{queue="logs",reason="expired"} 10)",
           R"(weir_queue_lost_bytes_total{queue="logs",reason="rejected"} 0)",
           R"(weir_queue_rejections_total{queue="logs",reason="too_large"} 1)",
           R"(weir_queue_depth_messages{queue="topics",shard="0"} 0)",
           R"(weir_queue_depth_messages{queue="topics",shard="1"} 3)",
           R"(weir_queue_rejections_total{queue="topics",reason="back_pressure",shard="1"} 1)",
           R"(weir_queue_total_limit_messages{queue="topics"} 12)",
           R"(weir_queue_lost_bytes_total{queue="agent",reason="evicted"} 17)",
           R"(weir_flow_lost_bytes_total{flow="a\"}\n",queue="agent",reason="evicted"} 10)",
           R"(weir_flow_depth_messages{flow="a\"}\n",queue="agent"} 3)",
           R"(weir_flow_priority{flow="a\"}\n",queue="agent"} 2)",
           R"(weir_flow_weight{flow="a\"}\n",queue="agent"} 5)",
           R"(weir_pool_used_bytes{pool="main"} 75)",
           R"(weir_pool_refusing{pool="main"} 1)",
           R"(weir_queue_depth_messages{queue="offline"} 3)",
           R"(weir_queue_disk_messages{queue="offline"} 2)",
           R"(weir_queue_lost_messages_total{queue="offline",reason="corrupt"} 0)",
           R"(weir_queue_rejections_total{queue="offline",reason="disk_limit"} 1)",
           R"(weir_disk_used_bytes{disk="ssd"} 90)",
           R"(weir_disk_limit_bytes{disk="ssd"} 100)",
       }) {
    EXPECT_THAT(text, has_line(line));
  }
  EXPECT_THAT(text, Not(HasSubstr(R"(weir_queue_limit_messages{queue="logs"})")));
  EXPECT_THAT(text, Not(HasSubstr("weir_queue_total_limit_bytes")));
  EXPECT_THAT(text, Not(HasSubstr("freed")));
}

TEST(Metrics, AReplacedValueIsNotCountedAsEvicted) {
  FlowQueue<std::string> queue({.max_count = 2, .overflow = Overflow::kDropOldest});
  auto latest = queue.flow("latest", {.priority = 1, .keep_latest = true});
  for (int i = 0; i < 4; ++i) latest.push("", 10);
  for (int i = 0; i < 3; ++i) queue.flow("log").push("", 7);
  Metrics page;
  page.add("q", queue);
  for (const char* line : {
           R"(weir_queue_lost_messages_total{queue="q",reason="replaced"} 3)",
           R"(weir_queue_lost_bytes_total{queue="q",reason="replaced"} 30)",
           R"(weir_queue_lost_messages_total{queue="q",reason="evicted"} 2)",
           R"(weir_queue_lost_bytes_total{queue="q",reason="evicted"} 14)",
           R"(weir_flow_lost_messages_total{flow="latest",queue="q",reason="replaced"} 3)",
           R"(weir_flow_lost_messages_total{flow="latest",queue="q",reason="evicted"} 0)",
           R"(weir_flow_lost_messages_total{flow="log",queue="q",reason="replaced"} 0)",
       }) {
    EXPECT_THAT(page.text(), has_line(line));
  }
}

TEST(Metrics, ARefusalIsALossOnlyIfTheCallerDoesNotKeepTheMessage) {
  Queue<std::string> queue({.max_count = 1});
  FlowQueue<std::string> flows({.max_count = 1});
  const auto push_to_both = [&](std::uint64_t bytes) {
    queue.push("", bytes);
    flows.flow("f").push("", bytes);
  };
  for (int i = 0; i < 3; ++i) push_to_both(100);
  queue.set_limits({.max_count = 1, .overflow = Overflow::kDropIncoming});
  flows.set_limits(queue.limits());
  push_to_both(7);
  Metrics page;
  page.add("a", queue);
  page.add("b", flows);
  for (const char* line : {
           R"(weir_queue_rejections_total{queue="a",reason="count_limit"} 3)",
           R"(weir_queue_lost_messages_total{queue="a",reason="rejected"} 1)",
           R"(weir_queue_lost_bytes_total{queue="a",reason="rejected"} 7)",
           R"(weir_queue_rejections_total{queue="b",reason="count_limit"} 3)",
           R"(weir_queue_lost_bytes_total{queue="b",reason="rejected"} 7)",
           R"(weir_flow_lost_bytes_total{flow="f",queue="b",reason="rejected"} 7)",
       }) {
    EXPECT_THAT(page.text(), has_line(line));
  }
}

TEST(Metrics, ANameCanBeUsedOnce) {
  Metrics page;
  page.add("same", Stats{});
  EXPECT_THROW(page.add("same", Stats{}), std::invalid_argument);
}

bool shell(const std::string& command) {
  return std::system(command.c_str()) == 0;  // NOLINT(cert-env33-c,concurrency-mt-unsafe)
}

bool promtool_accepts(const std::string& text) {
  const Scratch folder;
  return shell("promtool check metrics < '" + folder.write("page", text) + "'");
}

TEST(Metrics, PromtoolAcceptsThem) {
  if (!shell("command -v promtool > /dev/null")) GTEST_SKIP() << "promtool is not installed";
  Metrics page = busy_page();
  page.add("\"\\\n\xFF", Stats{});
  for (const std::string& name : awkward_names()) page.sample(kLevel, {{"name", name}}, 1);
  EXPECT_TRUE(promtool_accepts(page.text()));
  EXPECT_FALSE(promtool_accepts(page.text() + "raw{name=\"\xFF\"} 1\n"));
}

}  // namespace
}  // namespace weir::test
