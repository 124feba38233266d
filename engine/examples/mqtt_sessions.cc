// 1,300 messages for an offline subscriber whose queue has a length of 1,000.
#include <weir/mqtt/broker.h>

#include <chrono>
#include <iostream>
#include <optional>
#include <string>

namespace {

int count_delivered(weir::mqtt::Strategy strategy) {
  weir::mqtt::Broker broker({.length = 1000, .strategy = strategy});
  const weir::mqtt::ConnectOptions persistent{.session_expiry = std::chrono::hours(1)};

  weir::mqtt::Connection historian = broker.connect("historian", persistent);
  historian.subscribe("plant/+/temperature");
  historian.disconnect();

  for (int i = 1; i <= 1300; ++i) broker.publish("plant/7/temperature", std::to_string(i));

  historian = broker.connect("historian", persistent);
  int delivered = 0;
  while (const std::optional<weir::mqtt::Delivery> message = historian.try_receive()) {
    historian.acknowledge(message->packet_id());
    ++delivered;
  }
  return delivered;
}

}  // namespace

int main() {
  const int under_none = count_delivered(weir::mqtt::Strategy::kNone);
  const int under_drop_oldest = count_delivered(weir::mqtt::Strategy::kDropOldest);
  std::cout << "None: " << under_none << "\nDropOldest: " << under_drop_oldest << '\n';
  return under_none == 1300 && under_drop_oldest == 1000 ? 0 : 1;
}
