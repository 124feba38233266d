#include "tools/weir/brokers/common/document.h"

#include <utility>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"

namespace weir::tool::brokers {
namespace {

// Enough for an export of 100,000 queues that each have an exchange and two bindings.
constexpr std::size_t kMostValues = 4'000'000;

}  // namespace

absl::StatusOr<Document> read_configuration(const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(const std::string text, io::read_text(path));
  const std::string_view content = io::trim(text);
  if (content.empty()) return io::bad_input(path, ": the file is empty");

  const std::string name = io::to_lower(path);
  const bool starts_as_json = content.find_first_of("{[/") == 0;
  const bool named_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
  if (!named_yaml && (starts_as_json || name.ends_with(".json"))) {
    WEIR_ASSIGN_OR_RETURN(
        io::Json json,
        io::parse_json(text, path, {.max_values = kMostValues, .allow_comments = true}));
    return Document{path, std::move(json)};
  }
  WEIR_ASSIGN_OR_RETURN(io::Json::Array documents, io::parse_yaml_documents(text, path));
  if (documents.size() == 1) return Document{path, std::move(documents.front())};
  return Document{path, std::move(documents)};
}

}  // namespace weir::tool::brokers
