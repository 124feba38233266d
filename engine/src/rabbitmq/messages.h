// What only the broker may do with a Message.
#pragma once

#include <string_view>

#include "weir/rabbitmq/message.h"

namespace weir::rabbitmq::internal {

struct Burial {
  std::string_view queue;
  DeathReason reason;
  std::string_view exchange;
  std::string_view routing_key;
  bool delivery_failed;
};

class Messages {
 public:
  // A copy, which is cheaper because no other thread can be using this handle.
  static Message share(Message& message) noexcept {
    return {message.payload_.share(), message.history_};
  }

  static Message dead_lettered(Message& message, const Burial& burial);

  // A quorum queue's consumer once rejected it, or closed its channel on it. That outlasts
  // dead-lettering, and every later quorum queue delivers the message as redelivered.
  static bool delivery_failed(const Message& message) noexcept {
    return message.history_ && message.history_->delivery_failed;
  }
};

}  // namespace weir::rabbitmq::internal
