// Builds results.json from the lines that weir-bench prints.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "tools/weir/base/io/json.h"

namespace weir::tool::run {

// Adds to `context` what `other` says of a machine that did not hold still.
void add_disturbances(io::Json& context, const io::Json& other);

class Recording {
 public:
  absl::Status add_line(std::string_view line);
  // Appends the rounds of a later pass over some of the same rows.
  void extend(const Recording& later);

  [[nodiscard]] std::size_t expected_runs() const { return expected_runs_; }
  [[nodiscard]] std::size_t runs() const { return runs_; }
  [[nodiscard]] const std::string& latest_name() const { return latest_name_; }

  // In Google Benchmark's format. Round i of a row is its repetition i.
  [[nodiscard]] io::Json document() const;

 private:
  void add_run(const std::string& name, io::Json run);

  io::Json context_;
  std::vector<io::Json::Array> rows_;
  std::map<std::string, std::size_t> index_;
  std::size_t expected_runs_ = 0;
  std::size_t runs_ = 0;
  std::string latest_name_;
};

}  // namespace weir::tool::run
