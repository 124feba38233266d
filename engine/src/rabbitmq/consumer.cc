#include "weir/rabbitmq/consumer.h"

#include <utility>

#include "rabbitmq/channels.h"

namespace weir::rabbitmq {
namespace internal {

ConsumerState::ConsumerState(std::shared_ptr<Host> its_host, std::shared_ptr<QueueState> its_queue)
    : host(std::move(its_host)), queue(std::move(its_queue)) {
  queue->attach(subscription);
}

ConsumerState::~ConsumerState() { close(); }

void ConsumerState::forward(DeadLetters& dead) const {
  if (dead.empty()) [[likely]] {
    return;
  }
  const auto reading = host->read();
  host->forward(dead);
}

void ConsumerState::close() {
  DeadLetters dead;
  queue->close(subscription, dead);
  forward(dead);
}

namespace {

bool settle_on(ConsumerState& state, std::uint64_t tag, bool multiple, Verdict verdict) {
  DeadLetters dead;
  const bool known = state.queue->settle(state.subscription, tag, multiple, verdict, dead);
  state.forward(dead);
  return known;
}

}  // namespace
}  // namespace internal

Consumer::Consumer(std::unique_ptr<internal::ConsumerState> state) noexcept
    : state_(std::move(state)) {}
Consumer::Consumer(Consumer&&) noexcept = default;
Consumer& Consumer::operator=(Consumer&&) noexcept = default;
Consumer::~Consumer() = default;

void Consumer::subscribe(std::uint32_t prefetch) {
  internal::DeadLetters dead;
  state_->queue->subscribe(state_->subscription, prefetch, dead);
  state_->forward(dead);
}

void Consumer::cancel() {
  internal::DeadLetters dead;
  state_->queue->subscribe(state_->subscription, std::nullopt, dead);
  state_->forward(dead);
}

std::optional<Delivery> Consumer::receive() { return receive_for(Duration::zero()); }

std::optional<Delivery> Consumer::receive_for(Duration timeout) {
  return state_->queue->receive(state_->subscription, timeout);
}

std::optional<Delivery> Consumer::get() {
  internal::DeadLetters dead;
  std::optional<Delivery> delivery = state_->queue->get(state_->subscription, dead);
  state_->forward(dead);
  return delivery;
}

bool Consumer::ack(std::uint64_t tag, AckOptions options) {
  return internal::settle_on(*state_, tag, options.multiple, internal::Verdict::kAck);
}

bool Consumer::nack(std::uint64_t tag, NackOptions options) {
  using internal::Verdict;
  return internal::settle_on(*state_, tag, options.multiple,
                             options.requeue ? Verdict::kRequeue : Verdict::kReject);
}

void Consumer::close() { state_->close(); }

}  // namespace weir::rabbitmq
