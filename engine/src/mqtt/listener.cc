#include "mqtt/listener.h"

#include <new>

namespace weir::mqtt::internal {
namespace {

constinit thread_local Listener::Call* innermost_call = nullptr;

}  // namespace

void Listener::Call::open() noexcept {
  outer_ = std::exchange(innermost_call, this);
  open_ = true;
}

// The call stays open, so that what these messages make on_loss publish joins the same list.
void Listener::Call::finish() noexcept {
  for (; !deferred_.empty(); deferred_.pop_front()) publish(deferred_.front());
  innermost_call = outer_;
}

void Listener::Call::publish(Deferred& message) noexcept {
  message.options.tag = message.tag;
  try {
    if (listener_.publish_(message.topic, message.payload, message.options).accepted()) return;
  } catch (const std::bad_alloc&) {
    // A refusal like any other.
  }
  holds_locks_ = false;
  listener_.report({LossReason::kRefused, {}, message.topic, message.payload, message.tag});
  holds_locks_ = true;
}

// An exception that went on would cost the caller its own delivery, connection or answer.
void Listener::report(const Loss& loss) noexcept {
  try {
    on_loss_(loss);
  } catch (...) {
    ++exceptions_;
  }
}

std::optional<PublishResult> Listener::publish_if_nested(std::string_view topic,
                                                         std::string_view payload,
                                                         const PublishOptions& options) {
  Call* const call = current_call();
  if (call == nullptr) return std::nullopt;
  if (call->holds_locks_) {
    call->deferred_.push_back(
        {std::string(topic), std::string(payload), std::string(options.tag), options});
    if (!call->unfinished_) call->unfinished_.emplace(unfinished_);
    return PublishResult{.deferred = true};
  }

  // A retry of a refused message gets its answer at once, or it could go round for ever.
  struct Restore {
    bool& holds_locks;
    ~Restore() { holds_locks = false; }
  } const restore{call->holds_locks_ = true};
  return publish_(topic, payload, options);
}

bool Listener::has_deferred() const noexcept {
  const Call* const call = current_call();
  return call != nullptr && !call->deferred_.empty();
}

Listener::Call* Listener::current_call() const noexcept {
  Call* call = is_set() ? innermost_call : nullptr;
  while (call != nullptr && &call->listener_ != this) call = call->outer_;
  return call;
}

}  // namespace weir::mqtt::internal
