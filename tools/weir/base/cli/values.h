// How a Command turns an argument into its variable. Nothing here is for commands to call.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::cli::internal {

template <class T>
struct Unwrap {
  using Type = T;
};
template <class T>
struct Unwrap<std::optional<T>> : Unwrap<T> {};
template <class T>
struct Unwrap<std::vector<T>> : Unwrap<T> {};
template <class T>
using ValueOf = typename Unwrap<T>::Type;

template <class T>
inline constexpr bool kIsVector = std::same_as<T, std::vector<ValueOf<T>>>;

template <class T, class Wide>
absl::StatusOr<T> narrow(const absl::StatusOr<Wide>& value, std::string_view text) {
  if (!value.ok()) return value.status();
  if (!std::in_range<T>(*value)) return io::bad_input(io::quote(text), " is out of range");
  return static_cast<T>(*value);
}

template <class T>
absl::StatusOr<T> parse_value(std::string_view text) {
  if constexpr (std::same_as<T, double>) {
    return io::parse_number(text);
  } else if constexpr (std::unsigned_integral<T>) {
    return narrow<T>(io::parse_count(text), text);
  } else if constexpr (std::signed_integral<T>) {
    return narrow<T>(io::parse_integer(text), text);
  } else {
    return T(text);
  }
}

// Called with each value in turn, and whether it is the first.
using Store = std::function<absl::Status(std::string_view, bool)>;

template <class Target, class Parse>
Store store_into(Target& target, Parse parse) {
  return [&target, parse](std::string_view text, [[maybe_unused]] bool first) -> absl::Status {
    auto value = parse(text);
    if (!value.ok()) return value.status();
    if constexpr (kIsVector<Target>) {
      if (first) target.clear();
      target.push_back(*std::move(value));
    } else {
      target = *std::move(value);
    }
    return absl::OkStatus();
  };
}

template <class T>
std::string default_text(const T& value) {
  return io::cat(value);
}

template <class T>
std::string default_text(const std::optional<T>& value) {
  return value ? io::cat(*value) : "";
}

template <class T>
std::string default_text(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += io::cat(text.empty() ? "" : ",", value);
  return text;
}

}  // namespace weir::tool::cli::internal
