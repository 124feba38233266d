// The most that each queue can hold, in bytes of message bodies.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/brokers/rabbitmq/explain_options.h"
#include "tools/weir/brokers/rabbitmq/routes.h"

namespace weir::tool::rabbitmq {

// A number, or why there is none. Arithmetic saturates, and passes the reason on.
struct Figure {
  std::uint64_t value = 0;
  std::string_view instead{};  // "unbounded", "needs --bytes"...
};

struct QueueBudget {
  Figure ready_messages{};
  Figure ready_bytes{};
  Figure overshoot_bytes{};
  Figure unacked_messages{};
  Figure unacked_bytes{};
  Figure dead_letter_bytes{};  // The ready budgets of its dead-letter targets.
  Figure replica_bytes{};      // The copies beyond the first.
};

class Budgets {
 public:
  explicit Budgets(const ExplainOptions& asked);

  // Adds the queue to the table and the totals, and returns its budget as JSON.
  io::Json add(const HostView& host, const QueueView& queue, Routes& routes);

  // Call this before the routes that were given to add() are destroyed.
  void forget_routes() { by_route_.clear(); }

  io::Json json() const;
  std::string text() const;

 private:
  // The sum of the known figures, and how many were not.
  struct Total {
    Figure known{};
    std::uint64_t left_out = 0;

    void add(Figure figure);
  };

  Figure body() const;
  Figure ready_bytes(const QueueView& queue) const;
  Figure unacked_messages(const QueueView& queue) const;
  Figure replicas(const QueueView& queue) const;
  Figure dead_letter_bytes(const DeadLetterRoute& route);
  QueueBudget budget_of(const QueueView& queue, Routes& routes);
  std::string ready_text(const QueueView& queue, Figure bytes) const;

  const ExplainOptions& asked_;
  std::map<const DeadLetterRoute*, Figure> by_route_;
  cli::Table table_;
  Total ready_;
  Total unacked_;
  Total replicas_;
};

}  // namespace weir::tool::rabbitmq
