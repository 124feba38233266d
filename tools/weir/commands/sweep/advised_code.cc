#include "tools/weir/commands/sweep/advised_code.h"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::sweep {
namespace {

std::string literal(std::uint64_t number) {
  std::string text = io::format_count(number);
  std::replace(text.begin(), text.end(), ',', '\'');
  return text;
}

// The names are the user's, so they are quoted, and never end the comment's line.
std::string flow_code(std::span<const bench::Flow> flows) {
  std::set<std::pair<int, std::string>, std::greater<>> priorities;
  for (const bench::Flow& flow : flows) {
    if (!flow.priority.empty()) priorities.emplace(bench::priority_of(flow), flow.priority);
  }
  const std::string queue = "\nweir::FlowQueue<Message> queue(options);\n";
  if (priorities.empty()) return queue + "auto flow = queue.flow(name);  // one for each tenant";
  std::vector<std::string> values;
  for (const auto& [value, name] : priorities) {
    values.push_back(io::cat(io::quote(name), " is ", value));
  }
  return io::cat(queue, "// Open a flow for each priority",
                 flows.front().tenant.empty() ? "" : " of each tenant", ": ",
                 io::join(values, ", "),
                 ".\nauto flow = queue.flow(name, {.priority = priority});");
}

std::string totals_code(const bench::EngineSetup& setup) {
  std::string members = io::cat(".shards = ", setup.shards);
  if (const auto count = bench::total_of(setup.max_count, setup.shards)) {
    members += ", .total_count = " + literal(*count);
  }
  if (const auto bytes = bench::total_of(setup.max_bytes, setup.shards)) {
    members += ", .total_bytes = " + literal(*bytes);
  }
  return io::cat("\nweir::ShardedQueue<Message> queue(weir::Sharding{", members, "}, options);");
}

}  // namespace

std::string code_for(const bench::EngineSetup& setup, bench::Strategy strategy,
                     std::span<const bench::Flow> flows) {
  using bench::QueueKind;
  const bool has_totals = strategy.kind == QueueKind::kTotals;
  static constexpr std::array<std::string_view, 5> kEnumerators{"kReject", "kDropIncoming",
                                                                "kDropOldest", "kBlock", "kGrow"};
  std::string code;
  std::vector<std::string> members;
  if (setup.max_count && !has_totals)
    members.push_back(".max_count = " + literal(*setup.max_count));
  if (setup.max_bytes && !has_totals)
    members.push_back(".max_bytes = " + literal(*setup.max_bytes));
  if (!strategy.spills()) {
    members.push_back(io::cat(".overflow = weir::Overflow::",
                              kEnumerators[static_cast<std::size_t>(strategy.overflow)]));
  }
  if (setup.ttl) {
    members.push_back(io::cat(".ttl = std::chrono::nanoseconds(",
                              literal(static_cast<std::uint64_t>(setup.ttl->count())), ')'));
  }
  if (setup.pool_bytes) {
    code +=
        io::cat("weir::MemoryPool pool({.capacity_bytes = ", literal(*setup.pool_bytes), "});\n");
    members.emplace_back(".pool = &pool");
  }
  if (strategy.spills()) {
    code += io::cat("weir::DiskBuffer disk({.max_bytes = ", literal(setup.disk_bytes.value_or(0)),
                    "});  // for weir::SpillQueue\n");
  }
  code += io::cat("weir::Options options{", io::join(members, ", "), "};");
  if (has_totals) return code + totals_code(setup);
  if (setup.shards > 1) code += io::cat("  // for each of ", setup.shards, " shards");
  if (strategy.kind == QueueKind::kFlows) code += flow_code(flows);
  if (strategy.kind == QueueKind::kLanes) code += "\nweir::LaneQueue<Message> queue(options);";
  if (strategy.kind == QueueKind::kRecords) code += "\nweir::RecordQueue queue(options);";
  return code;
}

}  // namespace weir::tool::sweep
