// What the broker answers to a declaration, a binding or a policy.
#pragma once

#include <cstdint>
#include <string>

namespace weir::rabbitmq {

// The numbers are AMQP's reply codes.
enum class Code : std::uint16_t {
  kOk = 200,
  kAccessRefused = 403,
  kNotFound = 404,
  kPreconditionFailed = 406,
  kNotModelled = 540,  // RabbitMQ would do it, and this model does not guess how.
};

// Anything but kOk has changed nothing.
struct [[nodiscard]] Status {
  Code code = Code::kOk;
  std::string reason{};
  std::string key{};  // The argument or the policy's key at fault, if one is.

  [[nodiscard]] bool ok() const noexcept { return code == Code::kOk; }
};

}  // namespace weir::rabbitmq
