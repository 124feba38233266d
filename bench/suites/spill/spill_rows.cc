// What spilling costs, beside a plain write to the same folder: $TMPDIR, or else /var/tmp.
// An operation is one message of 4 KiB, or 4 KiB of the plain file.
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "bench/harness/registry.h"
#include "bench/stats/random.h"
#include "weir/spill.h"

namespace weir::bench {
namespace {

using TextQueue = SpillQueue<std::string>;

constexpr std::size_t kMessageBytes = 4096;
constexpr std::uint64_t kBurstMessages = 8192;
constexpr std::uint64_t kInMemory = 64;

// Whether a burst ends when the system has the bytes, or when the device has them.
enum class Until : std::uint8_t { kCached, kSynced };

// Not a run of one byte, which some file systems and devices would compress.
std::string noise(std::size_t size) {
  Random random(1, 0);
  std::string text(size, '\0');
  for (char& byte : text) byte = static_cast<char>(random.below(256));
  return text;
}

std::uint64_t push_copies(TextQueue& queue, const std::string& message, std::uint64_t count) {
  std::uint64_t accepted = 0;
  for (std::uint64_t i = 0; i < count; ++i) {
    accepted += queue.push(message, message.size()).accepted() ? 1U : 0U;
  }
  return accepted;
}

absl::StatusOr<Sample> checked(Sample sample, bool adds_up, const DiskBuffer& disk) {
  if (const std::error_code error = disk.stats().last_error) {
    return absl::InternalError(absl::StrCat(disk.options().directory, ": ", error.message()));
  }
  if (!adds_up) return absl::InternalError("the counts do not add up");
  if (disk.in_memory()) sample.label += "; the folder is in memory, not on a disk";
  return sample;
}

// Counts only what reached the file, not what is still in the write buffer.
absl::StatusOr<Sample> time_spilling(const Trial& trial, DiskBuffer& disk, Until until) {
  const std::string message = noise(kMessageBytes);
  std::optional<TextQueue> queue;
  bool adds_up = true;
  const auto prepare = [&] {
    queue.emplace(disk, Options{.max_count = kInMemory});
    push_copies(*queue, message, kInMemory);
    if (until == Until::kSynced) disk.sync();
  };
  const Sample sample = time_bursts(trial.duration, prepare, [&] {
    const std::uint64_t before = disk.stats().written_bytes;
    push_copies(*queue, message, kBurstMessages);
    if (until == Until::kSynced) disk.sync();
    adds_up = adds_up && queue->stats().disk_count == kBurstMessages;
    return (disk.stats().written_bytes - before) / (kMessageBytes + kSpillHeaderBytes);
  });
  return checked(sample, adds_up, disk);
}

absl::StatusOr<Sample> time_plain_writes(const Trial& trial, DiskBuffer& disk, Until until) {
  std::string path = disk.options().directory + "/weir-bench-XXXXXX";
  const int file = mkstemp(path.data());
  if (file < 0) throw std::system_error(errno, std::generic_category(), path);
  unlink(path.c_str());
  const std::string block = noise(std::size_t{1} << 20);
  bool written = true;
  const auto sync = [&] { written = (until == Until::kCached || fdatasync(file) == 0) && written; };
  const auto prepare = [&] {
    written = ftruncate(file, 0) == 0 && written;
    sync();
  };
  const Sample sample = time_bursts(trial.duration, prepare, [&] {
    for (std::uint64_t at = 0; at < kBurstMessages * kMessageBytes; at += block.size()) {
      const ssize_t size = pwrite(file, block.data(), block.size(), static_cast<off_t>(at));
      written = written && size == std::ssize(block);
    }
    sync();
    return kBurstMessages;
  });
  close(file);
  if (!written) return absl::InternalError(disk.options().directory + ": a write failed");
  return checked(sample, true, disk);
}

absl::StatusOr<Sample> time_reading_back(const Trial& trial, DiskBuffer& disk) {
  const std::string message = noise(kMessageBytes);
  TextQueue queue(disk, {.max_count = 0});
  bool adds_up = true;
  const Sample sample = time_bursts(
      trial.duration, [&] { push_copies(queue, message, kBurstMessages); },
      [&] {
        std::uint64_t popped = 0;
        while (queue.try_pop()) ++popped;
        adds_up = adds_up && popped == kBurstMessages;
        return popped;
      });
  return checked(sample, adds_up, disk);
}

absl::StatusOr<Sample> time_refusal(const Trial& trial, DiskBuffer& disk) {
  std::string message = noise(kMessageBytes);
  TextQueue queue(disk, {.max_count = kInMemory});
  while (queue.push(message, kMessageBytes).accepted()) {
  }
  std::uint64_t attempts = 1;
  const Sample sample = time_loop(trial.duration, [&](std::uint64_t count) {
    // NOLINTNEXTLINE(bugprone-use-after-move): a refused message keeps its value.
    for (std::uint64_t i = 0; i < count; ++i) queue.push(std::move(message), kMessageBytes);
    attempts += count;
    return count;
  });
  return checked(sample, queue.stats().rejected_for(PushStatus::kDiskLimit) == attempts, disk);
}

// A push and a pop of a short string that stays in memory.
template <class AnyQueue>
absl::StatusOr<Sample> time_memory_pair(const Trial& trial, AnyQueue& queue, DiskBuffer& disk) {
  std::uint64_t pairs = 0;
  const Sample sample = time_loop(trial.duration, [&](std::uint64_t count) {
    std::uint64_t done = 0;
    for (std::uint64_t i = 0; i < count; ++i) {
      if (queue.try_push(std::string("8 bytes."), 8).accepted() && queue.try_pop()) ++done;
    }
    pairs += count;
    return done;
  });
  return checked(sample, queue.stats().delivered == pairs && disk.stats().peak_bytes == 0, disk);
}

// Gives `measure` a disk buffer of its own.
template <class Measure>
Row disk_row(std::string name, std::string contender, Suites suites, Measure measure,
             std::optional<std::uint64_t> max_bytes = {}) {
  return {.case_name = std::move(name),
          .contender = std::move(contender),
          .suites = suites,
          .run = [measure, max_bytes](const Trial& trial) -> absl::StatusOr<Sample> {
            try {
              DiskBuffer disk({.max_bytes = max_bytes});
              return measure(trial, disk);
            } catch (const std::system_error& error) {
              return absl::UnavailableError(error.what());
            }
          }};
}

void add_write_rows(Registry& registry, Until until) {
  const bool synced = until == Until::kSynced;
  const std::string name = synced ? "spill/write/4KiB/synced" : "spill/write/4KiB/cached";
  for (const bool plain : {false, true}) {
    const auto time = plain ? time_plain_writes : time_spilling;
    Row row =
        disk_row(name, plain ? "plain-write" : "weir", synced ? kQuick : kFull,
                 [=](const Trial& trial, DiskBuffer& disk) { return time(trial, disk, until); });
    row.slices = 4;
    row.setup_seconds = 0.05;
    registry.add(std::move(row));
  }
  Target target{.title = synced ? "spilling 4 KiB messages, against a plain sequential write"
                                : "the same, only as far as the page cache",
                .comparisons = {{name + "/weir", name + "/plain-write"}}};
  (synced ? target.must : target.aim) = 0.5;
  registry.add(std::move(target));
}

void add_spill_rows(Registry& registry) {
  registry.describe("plain-write", {.has = "no queue: 1 MiB writes to a file in the same folder"});
  registry.describe("weir-queue", {.has = "weir::Queue, with no disk behind it"});
  add_write_rows(registry, Until::kSynced);
  add_write_rows(registry, Until::kCached);
  registry.add(disk_row("spill/read/4KiB/cached", "weir", kSmoke, time_reading_back));
  registry.add(disk_row("spill/refuse/4KiB", "weir", kFull, time_refusal, 1 << 20));
  registry.add(disk_row("spill/in-memory/8B", "weir", kSmoke, [](const Trial& trial, auto& disk) {
    TextQueue queue(disk, {.max_count = kInMemory});
    return time_memory_pair(trial, queue, disk);
  }));
  registry.add(
      disk_row("spill/in-memory/8B", "weir-queue", kFull, [](const Trial& trial, auto& disk) {
        Queue<std::string> queue({.max_count = kInMemory});
        return time_memory_pair(trial, queue, disk);
      }));
}

const RowSource kSpillRows(add_spill_rows);

}  // namespace
}  // namespace weir::bench
