#include "tools/weir/formats/traces/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <cstdint>

#include "tools/weir/base/io/status.h"

namespace weir::tool::traces {
namespace {

std::string pcre_message(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

}  // namespace

struct Pattern::Compiled {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code{nullptr, pcre2_code_free};
  std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> found{nullptr,
                                                                            pcre2_match_data_free};

  template <class T>
  [[nodiscard]] T info(std::uint32_t what) const {
    T value{};
    pcre2_pattern_info(code.get(), what, &value);
    return value;
  }
};

absl::StatusOr<Pattern> Pattern::compile(std::string_view expression) {
  if (expression == "common" || expression == "combined") expression = kAccessLogPattern;
  auto compiled = std::make_shared<Compiled>();
  int error = 0;
  PCRE2_SIZE offset = 0;
  compiled->code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()),
                                     expression.size(), PCRE2_UTF, &error, &offset, nullptr));
  if (!compiled->code) return io::bad_input(pcre_message(error), ", at character ", offset + 1);
  if (compiled->info<std::uint32_t>(PCRE2_INFO_CAPTURECOUNT) == 0) {
    return io::bad_input("expected common, combined, or an expression with a group for the time,",
                         " as in '^(?<time>\\S+)'");
  }
  compiled->found.reset(pcre2_match_data_create_from_pattern(compiled->code.get(), nullptr));
  return Pattern(std::move(compiled));
}

// Each entry of the name table is a group's number in two bytes, and then its name.
std::vector<std::string> Pattern::group_names() const {
  std::vector<std::string> names(compiled_->info<std::uint32_t>(PCRE2_INFO_CAPTURECOUNT));
  const auto* entry = compiled_->info<PCRE2_SPTR>(PCRE2_INFO_NAMETABLE);
  for (auto left = compiled_->info<std::uint32_t>(PCRE2_INFO_NAMECOUNT); left > 0; --left) {
    names[entry[0] * 256U + entry[1] - 1] = reinterpret_cast<const char*>(entry + 2);
    entry += compiled_->info<std::uint32_t>(PCRE2_INFO_NAMEENTRYSIZE);
  }
  return names;
}

absl::StatusOr<bool> Pattern::match(std::string_view line) {
  line_ = line;
  const int outcome = pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(line.data()),
                                  line.size(), 0, 0, compiled_->found.get(), nullptr);
  if (outcome >= 0 || outcome == PCRE2_ERROR_NOMATCH) return outcome >= 0;
  return io::bad_input("the pattern cannot be matched: ", pcre_message(outcome),
                       "; give a simpler --pattern");
}

std::string_view Pattern::group(std::size_t index) const {
  const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(compiled_->found.get()) + 2 * (index + 1);
  return ends[0] == PCRE2_UNSET ? std::string_view() : line_.substr(ends[0], ends[1] - ends[0]);
}

}  // namespace weir::tool::traces
