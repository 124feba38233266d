#include "tools/weir/commands/sweep/own_queue.h"

#include <dlfcn.h>

#include <filesystem>

#include "bench/workload/module_queue.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::sweep {
namespace {

// The module stays loaded for as long as the process runs.
absl::StatusOr<bench::ModuleEntry> load_entry(const OwnQueueChoice& choice) {
  // A name without a slash would be looked for among the system's libraries.
  void* const module = ::dlopen((std::filesystem::path(".") / choice.module).c_str(), RTLD_NOW);
  void* const list = module == nullptr ? nullptr : ::dlsym(module, bench::kModuleSymbol);
  if (list == nullptr) {
    return io::bad_input(
        "--module needs a MODULE library that is built with this release's weir::bench_module: ",
        ::dlerror());
  }
  const auto& entries = *static_cast<const std::vector<bench::ModuleEntry>*>(
      reinterpret_cast<const void* (*)()>(list)());
  std::vector<std::string_view> names;
  for (const bench::ModuleEntry& entry : entries) {
    if (entry.name == choice.subject || (choice.subject.empty() && entries.size() == 1))
      return entry;
    names.emplace_back(entry.name);
  }
  if (names.empty()) return io::bad_input(choice.module, " has no WEIR_BENCH_QUEUE");
  return io::bad_input("--subject must name a queue of ", choice.module, "; ",
                       io::suggest(choice.subject, names));
}

absl::Status check_fit(const bench::ModuleEntry& entry, const Experiment& experiment) {
  const bench::EngineSetup& setup = experiment.engine;
  const auto refuse = [&entry](const char* why) { return io::bad_input(entry.name, why); };
  if (experiment.broker) return refuse(" cannot run in the sweep of a broker's file");
  if (experiment.goals) return refuse(" gets no advice; leave out the goals, such as max-loss");
  if (setup.shards > 1 || setup.ttl || setup.pool_bytes) {
    return refuse(" has no shards, ttl or pool");
  }
  if (!entry.keeps_limits && !setup.max_count) return refuse(" needs max-count as its capacity");
  if (entry.facts.single_producer && experiment.workload.producers > 1) {
    return refuse(" takes only one producer");
  }
  if (entry.facts.single_consumer && experiment.workload.consumers > 1) {
    return refuse(" takes only one consumer");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status add_own_queue(const OwnQueueChoice& choice, Experiment& experiment) {
  if (choice.module.empty()) {
    return choice.subject.empty() ? absl::OkStatus() : io::bad_input("--subject needs --module");
  }
  WEIR_ASSIGN_OR_RETURN(const bench::ModuleEntry entry, load_entry(choice));
  WEIR_RETURN_IF_ERROR(check_fit(entry, experiment));
  for (const bench::Strategy strategy : experiment.strategies) {
    if (auto model = bench::module_model(entry, experiment.engine, strategy)) {
      experiment.own_queues.push_back(*std::move(model));
    }
  }
  if (experiment.own_queues.empty()) {
    return io::bad_input(entry.name, " follows none of these strategies; add reject");
  }
  experiment.warnings.push_back(
      {"own-queue-memory",
       io::cat("The memory of ", entry.name,
               " is worked out from its messages' sizes, and leaves out the queue itself.")});
  return absl::OkStatus();
}

}  // namespace weir::tool::sweep
