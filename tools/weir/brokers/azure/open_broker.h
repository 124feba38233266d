// Starts the MQTT model for a command.
#pragma once

#include <memory>
#include <system_error>
#include <utility>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/status.h"
#include "weir/mqtt/broker.h"

namespace weir::tool::azure {

// A folder that cannot hold the disk buffer is the user's to mend, and so no exception.
inline absl::StatusOr<std::unique_ptr<mqtt::Broker>> open_broker(mqtt::BrokerOptions options) {
  try {
    return std::make_unique<mqtt::Broker>(std::move(options));
  } catch (const std::system_error& error) {
    std::string_view cause = error.what();
    if (constexpr std::string_view kPrefix = "weir: "; cause.starts_with(kPrefix)) {
      cause.remove_prefix(kPrefix.size());
    }
    return io::bad_input(cause);
  }
}

}  // namespace weir::tool::azure
