#include "weir/mqtt/broker.h"

#include <algorithm>
#include <utility>

#include "mqtt/core.h"
#include "weir/placement.h"

namespace weir::mqtt {

using Call = internal::Listener::Call;

Connection& Connection::operator=(Connection&& other) noexcept {
  Connection old(std::move(other));
  std::swap(core_, old.core_);
  std::swap(session_, old.session_);
  std::swap(number_, old.number_);
  session_present_ = old.session_present_;
  took_over_ = old.took_over_;
  return *this;
}

Connection::~Connection() { disconnect(); }

bool Connection::connected() const { return session_ && session_->is_attached(number_); }

SubscribeStatus Connection::subscribe(std::string_view filter, Qos qos) {
  return core_ ? core_->subscribe(*this, filter, qos) : SubscribeStatus::kNotConnected;
}

bool Connection::unsubscribe(std::string_view filter) {
  return core_ && core_->unsubscribe(*this, filter);
}

std::optional<Delivery> Connection::try_receive() { return receive_for(Duration::zero()); }

std::optional<Delivery> Connection::receive_for(Saturating<Duration> timeout) {
  if (!session_) return std::nullopt;
  std::optional<TimePoint> until;
  if (timeout > Duration::zero()) {
    const TimePoint now = std::chrono::steady_clock::now();
    until = now + std::min<Duration>(timeout, TimePoint::max() - now);
  }
  for (;;) {
    const Call call(core_->listener());
    std::optional<Delivery> delivery = session_->receive(number_, until);
    if (delivery || !core_->listener().has_deferred()) return delivery;
  }
}

std::size_t Connection::try_receive_batch(std::vector<Delivery>& out, std::size_t max_count) {
  if (!session_) return 0;
  const Call call(core_->listener());
  return session_->receive(number_, out, max_count);
}

bool Connection::acknowledge(std::uint16_t packet_id) {
  if (!session_) return false;
  const Call call(core_->listener());
  return session_->acknowledge(number_, packet_id);
}

void Connection::disconnect(std::optional<Interval> session_expiry) {
  if (!core_) return;
  const Call call(core_->listener());
  core_->disconnect(*this, session_expiry);
}

Broker::Broker(BrokerOptions options)
    : core_(std::make_shared<internal::Core>(std::move(options))) {}

Broker::~Broker() { core_->wait_for_calls(); }

Connection Broker::connect(std::string_view client_id, const ConnectOptions& options) {
  const Call call(core_->listener());
  return core_->connect(client_id, options);
}

PublishResult Broker::publish(std::string_view topic, std::string_view payload,
                              const PublishOptions& options) {
  internal::Listener& listener = core_->listener();
  if (listener.is_set()) {
    if (const auto answer = listener.publish_if_nested(topic, payload, options)) return *answer;
  }
  const Call call(listener);
  return core_->publish(topic, payload, options);
}

void Broker::expire() {
  const Call call(core_->listener());
  core_->expire();
}

BrokerStats Broker::stats() {
  expire();
  return core_->stats();
}

std::vector<SubscriberStats> Broker::subscribers() {
  expire();
  return core_->subscribers();
}

const BrokerOptions& Broker::options() const noexcept { return core_->environment().options; }

const EffectiveLimits& Broker::limits() const noexcept { return core_->environment().limits; }

std::size_t Broker::shard_of(std::string_view topic) const noexcept {
  return weir::shard_of(topic, limits().shards);
}

}  // namespace weir::mqtt
