// How the MQTT model, a connection to it and a publication are configured.
//
// Members are only ever added at the end of these structs, so designated initialisers keep
// compiling.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "weir/clock.h"
#include "weir/saturating.h"

namespace weir::mqtt {

// As in Azure IoT Operations, there is no QoS 2.
enum class Qos : std::uint8_t { kAtMostOnce = 0, kAtLeastOnce = 1 };

// What a subscriber's queue does at `length`. Under kNone it grows, and `length` does nothing.
enum class Strategy : std::uint8_t { kNone, kDropOldest };

enum class MemoryProfile : std::uint8_t { kTiny, kLow, kMedium, kHigh };

// An expiry interval. One of kNeverExpires or more never passes.
using Interval = Saturating<std::chrono::seconds>;
inline constexpr std::chrono::seconds kNeverExpires{0xFFFFFFFF};
inline constexpr std::uint16_t kLargestReceiveMaximum = 65'535;
inline constexpr std::uint64_t kLargestPacketBytes = 268'435'456;

enum class LossReason : std::uint8_t {
  kEvicted,       // By kDropOldest.
  kExpired,       // Its expiry interval passed before its delivery started.
  kSessionEnded,  // By session expiry or Clean Start, while waiting or unacknowledged.
  kQos0Dropped,   // The subscriber was offline, or the shard was short of memory.
  kRefused,       // on_loss published it, and the broker then refused it. It has no client id.
};

// An accepted message that one subscriber will not get. The views last for the call only.
struct Loss {
  LossReason reason;
  std::string_view client_id;
  std::string_view topic;
  std::string_view payload;
  std::string_view tag;
};

struct BrokerOptions {
  // There are partitions x workers shards. Each number is from 1 to 256, and so is the product.
  std::size_t partitions = 1;
  std::size_t workers = 1;

  // The most messages that wait for one subscriber in one shard, memory and disk together.
  std::optional<std::uint64_t> length{};
  Strategy strategy = Strategy::kNone;

  // Sets the largest packet, and the size of each shard's pool unless `pool_bytes` does.
  MemoryProfile memory_profile = MemoryProfile::kMedium;
  std::optional<std::uint64_t> pool_bytes{};

  // The size of each partition's disk buffer. Unset means that there is none. The directory must
  // exist; empty means $TMPDIR, or else /var/tmp.
  std::optional<std::uint64_t> disk_bytes{};
  std::string disk_directory{};

  // Caps on what clients ask for. The message cap also applies to a message with no expiry.
  Interval max_session_expiry = kNeverExpires;
  Interval max_message_expiry = kNeverExpires;
  std::uint16_t max_receive_maximum = kLargestReceiveMaximum;
  std::optional<std::uint64_t> max_packet_bytes{};

  // Null is the steady clock. It must outlive the broker and its connections.
  const Clock* clock = nullptr;

  // Runs under the broker's locks, possibly on several threads at once. Of this broker and its
  // connections it may call only Broker::publish(), which is then deferred: see PublishResult.
  // What it throws is counted in BrokerStats::on_loss_exceptions, and goes no further.
  std::function<void(const Loss&)> on_loss{};
};

struct ConnectOptions {
  bool clean_start = false;
  // How long the session outlives the connection. As in MQTT 5, by default it does not.
  Interval session_expiry{0};
  std::uint16_t receive_maximum = kLargestReceiveMaximum;
};

struct PublishOptions {
  Qos qos = Qos::kAtLeastOnce;
  Interval expiry = kNeverExpires;
  // Bytes of the caller's own, an id say. They arrive with the message but are no part of its
  // packet, and count toward no limit except the disk buffer's.
  std::string_view tag{};
  // Further payload bytes that every limit and counter takes into account, and that are not stored.
  // They let a program try a large backlog without the memory or the disk for it.
  std::uint32_t padding = 0;
};

// What a set of options comes to.
struct EffectiveLimits {
  std::size_t shards = 1;
  std::optional<std::uint64_t> max_queued_per_shard{};       // Unset where it is unbounded.
  std::optional<std::uint64_t> max_queued_per_subscriber{};  // Saturates at 2^63-1.
  std::uint64_t max_packet_bytes = 0;
  // Of each shard. It refuses or spills past the second, until use falls to the third.
  std::uint64_t pool_bytes = 0;
  std::uint64_t back_pressure_bytes = 0;
  std::uint64_t resume_bytes = 0;
};

// Throws std::invalid_argument, naming the option, if one is out of range.
[[nodiscard]] EffectiveLimits effective_limits(const BrokerOptions& options);

}  // namespace weir::mqtt
