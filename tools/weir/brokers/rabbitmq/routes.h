// Where an export's messages can go. It loads the virtual host into the model, and asks that.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/weir/brokers/rabbitmq/analysis.h"
#include "weir/clock.h"

namespace weir::tool::rabbitmq {

using Queues = std::vector<const QueueView*>;

// All that an exchange leads to, whatever the message.
struct Reach {
  Queues queues{};
  bool by_key = false;  // Some exchange on the way looks at the routing key.
  bool through_headers = false;
  std::optional<std::string> plugin_exchange{};  // Nothing behind it is counted.
};

// Queues with the same dead-letter route share one of these.
struct DeadLetterRoute {
  bool exchange_missing = false;
  Queues targets{};
  // Otherwise the export does not tell the key or the headers, and these are all possible targets.
  bool is_certain = true;
  bool through_plugin = false;
  std::vector<std::string> unroutable_keys{};
};

class Routes {
 public:
  explicit Routes(const HostView& host);

  // Queues that are not modelled have stand-ins there, whose contents mean nothing.
  model::VirtualHost& broker() { return broker_; }

  bool has_exchange(std::string_view name) const;
  const std::vector<const model::Binding*>& bindings_from(std::string_view exchange) const;
  const std::vector<const model::Binding*>& dangling_bindings() const { return dangling_; }
  std::optional<std::string> alternate_of(std::string_view exchange) const;

  Queues route(std::string_view exchange, std::string_view key,
               const model::Table* headers = nullptr) const;
  const Reach& reach(std::string_view exchange);
  // Null if the queue has no dead-letter exchange.
  const DeadLetterRoute* dead_letter_route(const QueueView& queue);

 private:
  using Keys = std::optional<std::set<std::string>>;

  void load();
  std::string_view type_of(std::string_view exchange) const;
  Keys dead_letter_keys(const QueueView& queue) const;
  DeadLetterRoute trace(const std::string& exchange, const Keys& keys);

  const HostView& host_;
  ManualClock clock_;  // No time passes in a trial.
  model::VirtualHost broker_;
  std::map<std::string_view, const ExchangeDefinition*> exchanges_;
  std::map<std::string_view, std::vector<const model::Binding*>> by_source_;
  std::map<std::string_view, std::vector<const model::Binding*>> by_queue_;
  std::vector<const model::Binding*> dangling_;
  std::map<std::string, Reach, std::less<>> reaches_;
  std::map<std::pair<std::string, Keys>, DeadLetterRoute> dead_letter_routes_;
};

}  // namespace weir::tool::rabbitmq
