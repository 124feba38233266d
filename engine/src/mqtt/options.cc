#include "weir/mqtt/options.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "mqtt/shard.h"
#include "weir/options.h"

namespace weir::mqtt {
namespace {

constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;
constexpr std::uint64_t kMostShards = 256;

struct ProfileSizes {
  std::uint64_t largest_message_bytes;
  std::uint64_t pool_bytes;
};

// From Azure's planning guide, in the order of MemoryProfile.
constexpr std::array<ProfileSizes, 4> kProfileSizes{{
    {4'000'000, 16 * kMiB},
    {16'000'000, 64 * kMiB},
    {64'000'000, 576 * kMiB},
    {256'000'000, 2048 * kMiB},
}};

void require_positive(const char* name, std::optional<std::uint64_t> value,
                      std::uint64_t max = kLargestLimit) {
  if (!value || (*value >= 1 && *value <= max)) return;
  throw std::invalid_argument(std::string("weir::mqtt: ") + name + " is " +
                              std::to_string(static_cast<std::int64_t>(*value)) +
                              "; it must be from 1 to " + std::to_string(max));
}

void validate(const BrokerOptions& options) {
  require_positive("partitions", options.partitions, kMostShards);
  require_positive("workers", options.workers, kMostShards);
  require_positive("partitions x workers", options.partitions * options.workers, kMostShards);
  require_positive("length", options.length);
  require_positive("pool_bytes", options.pool_bytes);
  require_positive("disk_bytes", options.disk_bytes);
  require_positive("max_session_expiry", options.max_session_expiry.count());
  require_positive("max_message_expiry", options.max_message_expiry.count());
  require_positive("max_receive_maximum", options.max_receive_maximum, kLargestReceiveMaximum);
  require_positive("max_packet_bytes", options.max_packet_bytes, kLargestPacketBytes);
}

std::uint64_t share_of(std::uint64_t bytes, double level) {
  return static_cast<std::uint64_t>(static_cast<double>(bytes) * level);
}

}  // namespace

EffectiveLimits effective_limits(const BrokerOptions& options) {
  validate(options);
  const ProfileSizes profile = kProfileSizes.at(static_cast<std::size_t>(options.memory_profile));
  EffectiveLimits limits;
  limits.shards = options.partitions * options.workers;
  if (options.length && options.strategy == Strategy::kDropOldest) {
    const bool saturates = *options.length > kLargestLimit / limits.shards;
    limits.max_queued_per_shard = options.length;
    limits.max_queued_per_subscriber = saturates ? kLargestLimit : *options.length * limits.shards;
  }
  limits.max_packet_bytes =
      std::min(profile.largest_message_bytes, options.max_packet_bytes.value_or(kLargestLimit));
  limits.pool_bytes = options.pool_bytes.value_or(profile.pool_bytes);
  limits.back_pressure_bytes = share_of(limits.pool_bytes, internal::kBackPressureLevel);
  limits.resume_bytes = share_of(limits.pool_bytes, internal::kResumeLevel);
  return limits;
}

}  // namespace weir::mqtt
