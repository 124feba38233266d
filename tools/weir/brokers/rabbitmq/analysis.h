// One virtual host of an export, with its policies matched and each queue's settings decided.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "rabbitmq/policy_set.h"
#include "rabbitmq/rules.h"
#include "tools/weir/brokers/rabbitmq/definitions.h"

namespace weir::tool::rabbitmq {

using model::internal::kUnlimited;
using model::internal::Rules;
using model::internal::Strategy;

struct QueueView {
  const QueueDefinition* definition = nullptr;
  model::internal::Matches matches{};
  model::Settings settings{};
  Rules rules{};
  bool selected = true;  // By --queue.

  const std::string& name() const { return definition->name; }
  bool is_modelled() const { return definition->not_modelled().empty(); }
  bool is_quorum() const { return definition->type == "quorum"; }
  // Whether it nacks publishers when it is full.
  bool refuses() const { return rules.has_limit() && rules.strategy != Strategy::kDropHead; }
  // The ready messages of that size that fit its limits; kUnlimited if any number do.
  std::uint64_t capacity(std::uint64_t body_bytes) const;
};

class HostView {
 public:
  // `vhost` must outlive the view.
  explicit HostView(const Vhost& vhost);
  HostView(const HostView&) = delete;
  HostView& operator=(const HostView&) = delete;

  const Vhost& vhost() const { return vhost_; }
  const std::string& name() const { return vhost_.name; }
  const std::vector<QueueView>& queues() const { return queues_; }
  const model::internal::PolicySet& policies() const { return policies_; }
  // Policies left out of everything, because their patterns kept hitting the match limit.
  const std::vector<model::Policy>& abandoned() const { return abandoned_; }

  const QueueView* find_queue(std::string_view name) const;
  // What this host's policies would make of a queue, which need not be one of its own.
  QueueView view_of(const QueueDefinition& queue) const;

  void select_only(std::string_view queue);
  bool all_selected() const { return all_selected_; }

 private:
  bool view_all_queues();

  const Vhost& vhost_;
  model::internal::PolicySet policies_;
  std::vector<model::Policy> abandoned_;
  std::vector<QueueView> queues_;
  std::map<std::string_view, std::size_t> index_;
  bool all_selected_ = true;
};

// The virtual hosts that --vhost and --queue leave. An unknown name is an error.
absl::StatusOr<std::list<HostView>> view_hosts(const Definitions& definitions,
                                               const std::optional<std::string>& vhost,
                                               const std::optional<std::string>& queue);

struct ChosenQueue {
  const HostView* host;
  const QueueView* queue;
};

// The only selected queue, which must be one that the model can run.
absl::StatusOr<ChosenQueue> only_queue(const std::list<HostView>& hosts);

}  // namespace weir::tool::rabbitmq
