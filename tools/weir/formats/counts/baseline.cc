#include "tools/weir/formats/counts/baseline.h"

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::counts {
namespace {

constexpr int kBaselineVersion = 1;
constexpr std::string_view kBaselineFormat = "weir-counts";

}  // namespace

absl::StatusOr<Baseline> parse_baseline(std::string_view text, std::string_view source) {
  WEIR_ASSIGN_OR_RETURN(const io::Json document, io::parse_json(text, source));
  if (document["format"].as_string() != kBaselineFormat) {
    return io::bad_input(source, ": not a baseline of weir counts");
  }
  io::Reader reader(document, source);
  reader.root()["version"].version(kBaselineVersion);
  Baseline baseline;
  for (const io::Field& build : reader.root()["builds"].required().members()) {
    for (const io::Field& path : build.members()) {
      baseline[std::string(build.key())][std::string(path.key())] = {
          path["instructions"].required().number(0).value_or(0),
          path["allocations"].required().number(0).value_or(0)};
    }
  }
  WEIR_RETURN_IF_ERROR(reader.status());
  return baseline;
}

std::string write_baseline(const Baseline& baseline) {
  io::Json builds = io::Json::object();
  for (const auto& [build, costs] : baseline) {
    io::Json::Object paths;
    for (const auto& [name, cost] : costs) {
      paths.push_back({name, io::Json::object({{"instructions", cost.instructions},
                                               {"allocations", cost.allocations}})});
    }
    builds.set(build, std::move(paths));
  }
  return io::write_json(io::Json::object(
      {{"format", kBaselineFormat}, {"version", kBaselineVersion}, {"builds", builds}}));
}

}  // namespace weir::tool::counts
