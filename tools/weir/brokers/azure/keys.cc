#include "tools/weir/brokers/azure/keys.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::azure {
namespace {

struct KeyGroup {
  std::string_view path;
  std::vector<std::string_view> read;
  std::vector<std::string_view> ignored{};
  bool is_complete = false;  // Any other key here is worth a finding.
};

const std::vector<KeyGroup>& key_groups() {
  static const std::vector<KeyGroup> groups{
      {"",
       {"advanced", "cardinality", "diskBackedMessageBuffer", "memoryProfile"},
       {"diagnostics", "generateResourceLimits", "mode", "persistence", "provisioningState"}},
      {"advanced", {"clients"}, {"encryptInternalTraffic", "internalCerts"}},
      {"advanced.clients",
       {"subscriberQueueLimit", "maxSessionExpirySeconds", "maxMessageExpirySeconds",
        "maxReceiveMaximum", "maxPacketSizeBytes"},
       {"maxKeepAliveSeconds"}},
      {"advanced.clients.subscriberQueueLimit", {"length", "strategy"}, {}, true},
      {"cardinality", {"backendChain"}, {"frontend"}},
      {"cardinality.backendChain", {"partitions", "workers", "redundancyFactor"}, {}, true},
      {"diskBackedMessageBuffer",
       {"maxSize"},
       {"ephemeralVolumeClaimSpec", "persistentVolumeClaimSpec"}},
  };
  return groups;
}

bool is_among(std::string_view key, const std::vector<std::string_view>& keys) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

std::optional<std::string> advice_for(std::string_view key, const KeyGroup& group) {
  std::vector<std::string_view> known = group.read;
  known.insert(known.end(), group.ignored.begin(), group.ignored.end());
  if (is_among(key, known)) return std::nullopt;
  for (const KeyGroup& other : key_groups()) {
    if (!is_among(key, other.read)) continue;
    return other.path.empty() ? "it belongs at the top of the broker's settings."
                              : io::cat("it belongs under ", other.path, '.');
  }
  if (io::closest(key, known)) return io::suggest(key, known);
  if (group.is_complete) return io::suggest(key, known) + '.';
  return std::nullopt;
}

}  // namespace

bool has_broker_keys(const io::Json& object) {
  static const std::vector<std::string_view> telling{"advanced",
                                                     "cardinality",
                                                     "diskBackedMessageBuffer",
                                                     "generateResourceLimits",
                                                     "memoryProfile",
                                                     "subscriberQueueLimit",
                                                     "backendChain",
                                                     "persistence"};
  return std::any_of(object.members().begin(), object.members().end(),
                     [](const io::Json::Member& each) { return io::closest(each.key, telling); });
}

void report_stray_keys(const io::Field& settings, std::vector<brokers::Finding>& findings) {
  for (const KeyGroup& group : key_groups()) {
    io::Field object = settings;
    for (const std::string_view part : io::split(group.path, '.')) {
      if (!part.empty()) object = object[part];
    }
    for (const io::Field& member : object.members()) {
      if (const auto advice = advice_for(member.key(), group)) {
        findings.push_back({"unknown-key", brokers::Severity::kWarning, member.path(),
                            "This is not a setting here, so it has no effect; " + *advice});
      }
    }
  }
}

}  // namespace weir::tool::azure
