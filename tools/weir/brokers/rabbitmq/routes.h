// Where an export's messages can go. It loads the virtual host into the model, and asks that.
#pragma once

#include <cstdint>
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
  std::int64_t routing_steps = 0;  // The most bindings that are tried in vain for one message.
  // A plugin's exchange, or one that the export leaves out. Nothing behind it is counted.
  std::optional<std::string> unknown_exchange{};
};

// Queues with the same dead-letter route share one of these.
struct DeadLetterRoute {
  bool exchange_missing = false;
  Queues targets{};
  // Otherwise the export does not tell the key or the headers, and these are all possible targets.
  bool is_certain = true;
  bool is_partly_unknown = false;  // Then it may have further targets.
  bool has_refusing_quorum_target = false;
  std::vector<std::string> unroutable_keys{};

  bool leads_only_to(const QueueView& queue) const {
    return !is_partly_unknown && targets.size() == 1 && targets.front() == &queue;
  }
};

class Routes {
 public:
  // `steps` is the work that is allowed beyond each binding's share: see is_spent().
  explicit Routes(const HostView& host, std::int64_t steps = 5'000'000);

  // Queues that are not modelled have stand-ins there, whose contents mean nothing.
  model::VirtualHost& broker() { return broker_; }

  bool has_exchange(std::string_view name) const;
  const std::vector<const model::Binding*>& bindings_from(std::string_view exchange) const;
  const std::vector<const model::Binding*>& bindings_to(const QueueView& queue) const;
  const std::vector<const model::Binding*>& dangling_bindings() const { return dangling_; }
  std::optional<std::string> alternate_of(std::string_view exchange) const;

  Queues route(std::string_view exchange, std::string_view key,
               const model::Table* headers = nullptr);
  const Reach& reach(std::string_view exchange);
  // Null if the queue has no dead-letter exchange.
  const DeadLetterRoute* dead_letter_route(const QueueView& queue);

  // Where many routes each lead to many queues, following them all would take the square of the
  // file's size. After a share of work for each entry, no new route is followed.
  bool is_spent() const { return steps_left_ < 0; }

 private:
  using Keys = std::optional<std::set<std::string>>;

  void load();
  std::string_view type_of(std::string_view exchange) const;
  Keys dead_letter_keys(const QueueView& queue) const;
  DeadLetterRoute trace(const std::string& exchange, const Keys& keys);

  const HostView& host_;
  std::int64_t steps_left_;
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
