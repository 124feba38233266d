// What the user asked of `weir explain`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tools/weir/brokers/common/explanation.h"

namespace weir::tool::rabbitmq {

struct ExplainOptions : brokers::CommonOptions {
  std::optional<std::string> vhost;
  std::optional<std::string> queue;
  std::optional<std::string> exchange;
  std::optional<std::string> routing_key;
  std::optional<std::uint64_t> prefetch;
  std::optional<std::uint64_t> consumers;
  std::optional<std::uint64_t> replicas;
  std::optional<std::uint64_t> depth;
};

}  // namespace weir::tool::rabbitmq
