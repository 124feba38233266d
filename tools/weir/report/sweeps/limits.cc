#include "tools/weir/report/sweeps/limits.h"

#include "tools/weir/base/io/strings.h"
#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {

std::string limits_text(std::optional<std::uint64_t> count, std::optional<std::uint64_t> bytes,
                        std::optional<std::uint64_t> disk_bytes, io::Notation notation) {
  const auto size_text = notation == io::Notation::kPage ? io::show_exact_bytes : io::format_bytes;
  std::vector<std::string> limits;
  if (count) limits.push_back(io::counted(*count, "message"));
  if (bytes) limits.push_back(size_text(*bytes));
  if (disk_bytes) limits.push_back(size_text(*disk_bytes) + " of disk");
  return limits.empty() ? std::string(kNoLimit) : io::in_words(limits);
}

std::vector<cli::Column> choice_columns() {
  return {"Choice", "Limit", {"Memory when full", cli::Align::kRight}, "Held on"};
}

std::vector<cli::Cell> choice_cells(const sweep::LimitChoice& choice, const sweep::Advice& advice,
                                    io::Notation notation) {
  return {brief(choice.name),
          limits_text(choice.max_count, choice.max_bytes, choice.disk_bytes, notation),
          io::format(static_cast<double>(choice.memory_bytes), io::Unit::kBytes, notation),
          sweep::samples_met(choice.met, choice.samples, advice)};
}

}  // namespace weir::tool::report
