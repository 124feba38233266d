#include <weir/mqtt/broker.h>

int main() {
  weir::mqtt::Broker broker;
  weir::mqtt::Connection client = broker.connect("client");
  client.subscribe("sensors/#");
  broker.publish("sensors/7", "21.5");
  return client.try_receive() ? 0 : 1;
}
