// What `weir explain` asks of a broker's reader, and what it gets back. Findings and the trial
// look the same for every broker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/weir/base/io/json.h"
#include "tools/weir/brokers/common/document.h"

namespace weir::tool::brokers {

inline constexpr std::uint64_t kDefaultBodyBytes = 100;
inline constexpr std::uint64_t kMostTrialMessages = 10'000'000;

// What applies to every broker. Each broker's ExplainOptions adds its own.
struct CommonOptions {
  Document file;
  std::optional<Document> from;  // The configuration that `file` would replace.
  bool wants_json = false;       // Only one of Explanation's `json` and `text` is printed.
  std::optional<std::uint64_t> publish;
  std::optional<std::uint64_t> bytes;
};

enum class Severity { kInfo, kWarning, kError };

// `code` is stable, in lower case with dashes. `subject` and `message` are raw text.
struct Finding {
  std::string code;
  Severity severity = Severity::kWarning;
  std::string subject;
  std::string message;
};

// Messages 1 to `published` were sent while the consumer was away, and then it returned.
struct BacklogTrial {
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
  std::optional<BacklogTrial> trial;
};

}  // namespace weir::tool::brokers
