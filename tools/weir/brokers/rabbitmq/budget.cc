#include "tools/weir/brokers/rabbitmq/budget.h"

#include <algorithm>
#include <array>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/rabbitmq/wording.h"

namespace weir::tool::rabbitmq {
namespace {

using io::Json;
using model::internal::kQuorumUnlimitedPrefetch;

constexpr Figure kUnbounded{.instead = "unbounded"};
constexpr Figure kNotModelled{.instead = "not modelled"};

constexpr std::array kLeftOut{
    "properties, headers and the broker's overhead for each message",
    "indexes, and a quorum queue's log, which can keep acked messages",
    "requeued messages, which can take a reject-publish queue past its limit",
    "publishes in flight to a quorum queue, beyond the one that crosses its limit",
    "connections' buffers, and exclusive queues, which are not exported",
};

Figure given(std::optional<std::uint64_t> value, std::string_view otherwise) {
  return value ? Figure{*value} : Figure{.instead = otherwise};
}

bool is_zero(Figure figure) { return figure.instead.empty() && figure.value == 0; }

Figure unknown_of(Figure a, Figure b) {
  return a.instead.empty() || b.instead == kUnbounded.instead ? b : a;
}

Figure operator*(Figure a, Figure b) {
  if (is_zero(a) || is_zero(b)) return {};
  if (!a.instead.empty() || !b.instead.empty()) return unknown_of(a, b);
  return {a.value > kUnlimited / b.value ? kUnlimited : a.value * b.value};
}

Figure operator+(Figure a, Figure b) {
  if (!a.instead.empty() || !b.instead.empty()) return unknown_of(a, b);
  return {a.value + std::min(b.value, kUnlimited - a.value)};
}

std::string figure_text(Figure figure) {
  if (!figure.instead.empty()) return std::string(figure.instead);
  return (figure.value == kUnlimited ? "at least " : "") + io::format_count(figure.value);
}

std::string product_text(Figure count, Figure each, Figure product) {
  if (!count.instead.empty() || !each.instead.empty()) return figure_text(product);
  return io::cat(figure_text(count), " x ", figure_text(each), " = ", figure_text(product));
}

Json budget_json(const QueueBudget& budget) {
  Json json = Json::object();
  Json unknown = Json::object();
  for (const auto& [name, figure] : {std::pair{"ready_messages", budget.ready_messages},
                                     {"ready_body_bytes", budget.ready_bytes},
                                     {"overshoot_body_bytes", budget.overshoot_bytes},
                                     {"unacked_messages", budget.unacked_messages},
                                     {"unacked_body_bytes", budget.unacked_bytes},
                                     {"dead_letter_body_bytes", budget.dead_letter_bytes},
                                     {"replica_body_bytes", budget.replica_bytes}}) {
    json.set(name, figure.instead.empty() ? Json(figure.value) : Json());
    if (!figure.instead.empty()) unknown.set(name, figure.instead);
  }
  json.set("why_null", std::move(unknown));
  return json;
}

}  // namespace

void Budgets::Total::add(Figure figure) {
  if (figure.instead.empty()) {
    known = known + figure;
  } else {
    ++left_out;
  }
}

Budgets::Budgets(const ExplainOptions& asked)
    : asked_(asked),
      table_({"vhost",
              "queue",
              {"ready", cli::Align::kRight},
              {"unacked", cli::Align::kRight},
              {"dead letters", cli::Align::kRight},
              {"replicas", cli::Align::kRight}}) {}

Figure Budgets::body() const { return given(asked_.bytes, "needs --bytes"); }

Figure Budgets::ready_bytes(const QueueView& queue) const {
  if (!queue.is_modelled()) return kNotModelled;
  const Rules& rules = queue.rules;
  const Figure by_count =
      (rules.max_count == kUnlimited ? kUnbounded : Figure{rules.max_count}) * body();
  if (rules.max_bytes == kUnlimited) return by_count;
  return {by_count.instead.empty() ? std::min(by_count.value, rules.max_bytes) : rules.max_bytes};
}

Figure Budgets::unacked_messages(const QueueView& queue) const {
  Figure each = given(asked_.prefetch, "needs --prefetch");
  if (is_zero(each)) each = queue.is_quorum() ? Figure{kQuorumUnlimitedPrefetch} : kUnbounded;
  return each * Figure{asked_.consumers.value_or(1)};
}

Figure Budgets::replicas(const QueueView& queue) const {
  if (!queue.is_quorum()) {
    const model::Policy* const policy = queue.matches.winner(false);
    if (policy == nullptr || !policy->definition.contains("ha-mode")) return {1};
  }
  const auto* const declared =
      model::find<std::int64_t>(queue.definition->arguments, "x-quorum-initial-group-size");
  if (!asked_.replicas && declared != nullptr) return {static_cast<std::uint64_t>(*declared)};
  return given(asked_.replicas, "needs --replicas");
}

Figure Budgets::dead_letter_bytes(const DeadLetterRoute& route) {
  const auto [entry, is_new] = by_route_.try_emplace(&route);
  Figure& sum = entry->second;
  if (!is_new) return sum;
  if (route.is_partly_unknown) sum = kNotModelled;
  for (const QueueView* target : route.targets) sum = sum + ready_bytes(*target);
  return sum;
}

QueueBudget Budgets::budget_of(const QueueView& queue, Routes& routes) {
  if (!queue.is_modelled()) {
    return {kNotModelled, kNotModelled, kNotModelled, kNotModelled,
            kNotModelled, kNotModelled, kNotModelled};
  }
  QueueBudget budget{.ready_bytes = ready_bytes(queue),
                     .unacked_messages = unacked_messages(queue)};
  const std::uint64_t capacity = queue.capacity(asked_.bytes.value_or(0));
  budget.ready_messages = {capacity};
  if (capacity == kUnlimited) {
    budget.ready_messages = queue.rules.has_limit() && !asked_.bytes ? body() : kUnbounded;
  }
  if (queue.is_quorum() && queue.refuses()) budget.overshoot_bytes = body();
  budget.unacked_bytes = budget.unacked_messages * body();

  const DeadLetterRoute* const route = routes.dead_letter_route(queue);
  if (route != nullptr && !route->leads_only_to(queue)) {
    const bool overflows = !queue.rules.at_least_once && route->has_refusing_quorum_target;
    budget.dead_letter_bytes = overflows ? kUnbounded : dead_letter_bytes(*route);
  }
  Figure copies = replicas(queue);
  copies.value -= copies.value > 0 ? 1 : 0;
  budget.replica_bytes = copies * budget.ready_bytes;
  return budget;
}

std::string Budgets::ready_text(const QueueView& queue, Figure bytes) const {
  const Figure count{queue.rules.max_count};
  const bool by_count =
      count.value != kUnlimited && bytes.instead.empty() && (count * body()).value == bytes.value;
  return by_count ? product_text(count, body(), bytes) : figure_text(bytes);
}

Json Budgets::add(const HostView& host, const QueueView& queue, Routes& routes) {
  const QueueBudget budget = budget_of(queue, routes);
  ready_.add(budget.ready_bytes);
  unacked_.add(budget.unacked_bytes);
  replicas_.add(budget.replica_bytes);
  if (asked_.wants_json) return budget_json(budget);
  table_.add_row({host.name(), queue.name(),
                  ready_text(queue, budget.ready_bytes) +
                      (queue.is_quorum() && queue.refuses() ? " + 1 body" : ""),
                  product_text(budget.unacked_messages, body(), budget.unacked_bytes),
                  figure_text(budget.dead_letter_bytes), figure_text(budget.replica_bytes)});
  return {};
}

Json Budgets::json() const {
  Json json = Json::object({{"body_bytes", asked_.bytes},
                            {"prefetch", asked_.prefetch},
                            {"consumers", asked_.consumers.value_or(1)},
                            {"replicas", asked_.replicas}});
  for (const auto& [name, total] : {std::pair{"ready_body_bytes", ready_},
                                    {"unacked_body_bytes", unacked_},
                                    {"replica_body_bytes", replicas_}}) {
    json.set(name,
             Json::object({{"total", total.known.value}, {"queues_left_out", total.left_out}}));
  }
  json.set("leaves_out", Json::array_of(kLeftOut));
  return json;
}

std::string Budgets::text() const {
  if (table_.rows().empty()) return "";
  const auto total_text = [&](const Total& total) {
    if (total.left_out == table_.rows().size()) return std::string("-");
    return figure_text(total.known) +
           (total.left_out > 0 ? io::cat(" + ", io::counted(total.left_out, "queue")) : "");
  };
  cli::Table table = table_;
  if (table.rows().size() > 1) {
    table.add_row(
        {"total", "", total_text(ready_), total_text(unacked_), "", total_text(replicas_)});
  }
  std::string text =
      io::cat('\n', cli::styled("Budget, in bytes of message bodies", cli::Style::kBold), '\n',
              table.terminal(),
              "Dead letters are the ready budgets of their targets. Replicas are the further "
              "copies of what is ready.\nThis is not the broker's memory. It leaves out:\n");
  for (const char* item : kLeftOut) text += io::cat("  - ", item, '\n');
  return text;
}

}  // namespace weir::tool::rabbitmq
