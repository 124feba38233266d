// What the RabbitMQ model costs, on one thread. An operation is one published message.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bench/harness/registry.h"
#include "weir/rabbitmq/broker.h"
#include "weir/rabbitmq/confirm_window.h"

namespace weir::bench {
namespace {

using rabbitmq::Table;

constexpr std::int64_t kRabbitLimit = 64;

// An exchange "x", and queues bound to it. A fault in setting up shows as wrong counts.
class Rig {
 public:
  explicit Rig(std::string_view type) : sound_(host_.declare_exchange("x", type).ok()) {}

  void add_queue(const std::string& name, const Table& arguments) {
    sound_ = host_.declare_queue(name, arguments).ok() && sound_;
  }
  void bind(const std::string& queue, const std::string& key) {
    sound_ = host_.bind({"x", queue, key}).ok() && sound_;
  }

  rabbitmq::Publication publication(std::string_view key) const {
    return {.exchange = "x", .routing_key = key, .body = body_};
  }
  rabbitmq::Confirm send(std::string_view key) {
    ++sent_;
    return publisher_.send(publication(key));
  }
  Sample time_sends(const Trial& trial, std::string_view key) {
    return time_loop(trial.duration, [&](std::uint64_t count) {
      for (std::uint64_t i = 0; i < count; ++i) send(key);
      return count;
    });
  }

  rabbitmq::VirtualHost& host() { return host_; }
  rabbitmq::QueueStats stats(std::string_view queue) const {
    return host_.stats(queue).value_or(rabbitmq::QueueStats());
  }
  std::uint64_t sent() const { return sent_; }

  absl::StatusOr<Sample> checked(Sample sample, std::uint64_t expected,
                                 std::uint64_t counted) const {
    if (sound_ && counted == expected && expected > 0) return sample;
    return absl::InternalError(absl::StrCat("expected ", expected, " messages, counted ", counted));
  }

 private:
  rabbitmq::VirtualHost host_;
  rabbitmq::Publisher publisher_ = host_.open_publisher();
  const std::string body_ = std::string(100, 'x');
  std::uint64_t sent_ = 0;
  bool sound_;
};

// Published, delivered and acked: pushed to a waiting consumer, or queued and then taken.
absl::StatusOr<Sample> time_round_trip(const Trial& trial, const char* type, bool subscribed) {
  Rig rig("direct");
  rig.add_queue("q", {{"x-queue-type", type}, {"x-max-length", kRabbitLimit}});
  rig.bind("q", "orders");
  std::optional<rabbitmq::Consumer> consumer = rig.host().open_consumer("q");
  if (!consumer) return absl::InternalError("the queue was not declared");
  if (subscribed) consumer->subscribe(10);
  const Sample sample = time_loop(trial.duration, [&](std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) {
      rig.send("orders");
      const auto delivery = subscribed ? consumer->receive() : consumer->get();
      if (delivery) consumer->ack(delivery->tag);
    }
    return count;
  });
  return rig.checked(sample, rig.sent(), rig.stats("q").acked);
}

// The publisher's side alone: the queue is emptied off the clock.
absl::StatusOr<Sample> time_confirm(const Trial& trial, bool naming_queues) {
  constexpr std::uint64_t kBurst = 1024;
  Rig rig("direct");
  rig.add_queue("q", {});
  rig.bind("q", "orders");
  rabbitmq::Publisher publisher = rig.host().open_publisher();
  std::optional<rabbitmq::Consumer> consumer = rig.host().open_consumer("q");
  if (!consumer) return absl::InternalError("the queue was not declared");
  const rabbitmq::Publication message = rig.publication("orders");
  const auto drain = [&] {
    while (const auto delivery = consumer->get()) consumer->ack(delivery->tag);
  };
  std::uint64_t acks = 0;
  const Sample sample = time_bursts(trial.duration, drain, [&] {
    for (std::uint64_t i = 0; i < kBurst; ++i) {
      const auto status =
          naming_queues ? publisher.publish(message).status : publisher.send(message).status;
      acks += status == rabbitmq::ConfirmStatus::kAck ? 1 : 0;
    }
    return kBurst;
  });
  drain();
  return rig.checked(sample, acks, rig.stats("q").acked);
}

// The queue is full throughout. So is the dead-letter queue, which drops its head.
absl::StatusOr<Sample> time_overflow(const Trial& trial, std::string_view mode, bool dead_letters) {
  Rig rig("direct");
  Table arguments{{"x-max-length", kRabbitLimit}, {"x-overflow", std::string(mode)}};
  if (dead_letters) {
    arguments.insert({{"x-dead-letter-exchange", "x"}, {"x-dead-letter-routing-key", "dead"}});
  }
  rig.add_queue("q", arguments);
  rig.add_queue("dead", {{"x-max-length", kRabbitLimit}});
  rig.bind("q", "orders");
  rig.bind("dead", "dead");
  while (rig.sent() < 4 * kRabbitLimit) rig.send("orders");
  const Sample sample = rig.time_sends(trial, "orders");
  const std::uint64_t overflow = rig.sent() - kRabbitLimit;
  const rabbitmq::QueueStats stats = rig.stats("q");
  const std::uint64_t copies = dead_letters && mode != "reject-publish" ? 2 : 1;
  return rig.checked(
      sample, overflow * copies,
      (mode == "drop-head" ? stats.evicted : stats.refused) + rig.stats("dead").accepted);
}

// Every queue is full and drops its head.
absl::StatusOr<Sample> time_fanout(const Trial& trial, std::uint64_t queues) {
  Rig rig("fanout");
  for (std::uint64_t i = 0; i < queues; ++i) {
    rig.add_queue(absl::StrCat(i), {{"x-max-length", kRabbitLimit}});
    rig.bind(absl::StrCat(i), "");
  }
  while (rig.sent() < 4 * kRabbitLimit) rig.send("");
  const Sample sample = rig.time_sends(trial, "");
  std::uint64_t copies = 0;
  for (std::uint64_t i = 0; i < queues; ++i) copies += rig.stats(absl::StrCat(i)).accepted;
  return rig.checked(sample, rig.sent() * queues, copies);
}

// Keys go round all the bindings in a scattered order, and each matches one. The queue keeps
// nothing, so that matching is as much of the cost as it can be.
absl::StatusOr<Sample> time_topic(const Trial& trial, std::size_t bindings) {
  Rig rig("topic");
  rig.add_queue("q", {{"x-max-length", 0}, {"x-overflow", "reject-publish"}});
  std::vector<std::string> keys;
  for (std::size_t i = 0; i < bindings; ++i) {
    const std::string site = absl::StrCat("plant.", 10'000 + i * 7919 % bindings);
    rig.bind("q", site + (i % 2 == 0 ? ".*.alarm" : ".#"));
    keys.push_back(site + ".line7.alarm");
  }
  std::size_t next = 0;
  const Sample sample = time_loop(trial.duration, [&](std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) {
      rig.send(keys[next]);
      for (next += 4409 % bindings; next >= bindings;) next -= bindings;
    }
    return count;
  });
  return rig.checked(sample, rig.sent(), rig.stats("q").refused);
}

// The publisher fills its window, and one multiple confirm then settles all of it.
absl::StatusOr<Sample> time_window(const Trial& trial, std::uint64_t size) {
  Rig rig("direct");
  rig.add_queue("q", {{"x-max-length", kRabbitLimit}});
  rig.bind("q", "orders");
  rabbitmq::ConfirmWindow window({.max_count = size});
  std::vector<rabbitmq::Settlement> settled;
  std::uint64_t confirmed = 0;
  const Sample sample = time_loop(trial.duration, [&](std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) {
      if (!window.admit("order-1234", 100).accepted()) return i;
      const std::uint64_t sequence = rig.send("orders").sequence;
      if (sequence % size != 0) continue;
      window.ack(sequence, true, settled);
      confirmed += settled.size();
      settled.clear();
    }
    return count;
  });
  return rig.checked(sample, rig.sent(), confirmed + window.pending());
}

void add_round_trips(Registry& registry) {
  Target target{.title = "RabbitMQ publish, deliver and ack, over a bare push and pop",
                .comparisons = {},
                .bound = Bound::kAtMost,
                .must = 8};
  for (const char* type : {"classic", "quorum"}) {
    for (const bool subscribed : {true, false}) {
      const bool classic = type == std::string_view("classic");
      const Row row{
          .case_name = absl::StrCat("rabbitmq/round-trip/", type, subscribed ? "/consume" : "/get"),
          .suites = classic && subscribed ? kQuick | kSmoke : kFull,
          .run = [=](const Trial& trial) { return time_round_trip(trial, type, subscribed); }};
      if (classic) target.comparisons.push_back({row.name(), "pair/reject/1t/8B/weir"});
      registry.add(row);
    }
  }
  registry.add(std::move(target));
}

void add_rabbitmq_rows(Registry& registry) {
  add_round_trips(registry);
  for (const bool naming : {false, true}) {
    registry.add(Row{.case_name = naming ? "rabbitmq/confirm/publish" : "rabbitmq/confirm/send",
                     .run = [=](const Trial& trial) { return time_confirm(trial, naming); }});
  }
  for (const char* mode : {"drop-head", "reject-publish", "reject-publish-dlx"}) {
    for (const bool dead : {false, true}) {
      registry.add(
          Row{.case_name = absl::StrCat("rabbitmq/overflow/", mode, dead ? "/dlx" : ""),
              .run = [=](const Trial& trial) { return time_overflow(trial, mode, dead); }});
    }
  }
  for (const std::uint64_t queues : {1U, 8U, 64U}) {
    registry.add(Row{.case_name = absl::StrCat("rabbitmq/fanout/queues:", queues),
                     .suites = queues == 8 ? kQuick : kFull,
                     .run = [=](const Trial& trial) { return time_fanout(trial, queues); }});
  }
  for (const std::size_t bindings : {10U, 10'000U}) {
    registry.add(Row{.case_name = absl::StrCat("rabbitmq/topic/bindings:", bindings),
                     .run = [=](const Trial& trial) { return time_topic(trial, bindings); }});
  }
  registry.add(Target{
      .title = "RabbitMQ topic matching at 10,000 bindings, over that at 10",
      .comparisons = {{"rabbitmq/topic/bindings:10000/weir", "rabbitmq/topic/bindings:10/weir"}},
      .bound = Bound::kAtMost,
      .must = 3});
  for (const std::uint64_t size : {1U, 16U, 256U, 4096U}) {
    registry.add(Row{.case_name = absl::StrCat("rabbitmq/window/size:", size),
                     .run = [=](const Trial& trial) { return time_window(trial, size); }});
  }
}

const RowSource kRabbitmqRows(add_rabbitmq_rows);

}  // namespace
}  // namespace weir::bench
