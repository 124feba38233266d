// What `weir explain` asks of a broker's reader, and what it gets back. Findings and the trial
// look the same for every broker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/weir/io/json.h"

namespace weir::tool::explain {

inline constexpr std::uint64_t kDefaultBodyBytes = 100;
inline constexpr std::uint64_t kMostTrialMessages = 10'000'000;

struct Document {
  std::string path;
  io::Json json;
};

struct Request {
  Document file;
  std::optional<Document> from;  // The configuration that `file` would replace.
  bool wants_json = false;       // Only one of Explanation's `json` and `text` is printed.

  std::optional<std::uint64_t> publish;
  std::optional<std::uint64_t> bytes;

  // RabbitMQ only.
  std::optional<std::string> vhost;
  std::optional<std::string> queue;
  std::optional<std::string> exchange;
  std::optional<std::string> routing_key;
  std::optional<std::uint64_t> prefetch;
  std::optional<std::uint64_t> consumers;
  std::optional<std::uint64_t> replicas;
  std::optional<std::uint64_t> depth;

  // Azure only.
  std::optional<std::uint64_t> topics;
  std::optional<std::uint64_t> shards;
  std::optional<std::string> spill_dir;
  std::optional<std::string> metrics;
};

enum class Severity { kInfo, kWarning, kError };

std::string_view to_string(Severity severity);

// `code` is stable, in lower case with dashes. `subject` and `message` are raw text.
struct Finding {
  std::string code;
  Severity severity = Severity::kWarning;
  std::string subject;
  std::string message;
};

// Messages 1 to `published` were sent while the consumer was away, and then it returned.
struct Trial {
  std::string setup{};  // Ends the heading "Trial: 1,300 messages ...": "of 100 B to queue x".
  std::uint64_t published = 0;
  std::uint64_t delivered = 0;
  std::uint64_t evicted = 0;
  std::uint64_t rejected = 0;
  std::uint64_t expired = 0;
  std::optional<std::uint64_t> first_delivered{};
  std::optional<std::uint64_t> last_delivered{};
  std::vector<std::string> notes{};  // Sentences on why, as raw text.
  io::Json details{};                // Further members for the JSON form.
};

struct Explanation {
  io::Json json;     // An object; "findings" and "trial" are added to it.
  std::string text;  // Already escaped for a terminal; findings and the trial follow it.
  std::vector<Finding> findings;
  std::optional<Trial> trial;
};

// Both put the gravest findings first, and otherwise keep their order.
std::string render_json(Explanation explanation);
std::string render_text(Explanation explanation);

}  // namespace weir::tool::explain
