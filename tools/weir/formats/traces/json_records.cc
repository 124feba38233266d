// Records need not be alike: each member that the file has not shown before is weighed as a column.
#include <algorithm>
#include <utility>
#include <vector>

#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/formats/traces/records.h"

namespace weir::tool::traces {
namespace {

constexpr std::size_t kMostKnownMembers = 10'000;
constexpr std::size_t kLongestPrefix = 200;

class JsonRecords : public Records {
 public:
  JsonRecords(Lines& lines, const TraceFormat& format) : lines_(lines), format_(format) {}

  absl::StatusOr<bool> next(Record& record) override {
    std::optional<std::string_view> line;
    do {
      line = lines_.next();
    } while (line && (io::trim(*line).empty() || has_comment_mark(*line)));
    if (!line) {
      WEIR_RETURN_IF_ERROR(lines_.status());
      return false;
    }
    record = {.line = lines_.number(), .length = line->size()};
    const absl::StatusOr<io::Json> object = io::parse_json(
        *line, lines_.path(),
        {.allow_non_finite = true, .allow_comments = true, .allow_duplicate_keys = true});
    if (!object.ok()) {
      record.fault = io::bad_input("the line is not one JSON object; put each record on one line, ",
                                   "as jq -c does, or give --pattern");
      return true;
    }
    names_.clear();
    values_.clear();
    add_members(*object, "");
    WEIR_RETURN_IF_ERROR(io::with_context(lines_.place(record.line), learn_members()));
    fill(record);
    return true;
  }

  [[nodiscard]] absl::Status check_has_times() const override {
    if (!members_[Role::kTime].empty() || (known_.empty() && !has_list_)) return absl::OkStatus();
    const std::string lists =
        R"(values inside lists are not read, but --pattern takes one from each line, as in )"
        R"re(--pattern '"timeUnixNano": ?"(?<time>\d+)"')re";
    if (known_.empty()) return io::bad_input(lists);
    const absl::Status missing =
        no_such_column({known_.begin(), known_.end()}, Role::kTime, format_);
    return has_list_ ? io::bad_input(io::message_of(missing), "; ", lists) : missing;
  }

 private:
  struct Member {
    std::string name;
    Units units;
  };

  // A nested member is named by its path, as in "http.size".
  void add_members(const io::Json& object, const std::string& prefix) {
    for (const auto& [key, value] : object.members()) {
      has_list_ = has_list_ || value.is_array();
      if (value.is_object() && prefix.size() + key.size() < kLongestPrefix) {
        add_members(value, prefix + key + '.');
      }
      if (value.is_object() || value.is_array() || value.is_null()) continue;
      names_.push_back(prefix + key);
      values_.push_back(&value);
    }
  }

  [[nodiscard]] std::pair<const Member*, const io::Json*> find(Role role) const {
    for (const Member& member : members_[role]) {
      const auto found = std::ranges::find(names_, member.name);
      if (found == names_.end()) continue;
      return {&member, values_[static_cast<std::size_t>(found - names_.begin())]};
    }
    return {};
  }

  absl::Status learn_members() {
    bool has_new = false;
    for (const std::string& name : names_) {
      if (known_.size() == kMostKnownMembers) break;
      has_new = known_.insert(name).second || has_new;
    }
    const bool is_late = !members_[Role::kTime].empty();
    for (const Role role : kRoles) {
      if (!has_new || find(role).first != nullptr) continue;
      const auto named = column_named(names_, role, format_);
      // A stray record must not change how times are read, or stop the file over a label.
      const bool is_needed =
          role == Role::kTime || role == Role::kBytes || !format_.columns[role].empty();
      if (is_late && !is_needed && (role == Role::kDate || !named.ok())) continue;
      WEIR_ASSIGN_OR_RETURN(const auto place, named);
      if (!place) continue;
      const std::string& name = names_[*place];
      if (role == Role::kDate && std::ranges::count(members_[Role::kTime], name, &Member::name) > 0)
        continue;
      members_[role].push_back({name, units_of(name, name, format_)});
      use_column(role, name);
    }
    return absl::OkStatus();
  }

  void fill(Record& record) const {
    for (const Role role : kRoles) {
      const auto [member, value] = find(role);
      if (member == nullptr) {
        if (role == Role::kTime) record.fault = io::bad_input("the record has no member for it");
        continue;
      }
      const std::optional<std::string_view> text = value->as_string();
      record.cells[role] =
          text ? std::string(io::trim(*text)) : io::write_json(*value, io::JsonLayout::kOneLine);
      if (role == Role::kTime) record.units.time = member->units.time;
      if (role == Role::kBytes) record.units.bytes = member->units.bytes;
      if (role == Role::kBytes) record.has_size = true;
    }
  }

  Lines& lines_;
  const TraceFormat& format_;
  ByRole<std::vector<Member>> members_;  // The first that a record has is used.
  std::set<std::string> known_;
  bool has_list_ = false;

  // Of the current record.
  std::vector<std::string> names_;
  std::vector<const io::Json*> values_;
};

}  // namespace

std::unique_ptr<Records> json_records(Lines& lines, const TraceFormat& format) {
  return std::make_unique<JsonRecords>(lines, format);
}

}  // namespace weir::tool::traces
