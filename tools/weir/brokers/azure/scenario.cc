#include "tools/weir/brokers/azure/scenario.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/azure/client.h"
#include "tools/weir/brokers/azure/configuration.h"
#include "tools/weir/brokers/azure/open_broker.h"

namespace weir::tool::azure {
namespace {

using io::Field;
using io::Json;

// A few lines can ask for any amount of work, so a whole scenario has these limits.
constexpr std::uint64_t kMostClients = 1000;
constexpr std::uint64_t kMostCopies = 1'000'000;  // Each message counts once for each client.
constexpr std::uint64_t kMostNameBytes = 256;
constexpr std::uint64_t kLongestPlayMs = 100ULL * 365 * 24 * 3600 * 1000;

constexpr std::uint64_t kAll = std::numeric_limits<std::uint64_t>::max();

std::optional<std::chrono::seconds> seconds_in(const Field& field) {
  const auto count = field.integer(0, mqtt::kNeverExpires.count());
  return count ? std::optional(std::chrono::seconds(*count)) : std::nullopt;
}

mqtt::Qos qos_in(const Field& field) {
  if (field.json() == Json(2)) field.fail("Azure IoT Operations does not support QoS 2");
  return static_cast<mqtt::Qos>(field.integer(0, 1).value_or(1));
}

std::string name_in(const Field& field) {
  std::string name = field.required().string().value_or("");
  if (!name.empty() && name.size() <= kMostNameBytes) return name;
  field.fail(io::cat("must have 1 to ", kMostNameBytes, " bytes"));
  return {};
}

// Has a member for each `op`, which returns the step's result. Faults go to the steps' reader.
class Player {
 public:
  explicit Player(const io::Reader& reader) : reader_(reader) {}

  absl::Status start(mqtt::BrokerOptions options) {
    options.clock = &clock_;
    options.on_loss = [this](const mqtt::Loss& loss) {
      if (loss.reason != mqtt::LossReason::kEvicted) return;
      evicted_[std::string(loss.client_id)].emplace_back(loss.tag);
    };
    WEIR_ASSIGN_OR_RETURN(broker_, open_broker(std::move(options)));
    return absl::OkStatus();
  }

  Json play(const Field& step) {
    static constexpr std::array kActions{
        &Player::connect, &Player::disconnect, &Player::subscribe, &Player::unsubscribe,
        &Player::publish, &Player::ack,        &Player::advance};
    const auto op = step["op"].required().choice(
        {"connect", "disconnect", "subscribe", "unsubscribe", "publish", "ack", "advance"});
    if (!op) return {};
    Json result = (this->*kActions.at(*op))(step);

    Json::Object pushed;
    for (auto& [name, client] : clients_) {
      Json::Array messages;
      received_ += client.collect(messages);
      if (!messages.empty()) pushed.push_back({name, std::move(messages)});
    }
    if (received_ > kMostCopies) step.fail(too_many_copies());
    if (!pushed.empty()) result.set("pushed", std::move(pushed));

    Json::Object evicted;
    for (auto& [name, ids] : std::exchange(evicted_, {})) evicted.push_back({name, std::move(ids)});
    if (!evicted.empty()) result.set("evicted", std::move(evicted));
    return result;
  }

  // Every client connects once more, and acknowledges whatever it is sent.
  Json finish() {
    Json::Object all;
    for (auto& [name, client] : clients_) {
      client = Client(broker_->connect(name));
      Json::Array messages;
      while (client.collect(messages) > 0) client.acknowledge_oldest(kAll);
      Json state = Json::object({{"session_present", client.connection().session_present()}});
      state.set("messages", std::move(messages));
      all.push_back({name, std::move(state)});
    }
    return all;
  }

 private:
  static std::string too_many_copies() {
    return io::cat("a scenario may have at most ", io::format_count(kMostCopies),
                   " messages, counting each once for each client");
  }

  // Null after any fault, so read the step's other fields first.
  Client* online_client(const Field& step) {
    const auto found = clients_.find(name_in(step["client"]));
    if (found == clients_.end() || !found->second.connection().connected()) {
      step["client"].fail(io::cat(io::describe(step["client"].json()), " is not connected"));
    }
    return reader_.ok() ? &found->second : nullptr;
  }

  Json connect(const Field& step) {
    step.allow_keys({"op", "client", "clean_start", "session_expiry", "receive_maximum"});
    const std::string name = name_in(step["client"]);
    const mqtt::ConnectOptions options{
        .clean_start = step["clean_start"].boolean().value_or(false),
        .session_expiry = seconds_in(step["session_expiry"]).value_or(std::chrono::seconds(0)),
        .receive_maximum = static_cast<std::uint16_t>(step["receive_maximum"]
                                                          .integer(1, mqtt::kLargestReceiveMaximum)
                                                          .value_or(mqtt::kLargestReceiveMaximum))};
    if (clients_.size() == kMostClients && !clients_.contains(name)) {
      step.fail(io::cat("a scenario may have at most ", kMostClients, " clients"));
    }
    if (!reader_.ok()) return {};
    mqtt::Connection connection = broker_->connect(name, options);
    Json result = Json::object({{"session_present", connection.session_present()}});
    if (connection.took_over()) result.set("took_over", true);
    clients_[name] = Client(std::move(connection));
    return result;
  }

  Json disconnect(const Field& step) {
    step.allow_keys({"op", "client", "session_expiry"});
    const auto expiry = seconds_in(step["session_expiry"]);
    if (Client* client = online_client(step)) client->connection().disconnect(expiry);
    return Json::object();
  }

  Json subscribe(const Field& step) {
    step.allow_keys({"op", "client", "filter", "qos"});
    const std::string filter = name_in(step["filter"]);
    const mqtt::Qos qos = qos_in(step["qos"]);
    Client* client = online_client(step);
    if (client == nullptr) return {};
    const mqtt::SubscribeStatus status = client->connection().subscribe(filter, qos);
    if (status > mqtt::SubscribeStatus::kGrantedQos1) {
      return Json::object({{"refused", mqtt::to_string(status)}});
    }
    return Json::object({{"granted", static_cast<int>(status)}});
  }

  Json unsubscribe(const Field& step) {
    step.allow_keys({"op", "client", "filter"});
    const std::string filter = name_in(step["filter"]);
    Client* client = online_client(step);
    return Json::object({{"existed", client && client->connection().unsubscribe(filter)}});
  }

  Json publish(const Field& step) {
    step.allow_keys({"op", "topic", "id", "repeat", "bytes", "qos", "expiry"});
    const std::string topic = name_in(step["topic"]);
    const std::string id = name_in(step["id"]);
    const auto repeat = step["repeat"].count(1, kMostCopies);
    const std::uint64_t bytes = step["bytes"].bytes(0, mqtt::kLargestPacketBytes).value_or(0);
    mqtt::PublishOptions options{
        .qos = qos_in(step["qos"]),
        .expiry = seconds_in(step["expiry"]).value_or(mqtt::kNeverExpires)};
    copies_ += repeat.value_or(1) * std::max<std::uint64_t>(clients_.size(), 1);
    if (copies_ > kMostCopies) step.fail(too_many_copies());
    Json::Array outcomes;
    for (std::uint64_t i = 1; i <= repeat.value_or(1) && reader_.ok(); ++i) {
      const std::string tag = repeat ? io::cat(id, i) : id;
      options.padding = static_cast<std::uint32_t>(std::max<std::uint64_t>(tag.size(), bytes));
      options.tag = tag;
      const mqtt::PublishStatus status = broker_->publish(topic, "", options).status;
      // At QoS 0 a publisher hears nothing.
      outcomes.emplace_back(options.qos == mqtt::Qos::kAtMostOnce ? "sent"
                                                                  : mqtt::to_string(status));
    }
    return Json::object({{"outcomes", std::move(outcomes)}});
  }

  Json ack(const Field& step) {
    step.allow_keys({"op", "client", "count", "ids"});
    const auto count = step["count"].count();
    if (count && step["ids"].present()) step.fail("give count or ids, not both");
    Client* client = online_client(step);
    if (client == nullptr) return {};
    if (!step["ids"].present()) client->acknowledge_oldest(count.value_or(kAll));
    for (const Field& id : step["ids"].items()) {
      if (client->acknowledge(id.string().value_or(""))) continue;
      id.fail(io::cat("the client holds no unacknowledged message ", io::describe(id.json())));
    }
    return Json::object();
  }

  Json advance(const Field& step) {
    step.allow_keys({"op", "ms"});
    const std::uint64_t ms =
        step["ms"].required().count(0, kLongestPlayMs - played_ms_).value_or(0);
    played_ms_ += ms;
    clock_.advance(std::chrono::milliseconds(ms));
    return Json::object();
  }

  const io::Reader& reader_;
  ManualClock clock_;
  std::map<std::string, Json::Array> evicted_;  // During this step.
  std::unique_ptr<mqtt::Broker> broker_;
  std::map<std::string, Client> clients_;
  std::uint64_t copies_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t played_ms_ = 0;
};

}  // namespace

bool is_scenario(const Json& scenario) {
  const Json::Array& steps = scenario["steps"].items();
  return recognises(scenario["definitions"]) ||
         std::any_of(steps.begin(), steps.end(), [](const Json& step) {
           return step.find("client") != nullptr || step.find("topic") != nullptr;
         });
}

absl::StatusOr<Json> play_scenario(const Json& scenario, std::string_view source) {
  io::Reader reader(scenario, source);
  const Field root = reader.root();
  root["format"].version(1);
  const Field definitions = root["definitions"];
  if (!definitions.json().members().empty() && !recognises(definitions.json())) {
    definitions.fail("session steps need an Azure broker's settings here, or {}");
  }
  Configuration configuration = read_configuration(definitions);
  for (const brokers::Finding& finding : configuration.findings) {
    if (finding.severity == brokers::Severity::kInfo) continue;
    cli::warn(io::cat(source, ": ", finding.subject, ": ", finding.message));
  }
  const Field steps = root["steps"].required();
  WEIR_RETURN_IF_ERROR(reader.status());

  Player player(reader);
  WEIR_RETURN_IF_ERROR(player.start(std::move(configuration.options)));
  Json::Array results;
  steps.for_each_item([&](const Field& step) { results.push_back(player.play(step)); });
  WEIR_RETURN_IF_ERROR(reader.status());
  Json played = Json::object();
  played.set("steps", std::move(results)).set("final", player.finish());
  return played;
}

}  // namespace weir::tool::azure
