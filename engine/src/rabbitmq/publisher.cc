#include "weir/rabbitmq/publisher.h"

#include <mutex>
#include <utility>

#include "rabbitmq/channels.h"
#include "rabbitmq/messages.h"
#include "rabbitmq/validation.h"

namespace weir::rabbitmq {
namespace internal {

PublisherState::PublisherState(std::shared_ptr<Host> host) : host_(std::move(host)) {
  host_->add_publisher(lock_);
}

PublisherState::~PublisherState() {
  // A publish whose message has already been received may still be running.
  lock_.lock();
  lock_.unlock();
  host_->remove_publisher(lock_);
}

Confirm PublisherState::publish(const Publication& publication, Outcome* outcome) {
  Message message(publication);
  const std::lock_guard guard(lock_);
  Confirm confirm{.sequence = ++last_sequence_};
  const std::chrono::milliseconds ttl = publication.expiration.value_or(kLongestTtl);
  if (message.bytes() > host_->options().max_message_bytes || ttl.count() < 0 ||
      (ttl > kLongestTtl && ttl != std::chrono::milliseconds::max())) {
    confirm.status = ConfirmStatus::kInvalid;
    return confirm;
  }
  confirm.status = host_->route(message, route_);
  if (route_.queues.empty()) {
    confirm.returned = publication.mandatory && confirm.status == ConfirmStatus::kAck;
    return confirm;
  }

  dead_.clear();  // After an exception, it may hold letters of queues that are gone.
  const auto offer = [&](QueueState& queue, Message&& copy) {
    const bool accepted = queue.offer(std::move(copy), &sender_, dead_);
    if (!accepted) confirm.status = ConfirmStatus::kNack;
    if (outcome != nullptr) {
      (accepted ? outcome->accepted_by : outcome->refused_by).push_back(queue.name());
    }
  };
  for (std::size_t i = 0; i + 1 < route_.queues.size(); ++i) {
    offer(*route_.queues[i], Messages::share(message));
  }
  offer(*route_.queues.back(), std::move(message));
  if (!dead_.empty()) host_->forward(dead_, route_);
  return confirm;
}

}  // namespace internal

Publisher::Publisher(std::unique_ptr<internal::PublisherState> state) noexcept
    : state_(std::move(state)) {}
Publisher::Publisher(Publisher&&) noexcept = default;
Publisher& Publisher::operator=(Publisher&&) noexcept = default;
Publisher::~Publisher() = default;

Outcome Publisher::publish(const Publication& publication) {
  Outcome outcome;
  static_cast<Confirm&>(outcome) = state_->publish(publication, &outcome);
  return outcome;
}

Confirm Publisher::send(const Publication& publication) {
  return state_->publish(publication, nullptr);
}

}  // namespace weir::rabbitmq
