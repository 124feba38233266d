#include "tools/weir/commands/run/own_case.h"

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::run {
namespace {

using Text = absl::StatusOr<std::string>;

Text count_text(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t count, io::parse_count(text));
  return io::cat(count);
}

Text bytes_text(std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t bytes, io::parse_bytes(text));
  return io::cat(bytes);
}

// A bare number is in nanoseconds, as in the names of cases.
Text nanoseconds_text(std::string_view text) {
  if (Text bare = count_text(text); bare.ok()) return bare;
  WEIR_ASSIGN_OR_RETURN(const std::chrono::nanoseconds time, io::parse_duration(text));
  return io::cat(time.count());
}

Text same_text(std::string_view text) { return std::string(text); }

}  // namespace

void add_own_case_options(cli::Command& command, OwnCase& values) {
  const auto add = [&](const char* name, const char* value, Text (*parse)(std::string_view),
                       const char* help) {
    command.option(name, values[name], parse, help)
        .value(value)
        .group("Your own case, instead of a suite");
  };
  add("--producers", "N", count_text, "Threads that push (default: 1)");
  add("--consumers", "N", count_text, "Threads that pop (default: 1)");
  add("--work", "TIME", nanoseconds_text,
      "A producer's work between calls (default: 200ns); 0 is flat out");
  add("--consumer-work", "TIME", nanoseconds_text,
      "A consumer's work on a message (default: it keeps up)");
  add("--payload-bytes", "SIZE", bytes_text, "The size of each message");
  add("--payload", "NAME", same_text, "Or a payload that --program defines");
  add("--max-count", "N", count_text, "The limit in messages");
  add("--max-bytes", "SIZE", bytes_text, "The limit in bytes");
  add("--overflow", "STRATEGY", same_text,
      "reject (default), drop-incoming, drop-oldest, block or grow");
  add("--needs", "LIST", same_text, "Only queues with these: one-order,byte-limit,lock-free");
}

}  // namespace weir::tool::run
