#include "weir/rabbitmq/consumer.h"

#include <mutex>
#include <utility>

#include "rabbitmq/channels.h"

namespace weir::rabbitmq {
namespace internal {

ConsumerState::ConsumerState(std::shared_ptr<Host> its_host, std::shared_ptr<QueueState> its_queue)
    : host(std::move(its_host)), queue(std::move(its_queue)) {
  queue->attach(subscription);
}

template <class Step>
void ConsumerState::run(const Step& step) {
  DeadLetters dead;
  std::unique_lock guard(queue->lock());
  step(dead);
  if (dead.empty()) [[likely]] {
    return;
  }
  const weir::internal::UnfinishedCalls::Entry unfinished(forwarding);
  guard.unlock();
  const auto reading = host->read();
  host->forward(dead);
}

ConsumerState::~ConsumerState() {
  close();
  forwarding.wait();
}

void ConsumerState::close() {
  run([&](DeadLetters& dead) { queue->close(subscription, dead); });
}

namespace {

void set_prefetch(ConsumerState& state, std::optional<std::uint32_t> prefetch) {
  state.run([&](DeadLetters& dead) { state.queue->subscribe(state.subscription, prefetch, dead); });
}

bool settle_on(ConsumerState& state, std::uint64_t tag, bool multiple, Verdict verdict) {
  bool known = false;
  state.run([&](DeadLetters& dead) {
    known = state.queue->settle(state.subscription, tag, multiple, verdict, dead);
  });
  return known;
}

}  // namespace
}  // namespace internal

Consumer::Consumer(std::unique_ptr<internal::ConsumerState> state) noexcept
    : state_(std::move(state)) {}
Consumer::Consumer(Consumer&&) noexcept = default;
Consumer& Consumer::operator=(Consumer&&) noexcept = default;
Consumer::~Consumer() = default;

void Consumer::subscribe(std::uint32_t prefetch) { internal::set_prefetch(*state_, prefetch); }

void Consumer::cancel() { internal::set_prefetch(*state_, std::nullopt); }

std::optional<Delivery> Consumer::receive() { return receive_for(Duration::zero()); }

std::optional<Delivery> Consumer::receive_for(Saturating<Duration> timeout) {
  return state_->queue->receive(state_->subscription, timeout);
}

std::optional<Delivery> Consumer::get() {
  std::optional<Delivery> delivery;
  state_->run([&](internal::DeadLetters& dead) {
    delivery = state_->queue->get(state_->subscription, dead);
  });
  return delivery;
}

bool Consumer::ack(std::uint64_t tag, AckOptions options) {
  return internal::settle_on(*state_, tag, options.multiple, internal::Verdict::kAck);
}

bool Consumer::nack(std::uint64_t tag, NackOptions options) {
  using internal::Verdict;
  return internal::settle_on(*state_, tag, options.multiple,
                             options.requeue ? Verdict::kRelease : Verdict::kReject);
}

bool Consumer::reject(std::uint64_t tag, RejectOptions options) {
  using internal::Verdict;
  return internal::settle_on(*state_, tag, false,
                             options.requeue ? Verdict::kRequeue : Verdict::kReject);
}

void Consumer::close() { state_->close(); }

}  // namespace weir::rabbitmq
