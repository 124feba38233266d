#include "tools/weir/commands/soak/command.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <random>
#include <system_error>
#include <thread>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/cli/progress.h"
#include "tools/weir/base/io/interrupt.h"
#include "tools/weir/base/io/json.h"
#include "tools/weir/commands/soak/stress.h"

namespace weir::tool::soak {
namespace {

constexpr std::size_t kMostThreads = 256;

struct SoakFlags {
  std::optional<std::uint64_t> operations;
  std::optional<std::chrono::nanoseconds> duration;
  std::uint64_t seed = std::random_device()();
  std::size_t threads =
      std::clamp<std::size_t>(std::thread::hardware_concurrency(), 4, kMostThreads);
  std::string format = "table";
};

// The counts are those of the phases that passed.
struct Totals {
  std::uint64_t phases = 0;
  Stats stats;
  std::chrono::nanoseconds elapsed{};
  std::optional<std::string> fault;

  [[nodiscard]] std::uint64_t operations() const {
    return stats.accepted + stats.rejected + stats.delivered;
  }
};

Totals soak(const SoakFlags& flags, const PhaseRunner& runner) {
  const std::chrono::nanoseconds duration = flags.duration.value_or(std::chrono::seconds(10));
  const std::uint64_t goal = flags.operations.value_or(duration.count());
  // So that a short run still has many kinds of phase.
  const std::uint64_t most_messages = flags.operations ? *flags.operations / 128 : kLargestLimit;
  const auto started = std::chrono::steady_clock::now();
  cli::Progress progress("Soak, in percent", 100);
  Totals totals;
  for (std::uint64_t done = 0; done < goal && !io::interrupted();) {
    const Phase phase = draw_phase(flags.seed, totals.phases, flags.threads, most_messages);
    const Evidence evidence = runner(phase);
    totals.elapsed = std::chrono::steady_clock::now() - started;
    if (const absl::Status status = audit(phase, evidence); !status.ok()) {
      totals.fault =
          io::cat(io::message_of(status), ", in phase ", totals.phases, " (", describe(phase),
                  ") of --seed ", flags.seed, " --threads ", flags.threads);
      break;
    }
    ++totals.phases;
    totals.stats += evidence.stats;
    done =
        flags.operations ? totals.operations() : static_cast<std::uint64_t>(totals.elapsed.count());
    const double share = static_cast<double>(std::min(done, goal)) / static_cast<double>(goal);
    progress.update(static_cast<std::uint64_t>(100 * share),
                    io::format_count(totals.operations()) + " operations");
  }
  return totals;
}

std::string as_json(const SoakFlags& flags, const Totals& totals) {
  const char* const verdict = totals.fault        ? "failed"
                              : io::interrupted() ? "interrupted"
                                                  : "passed";
  return io::write_json(
      io::Json::object({{"verdict", verdict},
                        {"fault", totals.fault},
                        {"seed", flags.seed},
                        {"threads", flags.threads},
                        {"seconds", std::chrono::duration<double>(totals.elapsed).count()},
                        {"phases", totals.phases},
                        {"operations", totals.operations()},
                        {"accepted", totals.stats.accepted},
                        {"rejected", totals.stats.rejected},
                        {"delivered", totals.stats.delivered},
                        {"evicted", totals.stats.evicted},
                        {"expired", totals.stats.expired}}));
}

std::string as_text(const SoakFlags& flags, const Totals& totals) {
  const Stats& stats = totals.stats;
  return io::cat(
      io::format_count(totals.operations()), " operations in ", io::format_count(totals.phases),
      " phases and ", io::format_duration(totals.elapsed), " (seed ", flags.seed, ", ",
      flags.threads, " threads)\n", io::format_count(stats.rejected), " rejected; ",
      io::format_count(stats.accepted), " accepted = ", io::format_count(stats.delivered),
      " delivered + ", io::format_count(stats.evicted), " evicted + ",
      io::format_count(stats.expired), " expired\n",
      totals.fault ? "The next phase FAILED.\n"
                   : "Nothing was lost, duplicated or reordered, and the statistics add up.\n");
}

absl::StatusOr<cli::Exit> run_soak(const SoakFlags& flags, const PhaseRunner& runner) {
  if (flags.operations && flags.duration) {
    return io::bad_input("give --operations or --duration, not both");
  }
  if (flags.operations == 0U) return io::bad_input("--operations must be above 0");
  if (flags.duration == Duration(0)) return io::bad_input("--duration must be above 0");
  if (flags.threads < 2 || flags.threads > kMostThreads) {
    return io::bad_input("--threads must be from 2 to ", kMostThreads);
  }
  // Said first, in case the queue crashes.
  cli::note(io::cat("Soaking with --seed ", flags.seed, " --threads ", flags.threads));
  const io::InterruptScope finish_the_phase;
  Totals totals;
  try {
    totals = soak(flags, runner);
  } catch (const std::system_error& error) {
    return absl::UnavailableError(
        io::cat("cannot start a thread or make a spill file: ", error.what()));
  }
  cli::print(flags.format == "json" ? as_json(flags, totals) : as_text(flags, totals));
  if (totals.fault) return absl::DataLossError(*totals.fault);
  return cli::Exit::kOk;
}

}  // namespace

cli::Command soak_command() { return soak_command(run_phase); }

cli::Command soak_command(PhaseRunner runner) {
  const auto flags = std::make_shared<SoakFlags>();
  cli::Command command("soak", "Stress the queue on real threads, and account for every message");
  command.details(
      "Each phase draws a strategy, limits and features, and runs them on a new Queue, "
      "LaneQueue, RecordQueue, FlowQueue, ShardedQueue or SpillQueue. The last keeps a small file "
      "in $TMPDIR, or else /var/tmp. It exits 3 if a message is lost or duplicated, a consumer "
      "sees a producer's messages out of order, or the statistics are wrong or above a limit. An "
      "operation is a push or a delivery. A seed "
      "repeats the phases, but not how the threads interleave.");
  command.option("--operations", flags->operations, "Stop after at least this many").value("N");
  command.option("--duration", flags->duration, io::parse_duration, "Stop after this long")
      .value("TIME")
      .show_default("10s");
  command.option("--seed", flags->seed, "Chooses the phases").value("N").show_default("random");
  command.option("--threads", flags->threads, "Producers and consumers together").value("N");
  command.option("--format", flags->format, "How to print").choices({"table", "json"});
  command.example("weir soak --operations 1e9", "A billion operations");
  command.action([flags, run = std::move(runner)] { return run_soak(*flags, run); });
  return command;
}

}  // namespace weir::tool::soak
