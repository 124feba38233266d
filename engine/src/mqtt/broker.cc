#include "weir/mqtt/broker.h"

#include <utility>

#include "mqtt/core.h"
#include "weir/placement.h"

namespace weir::mqtt {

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

std::optional<Delivery> Connection::receive_for(Duration timeout) {
  return session_ ? session_->receive(number_, timeout) : std::nullopt;
}

std::size_t Connection::try_receive_batch(std::vector<Delivery>& out, std::size_t max_count) {
  return session_ ? session_->receive(number_, out, max_count) : 0;
}

bool Connection::acknowledge(std::uint16_t packet_id) {
  return session_ && session_->acknowledge(number_, packet_id);
}

void Connection::disconnect(std::optional<std::chrono::seconds> session_expiry) {
  if (core_) core_->disconnect(*this, session_expiry);
}

Broker::Broker(BrokerOptions options)
    : core_(std::make_shared<internal::Core>(std::move(options))) {}

Broker::~Broker() = default;

Connection Broker::connect(std::string_view client_id, const ConnectOptions& options) {
  return core_->connect(client_id, options);
}

PublishResult Broker::publish(std::string_view topic, std::string_view payload,
                              const PublishOptions& options) {
  return core_->publish(topic, payload, options);
}

void Broker::expire() { core_->expire(); }

BrokerStats Broker::stats() { return core_->stats(); }

std::vector<SubscriberStats> Broker::subscribers() { return core_->subscribers(); }

const BrokerOptions& Broker::options() const noexcept { return core_->environment().options; }

const EffectiveLimits& Broker::limits() const noexcept { return core_->environment().limits; }

std::size_t Broker::shard_of(std::string_view topic) const noexcept {
  return weir::shard_of(topic, limits().shards);
}

}  // namespace weir::mqtt
