#include "tools/weir/brokers/rabbitmq/scenario.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <utility>

#include "rabbitmq/validation.h"
#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/rabbitmq/definitions.h"
#include "tools/weir/brokers/rabbitmq/import_hazards.h"
#include "tools/weir/brokers/rabbitmq/scenario_queue.h"

namespace weir::tool::rabbitmq {
namespace {

using io::Field;
using io::Json;

constexpr std::int64_t kMostMessages = 1'000'000;
// Each result lists every queue, and each message can reach them all.
constexpr std::uint64_t kMostScenarioCopies = 20'000'000;
constexpr std::uint64_t kMostQueueCounts = 20'000'000;
constexpr std::chrono::milliseconds kLongestScenario = std::chrono::days(366);

std::string outcome_text(const model::Confirm& confirm) {
  using model::ConfirmStatus;
  if (confirm.status == ConfirmStatus::kAck) return confirm.returned ? "return+ack" : "ack";
  if (confirm.status == ConfirmStatus::kNack) return "nack";
  if (confirm.status == ConfirmStatus::kNoExchange) return "error 404";
  return confirm.status == ConfirmStatus::kInternalExchange ? "error 403" : "error 406";
}

bool has_plugin_key(const model::Policy& policy) {
  return !std::all_of(policy.definition.begin(), policy.definition.end(), [](const auto& setting) {
    return model::internal::is_known_key(setting.first);
  });
}

class Player {
 public:
  explicit Player(const std::optional<std::string>& version)
      : version_(version),
        broker_({.clock = &clock_,
                 .version = parse_version(version.value_or("")).value_or(model::Version())}) {}

  // Returns what a broker would have ignored or refused. The scenario is played without that.
  Findings load(const Field& field) {
    definitions_ = read_definitions(field.required(), {.version = version_});
    Findings remarks;
    if (version_) check_version(*version_, remarks);
    if (definitions_.vhosts.empty()) definitions_.vhosts.push_back({.name = "/"});
    for (const Vhost& vhost : definitions_.vhosts) {
      vhosts_[vhost.name] = &vhost;
      model::VirtualHost& host = broker_.vhost(vhost.name);
      const auto check = [&](const model::Status& status, const std::string& name) {
        if (!status.ok()) field.fail(io::cat(io::quote(name), ": ", status.reason));
        return status.ok();
      };
      remarks.insert(remarks.end(), vhost.remarks.begin(), vhost.remarks.end());
      for (const model::Policy& policy : vhost.policies) {
        // Any other refusal is among the remarks.
        if (const model::Status status = host.set_policy(policy); has_plugin_key(policy)) {
          check(status, policy.name);
        }
      }
      for (const ExchangeDefinition& exchange : vhost.exchanges) {
        if (exchange.name.starts_with("amq.")) continue;  // As an import skips them.
        if (exchange.type.empty()) continue;
        check(host.declare_exchange(exchange.name, exchange.type, exchange.options), exchange.name);
      }
      for (const QueueDefinition& queue : vhost.queues) {
        remarks.insert(remarks.end(), queue.remarks.begin(), queue.remarks.end());
        if (check(host.declare_queue(queue.name, accepted_arguments(queue, vhost.version)),
                  queue.name)) {
          add_queue(field, host, queue.name);
        }
      }
      for (const model::Binding& binding : vhost.bindings)
        check(host.bind(binding), binding.source);
    }
    return remarks;
  }

  void check_length(const Field& steps) const {
    const Json::Array& all = steps.json().items();
    const auto declared = std::count_if(
        all.begin(), all.end(), [](const Json& step) { return step["op"] == "declare_queue"; });
    if (all.size() * (queues_.size() + static_cast<std::size_t>(declared)) > kMostQueueCounts) {
      steps.fail("its steps times its queues may come to at most " +
                 io::format_count(kMostQueueCounts));
    }
  }

  Json perform(const Field& step) {
    const std::vector<Operation>& known = operations();
    std::vector<std::string_view> names;
    for (const Operation& operation : known) names.push_back(operation.name);
    Json result = Json::object();
    const std::optional<std::size_t> chosen = step["op"].required().choice(names);
    if (!chosen) return result;
    std::vector<std::string_view> keys = known[*chosen].keys;
    keys.insert(keys.end(), {"op", "comment", "note"});
    step.allow_keys(keys);
    tick();
    (this->*known[*chosen].run)(step, result);

    Json::Object pushed;
    Json::Object ready;
    for (ScenarioQueue& queue : queues_) {
      ready.push_back({queue.name(), queue.ready()});
      Json::Array messages = queue.take_pushed();
      if (!messages.empty()) pushed.push_back({queue.name(), std::move(messages)});
    }
    if (!pushed.empty()) result.set("pushed", std::move(pushed));
    result.set("ready", std::move(ready));
    return result;
  }

  Json final_state() {
    Json::Object state;
    for (ScenarioQueue& queue : queues_) state.push_back({queue.name(), queue.final_state()});
    return state;
  }

 private:
  struct Operation {
    std::string_view name;
    void (Player::*run)(const Field& step, Json& result);
    std::vector<std::string_view> keys;
  };

  static const std::vector<Operation>& operations() {
    static const std::vector<Operation> known{
        {"publish",
         &Player::publish,
         {"exchange", "routing_key", "id", "bytes", "mandatory", "expiration", "headers", "repeat",
          "publisher", "vhost"}},
        {"get", &Player::get, {"queue", "count", "vhost"}},
        {"consume", &Player::consume, {"queue", "prefetch", "vhost"}},
        {"ack", &Player::settle, {"queue", "ids", "multiple", "vhost"}},
        {"nack", &Player::settle, {"queue", "ids", "requeue", "multiple", "vhost"}},
        {"reject", &Player::settle, {"queue", "ids", "requeue", "vhost"}},
        {"disconnect", &Player::disconnect, {"queue", "vhost"}},
        {"purge", &Player::purge, {"queue", "vhost"}},
        {"advance", &Player::advance, {"ms"}},
        {"set_policy",
         &Player::set_policy,
         {"name", "pattern", "apply-to", "priority", "definition", "operator", "vhost"}},
        {"clear_policy", &Player::clear_policy, {"name", "operator", "vhost"}},
        {"declare_queue", &Player::declare_queue, {"queue", "arguments", "vhost"}},
    };
    return known;
  }

  // What happens first also expires first, as on a broker, even across queues.
  void tick() { clock_.advance(Duration(1)); }

  void add_queue(const Field& where, model::VirtualHost& host, const std::string& name) {
    ScenarioQueue*& queue = queue_by_name_[name];
    if (queue == nullptr) queue = &queues_.emplace_back(host, name);
    if (&queue->host() != &host) {
      where.fail(io::cat("two virtual hosts have a queue named ", io::quote(name)));
    }
  }

  ScenarioQueue* queue_of(const Field& step) {
    const std::string name = step["queue"].required().string().value_or("");
    const auto found = queue_by_name_.find(name);
    if (found != queue_by_name_.end()) return found->second;
    step["queue"].fail(io::cat("no queue named ", io::quote(name)));
    return nullptr;
  }

  const Vhost& vhost_of(const Field& step) {
    if (const std::optional<std::string> name = step["vhost"].string()) {
      const auto found = vhosts_.find(*name);
      if (found != vhosts_.end()) return *found->second;
      step["vhost"].fail(io::cat("no virtual host named ", io::quote(*name)));
    }
    return definitions_.vhosts.front();
  }

  model::VirtualHost& host_of(const Field& step) { return broker_.vhost(vhost_of(step).name); }

  void publish(const Field& step, Json& result) {
    const std::string exchange = step["exchange"].required().string().value_or("");
    const std::string key = step["routing_key"].required().string().value_or("");
    const std::string id = step["id"].required().string().value_or("");
    const model::Table headers = read_table(step["headers"]);
    model::Publication publication{.exchange = exchange,
                                   .routing_key = key,
                                   .mandatory = step["mandatory"].boolean().value_or(false),
                                   .headers = headers.empty() ? nullptr : &headers,
                                   .bytes = step["bytes"].required().integer(0).value_or(0)};
    if (const auto ms = step["expiration"].integer()) publication.expiration.emplace(*ms);
    const std::optional<std::int64_t> repeat = step["repeat"].integer(0, kMostMessages);
    published_ += repeat.value_or(1);
    if (published_ > kMostMessages) {
      return step.fail("a scenario publishes at most " + io::format_count(kMostMessages));
    }

    model::VirtualHost& host = host_of(step);
    copies_ += host.route(publication).size() * static_cast<std::uint64_t>(repeat.value_or(1));
    if (copies_ > kMostScenarioCopies) {
      return step.fail(io::cat("a scenario makes at most ", io::format_count(kMostScenarioCopies),
                               " copies of its messages"));
    }
    auto& publisher = publishers_[{vhost_of(step).name, step["publisher"].string().value_or("")}];
    Json outcomes = Json::array();
    for (std::int64_t number = 1; number <= repeat.value_or(1); ++number, tick()) {
      const std::string full_id = repeat ? io::cat(id, number) : id;
      publication.id = full_id;
      if (!publisher) publisher = host.open_publisher();
      const std::string outcome = outcome_text(publisher->send(publication));
      if (outcome.starts_with("error")) publisher.reset();
      outcomes.push_back(outcome);
    }
    result.set("outcomes", std::move(outcomes));
  }

  void get(const Field& step, Json& result) {
    const std::uint64_t count = step["count"].required().count().value_or(0);
    if (ScenarioQueue* queue = queue_of(step)) result.set("messages", queue->get(count));
  }

  void consume(const Field& step, Json& /*result*/) {
    const auto prefetch = step["prefetch"].required().count(0, 65'535).value_or(0);
    ScenarioQueue* const queue = queue_of(step);
    if (queue != nullptr && !queue->consume(static_cast<std::uint32_t>(prefetch))) {
      step.fail("the queue has a consumer already");
    }
  }

  void settle(const Field& step, Json& /*result*/) {
    ScenarioQueue* const queue = queue_of(step);
    const bool multiple = step["multiple"].boolean().value_or(false);
    const std::string op = step["op"].string().value_or("");
    const bool requeue = op != "ack" && step["requeue"].required().boolean().value_or(false);
    step["ids"].required().for_each_item([&](const Field& id) {
      if (queue != nullptr && !queue->settle(op, id.string().value_or(""), multiple, requeue)) {
        id.fail(io::cat(io::describe(id.json()), " is not an unacked delivery of ",
                        io::quote(queue->name())));
      }
      tick();
    });
  }

  void disconnect(const Field& step, Json& /*result*/) {
    if (ScenarioQueue* queue = queue_of(step)) queue->disconnect();
  }

  void purge(const Field& step, Json& result) {
    if (ScenarioQueue* queue = queue_of(step)) {
      result.set("purged", queue->host().purge(queue->name()));
    }
  }

  // Stops at each deadline, so that a dead letter's TTL starts when it died.
  void advance(const Field& step, Json& /*result*/) {
    const std::chrono::milliseconds wait(
        step["ms"].required().integer(0, kLongestScenario.count()).value_or(0));
    const TimePoint end = clock_.now() + wait;
    if (end.time_since_epoch() > kLongestScenario)
      return step.fail("a scenario lasts at most a year");
    for (auto next = broker_.run_timers(); next && *next <= end; next = broker_.run_timers()) {
      clock_.set(*next);
    }
    clock_.set(end);
  }

  void set_policy(const Field& step, Json& result) {
    const model::Policy policy = read_policy(step, step["name"].required().string().value_or(""),
                                             step["operator"].boolean().value_or(false));
    result.set("status", host_of(step).set_policy(policy).ok() ? "ok" : "refused");
  }

  void clear_policy(const Field& step, Json& result) {
    const std::string name = step["name"].required().string().value_or("");
    model::VirtualHost& host = host_of(step);
    const model::Status status = step["operator"].boolean().value_or(false)
                                     ? host.clear_operator_policy(name)
                                     : host.clear_policy(name);
    result.set("status", status.ok() ? "ok" : "refused");
  }

  void declare_queue(const Field& step, Json& result) {
    const std::string name = step["queue"].required().string().value_or("");
    model::Table arguments = read_table(step["arguments"]);
    arguments.emplace("x-queue-type", vhost_of(step).default_queue_type);
    const model::Status status = host_of(step).declare_queue(name, arguments);
    if (status.code == model::Code::kNotModelled) step.fail(status.reason);
    if (status.ok()) add_queue(step, host_of(step), name);
    result.set("status", status.ok() ? "ok" : io::cat("error ", static_cast<int>(status.code)));
  }

  ManualClock clock_;
  std::optional<std::string> version_;
  model::Broker broker_;
  Definitions definitions_;
  std::map<std::string, const Vhost*> vhosts_;
  std::deque<ScenarioQueue> queues_;
  std::map<std::string, ScenarioQueue*> queue_by_name_;
  std::map<std::pair<std::string, std::string>, std::optional<model::Publisher>> publishers_;
  std::int64_t published_ = 0;
  std::uint64_t copies_ = 0;
};

}  // namespace

absl::StatusOr<Json> play_scenario(const Json& scenario, std::string_view source) {
  io::Reader reader(scenario, source);
  const Field root = reader.root();
  root["format"].version(1);
  const auto recorded_on = scenario["expect"]["broker"].as_string();
  Player player(parse_version(recorded_on.value_or("")) ? std::string(*recorded_on)
                                                        : stated_version(scenario["definitions"]));
  const Findings remarks = player.load(root["definitions"]);
  const Field steps = root["steps"].required();
  player.check_length(steps);
  WEIR_RETURN_IF_ERROR(reader.status());
  for (const brokers::Finding& remark : remarks) {
    cli::warn(io::cat(source, ": ", remark.subject, ": ", remark.message));
  }

  const Json::Array& recorded = scenario["expect"]["steps"].items();
  bool departed = false;
  Json::Array results;
  steps.for_each_item([&](const Field& step) {
    Json result = player.perform(step);
    if (!reader.ok()) return;
    departed = departed || (results.size() < recorded.size() && result != recorded[results.size()]);
    results.push_back(std::move(result));
  });
  // Later steps may name deliveries that only the recording had. The departure is the news.
  if (!departed) WEIR_RETURN_IF_ERROR(reader.status());
  Json played = Json::object();
  played.set("steps", std::move(results)).set("final", player.final_state());
  return played;
}

}  // namespace weir::tool::rabbitmq
