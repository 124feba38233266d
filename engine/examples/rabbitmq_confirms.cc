// A nack from a fanout is partial, so the retry duplicates; a filter at the destination mends that.
#include <iostream>
#include <stdexcept>
#include <vector>

#include <weir/rabbitmq/broker.h>
#include <weir/rabbitmq/confirm_window.h>
#include <weir/rabbitmq/duplicate_filter.h>

namespace rabbitmq = weir::rabbitmq;

int main() {
  rabbitmq::Broker broker;
  rabbitmq::VirtualHost& host = broker.vhost("/");
  for (const rabbitmq::Status& status : {
           host.declare_exchange("orders", "fanout"),
           host.declare_queue("audit"),
           host.declare_queue("labels", {{"x-max-length", 1}}),
           host.bind({.source = "orders", .destination = "audit"}),
           host.bind({.source = "orders", .destination = "labels"}),
           host.set_policy({"refuse", "^labels$", {{"overflow", "reject-publish"}}}),
       }) {
    if (!status.ok()) throw std::runtime_error(status.reason);
  }

  rabbitmq::Publisher publisher = host.open_publisher();
  rabbitmq::ConfirmWindow window({.max_count = 100, .timeout = std::chrono::seconds(5)});
  std::vector<rabbitmq::Settlement> settled;
  const auto publish = [&](std::string_view id) {
    if (!window.admit(id, 5).accepted()) return;
    const rabbitmq::Outcome outcome =
        publisher.publish({.exchange = "orders", .body = "hello", .id = id});
    if (outcome.status == rabbitmq::ConfirmStatus::kAck) {
      window.ack(outcome.sequence, false, settled);
    } else {
      window.nack(outcome.sequence, false, settled);
    }
    for (const std::string& queue : outcome.refused_by) std::cout << queue << " is full\n";
  };
  publish("order-1");
  publish("order-2");  // Refused by labels, and kept by audit.
  host.purge("labels");
  if (settled.back().fate == rabbitmq::Fate::kRefused) publish(std::string(settled.back().id));

  rabbitmq::DuplicateFilter filter(10'000);
  rabbitmq::Consumer consumer = *host.open_consumer("audit");
  consumer.subscribe(10);
  int processed = 0;
  while (const std::optional<rabbitmq::Delivery> delivery = consumer.receive()) {
    if (filter.first_time(delivery->message.id())) ++processed;
    consumer.ack(delivery->tag);
  }

  const std::uint64_t delivered = host.stats("audit")->acked;
  std::cout << "audit got " << delivered << " messages and processed " << processed << '\n';
  return delivered == 3 && processed == 2 ? 0 : 1;
}
