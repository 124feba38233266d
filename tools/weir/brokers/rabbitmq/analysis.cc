#include "tools/weir/brokers/rabbitmq/analysis.h"

#include <algorithm>

#include "rabbitmq/validation.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

// A pattern that gives up takes a millisecond each time, which 10,000 queues cannot afford.
constexpr int kMostGiveUps = 20;

absl::Status unknown_name(std::string_view flag, std::string_view kind, std::string_view name,
                          const std::vector<std::string_view>& known) {
  const std::optional<std::string_view> near = io::closest(name, known);
  return io::bad_input(flag, ": the file has no ", kind, " named ", io::quote(name),
                       near ? io::cat("; did you mean ", io::quote(*near), '?') : "");
}

}  // namespace

std::uint64_t QueueView::capacity(std::uint64_t body_bytes) const {
  if (rules.max_bytes == kUnlimited || body_bytes == 0) return rules.max_count;
  return std::min(rules.max_count, rules.max_bytes / body_bytes);
}

HostView::HostView(const Vhost& vhost) : vhost_(vhost), policies_(vhost.version) {
  for (const model::Policy& policy : vhost.policies) {
    static_cast<void>(policies_.set(policy, true));  // The reader has checked it.
  }
  while (!view_all_queues()) {
  }
  for (std::size_t i = 0; i < queues_.size(); ++i) index_.emplace(queues_[i].name(), i);
}

// False if it had to abandon a policy, and so must start again.
bool HostView::view_all_queues() {
  queues_.clear();
  queues_.reserve(vhost_.queues.size());
  std::map<const model::Policy*, int> give_ups;
  for (const QueueDefinition& queue : vhost_.queues) {
    for (const model::Policy* policy : queues_.emplace_back(view_of(queue)).matches.gave_up) {
      if (++give_ups[policy] < kMostGiveUps) continue;
      const model::Policy& copy = abandoned_.emplace_back(*policy);
      policies_.remove(copy.name, copy.is_operator);
      return false;
    }
  }
  return true;
}

QueueView HostView::view_of(const QueueDefinition& queue) const {
  QueueView view{.definition = &queue};
  const std::optional<model::QueueType> type = model::internal::type_of_queue(queue.arguments);
  if (!type) return view;
  view.matches = policies_.match(queue.name, type);
  view.settings = model::effective_settings(*type, queue.arguments, view.matches.winner(false),
                                            view.matches.winner(true), vhost_.version);
  view.rules = Rules::from(view.settings, vhost_.version);
  return view;
}

const QueueView* HostView::find_queue(std::string_view name) const {
  const auto found = index_.find(name);
  return found == index_.end() ? nullptr : &queues_[found->second];
}

void HostView::select_only(std::string_view queue) {
  for (QueueView& view : queues_) view.selected = view.name() == queue;
  all_selected_ = false;
}

absl::StatusOr<std::list<HostView>> view_hosts(const Definitions& definitions,
                                               const std::optional<std::string>& vhost,
                                               const std::optional<std::string>& queue) {
  std::list<HostView> hosts;
  std::vector<std::string_view> vhost_names;
  std::vector<std::string_view> queue_names;
  for (const Vhost& each : definitions.vhosts) {
    vhost_names.push_back(each.name);
    if (vhost && each.name != *vhost) continue;
    hosts.emplace_back(each);
    for (const QueueDefinition& one : each.queues) queue_names.push_back(one.name);
  }
  if (vhost && hosts.empty()) return unknown_name("--vhost", "virtual host", *vhost, vhost_names);
  if (!queue) return hosts;
  hosts.remove_if([&](const HostView& host) { return host.find_queue(*queue) == nullptr; });
  if (hosts.empty()) return unknown_name("--queue", "queue", *queue, queue_names);
  for (HostView& host : hosts) host.select_only(*queue);
  return hosts;
}

absl::StatusOr<ChosenQueue> only_queue(const std::list<HostView>& hosts) {
  std::vector<ChosenQueue> chosen;
  Names names;
  Names vhosts;
  for (const HostView& host : hosts) {
    for (const QueueView& queue : host.queues()) {
      if (!queue.selected) continue;
      chosen.push_back({&host, &queue});
      names.push_back(queue.name());
      vhosts.push_back(host.name());
    }
  }
  if (chosen.empty()) return io::bad_input("the file has no queue to publish to");
  if (chosen.size() > 1 && !hosts.front().all_selected()) {
    return io::bad_input("several virtual hosts have that queue; choose with --vhost from ",
                         some_of(vhosts));
  }
  if (chosen.size() > 1) return io::bad_input("choose with --queue from ", some_of(names));
  const QueueView& queue = *chosen.front().queue;
  if (!queue.is_modelled()) {
    return io::bad_input(io::quote(queue.name()),
                         " cannot be run: ", queue.definition->not_modelled(), " are not modelled");
  }
  return chosen.front();
}

}  // namespace weir::tool::rabbitmq
