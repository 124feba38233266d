// A policy's pattern: PCRE 8, unanchored and case-sensitive, over bytes, as RabbitMQ runs it.
//
// Matching gives up after kMatchLimit steps, so no pattern can hang its caller.
// Threads: any number of matches at once.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace weir::rabbitmq::internal {

enum class Match : std::uint8_t { kNo, kYes, kGaveUp };

class Pattern {
 public:
  static constexpr std::uint32_t kMatchLimit = 100'000;

  explicit Pattern(std::string_view text);

  // Why the pattern does not compile; empty if it does. Such a pattern matches nothing.
  [[nodiscard]] const std::string& error() const { return error_; }
  [[nodiscard]] Match match(std::string_view name) const;

  // Text that every matching name starts with; often empty.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
  std::string error_;
  std::string prefix_;
};

}  // namespace weir::rabbitmq::internal
