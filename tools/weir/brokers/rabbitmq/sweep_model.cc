#include "tools/weir/brokers/rabbitmq/sweep_model.h"

#include <cstring>
#include <memory>
#include <vector>

#include "tools/weir/base/io/status.h"
#include "tools/weir/brokers/rabbitmq/analysis.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

constexpr std::string_view kSweptQueue = "swept";

// The body carries the ticket, and the message states the ticket's size.
class SweptQueue final : public bench::QueueUnderTest {
 public:
  SweptQueue(const bench::RunContext& context, Rules rules)
      : host_({.clock = context.virtual_clock, .max_message_bytes = kLargestMessage}),
        rules_(std::move(rules)) {}

  absl::Status open(const model::Table& arguments, const bench::RunContext& context) {
    const model::Status status = host_.declare_queue(kSweptQueue, arguments);
    if (!status.ok()) return io::bad_input(status.reason);
    while (publishers_.size() < context.producers) publishers_.push_back(host_.open_publisher());
    while (consumers_.size() < context.consumers) {
      consumers_.push_back(*host_.open_consumer(kSweptQueue));
    }
    return absl::OkStatus();
  }

  PushStatus offer(std::size_t producer, const bench::Ticket& ticket,
                   std::string_view /*key*/) override {
    const model::Confirm confirm =
        publishers_[producer].send({.routing_key = kSweptQueue,
                                    .body = {reinterpret_cast<const char*>(&ticket), sizeof ticket},
                                    .bytes = ticket.bytes});
    if (confirm.status == model::ConfirmStatus::kAck) return PushStatus::kAccepted;
    if (confirm.status != model::ConfirmStatus::kNack) return PushStatus::kTooLarge;
    return nearer_limit(ticket.bytes);
  }

  std::optional<bench::Ticket> take(std::size_t consumer) override {
    const std::optional<model::Delivery> delivery = consumers_[consumer].get();
    if (!delivery) return std::nullopt;
    bench::Ticket ticket;
    std::memcpy(&ticket, delivery->message.body().data(), sizeof ticket);
    consumers_[consumer].ack(delivery->tag);
    return ticket;
  }

  Stats stats(std::size_t /*shard*/) const override {
    const model::QueueStats now = snapshot();
    return {.count = now.ready,
            .bytes = now.ready_bytes,
            .evicted = now.evicted,
            .expired = now.expired,
            .evicted_bytes = now.evicted_bytes,
            .expired_bytes = now.expired_bytes,
            .peak_count = now.peak_ready,
            .peak_bytes = now.peak_ready_bytes};
  }

  bench::Level level() const override {
    const model::QueueStats now = snapshot();
    return {now.ready, now.ready_bytes};
  }

  bench::Footprint footprint() const override {
    const model::QueueStats now = snapshot();
    return {.memory_bytes = now.memory_bytes + now.ready_bytes};
  }

 private:
  model::QueueStats snapshot() const { return *host_.stats(kSweptQueue); }

  // A nack gives no reason, and a quorum queue goes on nacking below both limits.
  PushStatus nearer_limit(std::uint64_t bytes) const {
    if (rules_.max_bytes == kUnlimited) return PushStatus::kCountLimit;
    if (rules_.max_count == kUnlimited) return PushStatus::kByteLimit;
    const bench::Level now = level();
    const auto product = [](std::uint64_t a, std::uint64_t b) {
      return static_cast<double>(a) * static_cast<double>(b);
    };
    const bool by_count =
        now.count >= rules_.max_count ||
        product(now.count + 1, rules_.max_bytes) >= product(now.bytes + bytes, rules_.max_count);
    return by_count ? PushStatus::kCountLimit : PushStatus::kByteLimit;
  }

  model::VirtualHost host_;
  Rules rules_;
  std::vector<model::Publisher> publishers_;
  std::vector<model::Consumer> consumers_;
};

}  // namespace

absl::StatusOr<bench::QueueModel> sweep_model(const brokers::BrokerFile& file) {
  WEIR_ASSIGN_OR_RETURN(const Definitions definitions,
                        read_definitions(file.document, file.path, {.vhost = file.vhost}));
  WEIR_ASSIGN_OR_RETURN(const std::list<HostView> hosts,
                        view_hosts(definitions, file.vhost, file.queue));
  WEIR_ASSIGN_OR_RETURN(const ChosenQueue chosen, only_queue(hosts));
  const QueueView& queue = *chosen.queue;
  const Rules& rules = queue.rules;

  model::Table arguments{{"x-queue-type", queue.definition->type}};
  for (const model::Key key : {model::Key::kMaxLength, model::Key::kMaxLengthBytes,
                               model::Key::kOverflow, model::Key::kMessageTtl}) {
    const model::Value& value = queue.settings[key].value;
    if (value != model::Value()) arguments[io::cat("x-", to_string(key))] = value;
  }
  const auto limit = [](std::uint64_t value) {
    return value == kUnlimited ? std::nullopt : std::optional(value);
  };
  bench::QueueModel swept{
      .strategy = std::string(strategy_name(rules)),
      .description = io::cat("RabbitMQ ", queue.definition->type, ' ',
                             subject_of("queue", queue.name(), *chosen.host)),
      .max_count = limit(rules.max_count),
      .max_bytes = limit(rules.max_bytes),
      .notes = {"Producers await each confirm, and consumers take one message at a time.",
                "Memory is the model's structures and the bodies, not RabbitMQ's."}};
  if (rules.dead_letter_exchange) {
    swept.notes.emplace_back("Dead letters count as lost; where they go is not followed.");
  }
  swept.make = [arguments, rules](const bench::RunContext& context)
      -> absl::StatusOr<std::unique_ptr<bench::QueueUnderTest>> {
    auto made = std::make_unique<SweptQueue>(context, rules);
    WEIR_RETURN_IF_ERROR(made->open(arguments, context));
    return made;
  };
  return swept;
}

}  // namespace weir::tool::rabbitmq
