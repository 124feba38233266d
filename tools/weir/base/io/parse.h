// Reads JSON and YAML into Json values. Errors read "source:line:column: cause", and quote no more
// of the input than the character at fault, as a file may hold secrets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/weir/base/io/json.h"
#include "tools/weir/base/io/text.h"

namespace weir::tool::io {

struct JsonOptions {
  std::uint64_t max_bytes = kDefaultMaxFileBytes;
  std::size_t max_depth = 64;
  std::size_t max_values = 20'000'000;
  bool allow_non_finite = false;      // Bare NaN, Infinity, nan and inf, with or without a sign.
  bool allow_comments = false;        // Both kinds of C++ comment, and trailing commas.
  bool allow_duplicate_keys = false;  // The last one wins.
};

// `text` is UTF-8, as from read_text. `source` names it in errors.
absl::StatusOr<Json> parse_json(std::string_view text, std::string_view source,
                                const JsonOptions& options = {});

absl::StatusOr<Json> read_json(const std::string& path, const JsonOptions& options = {});

struct YamlOptions {
  std::uint64_t max_bytes = std::uint64_t{4} << 20;
  std::size_t max_depth = 64;
  // With aliases expanded. What aliases copy may also hold at most max_bytes of text.
  std::size_t max_values = 1'000'000;
  bool may_be_empty = false;  // parse_yaml then gives null.
};

// One value for each document that is not empty. Plain scalars follow YAML 1.2's core schema, so
// `no` is a string. Merge keys (<<) are applied; a repeated key is an error.
absl::StatusOr<std::vector<Json>> parse_yaml_documents(std::string_view text,
                                                       std::string_view source,
                                                       const YamlOptions& options = {});

// For formats with exactly one document.
absl::StatusOr<Json> parse_yaml(std::string_view text, std::string_view source,
                                const YamlOptions& options = {});

absl::StatusOr<Json> read_yaml(const std::string& path, const YamlOptions& options = {});

}  // namespace weir::tool::io
