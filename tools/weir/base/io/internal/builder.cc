#include "tools/weir/base/io/internal/builder.h"

#include <algorithm>
#include <utility>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::io::internal {

bool Builder::open(Json::Kind kind, Position position) {
  if (!charge(1, 1, position)) return false;
  open_.push_back({kind, position, pending_.size(), std::nullopt});
  return true;
}

void Builder::key(std::string name) { open_.back().key = std::move(name); }

bool Builder::add(Json value, Position position) {
  if (!charge(1, 0, position)) return false;
  place(std::move(value), position);
  return true;
}

bool Builder::close() {
  const Open closed = std::move(open_.back());
  open_.pop_back();
  const std::size_t count = pending_.size() - closed.first;
  Json container;
  if (closed.kind == Json::Kind::kObject) {
    Json::Object& members = container.mutable_members();
    members.reserve(count);
    for (; members.size() < count; pending_.pop_back(), pending_keys_.pop_back()) {
      members.push_back({std::move(pending_keys_.back()), std::move(pending_.back())});
    }
    std::reverse(members.begin(), members.end());
    if (!settle_duplicates(members)) return false;
  } else {
    Json::Array& items = container.mutable_items();
    items.reserve(count);
    for (; items.size() < count; pending_.pop_back()) items.push_back(std::move(pending_.back()));
    std::reverse(items.begin(), items.end());
  }
  place(std::move(container), closed.position);
  return true;
}

bool Builder::charge(std::size_t values, std::size_t depth, Position position) {
  if (open_.size() + depth > max_depth_) {
    return fail(position, cat("nested deeper than the limit of ", max_depth_, " levels"));
  }
  values_ += values;
  if (values_ > max_values_) {
    return fail(position, cat("more than the limit of ", format_count(max_values_), " values"));
  }
  return true;
}

bool Builder::fail(Position position, std::string cause) {
  fault_ = {position, std::move(cause)};
  return false;
}

bool Builder::expects_key() const {
  return !open_.empty() && open_.back().kind == Json::Kind::kObject && !open_.back().key;
}

Json Builder::take_root() {
  Json root = std::move(last());
  pending_.clear();
  return root;
}

void Builder::place(Json value, Position position) {
  value.set_position(position);
  if (!open_.empty() && open_.back().kind == Json::Kind::kObject) {
    pending_keys_.push_back(std::exchange(open_.back().key, std::nullopt).value_or(""));
  }
  pending_.push_back(std::move(value));
}

bool Builder::settle_duplicates(Json::Object& members) {
  by_key_.clear();
  for (Json::Member& member : members) by_key_.push_back(&member);
  std::sort(by_key_.begin(), by_key_.end(), [](const Json::Member* a, const Json::Member* b) {
    if (a->key.size() != b->key.size()) return a->key.size() < b->key.size();
    const int order = a->key.compare(b->key);
    return order != 0 ? order < 0 : a < b;
  });
  std::vector<bool> overridden;
  for (std::size_t i = 1; i < by_key_.size(); ++i) {
    const Json::Member& earlier = *by_key_[i - 1];
    if (earlier.key != by_key_[i]->key) continue;
    if (!allow_duplicate_keys_) {
      return fail(by_key_[i]->value.position(),
                  cat("the key ", quote(earlier.key), " is repeated; it is also on line ",
                      earlier.value.position().line));
    }
    overridden.resize(members.size());
    overridden[static_cast<std::size_t>(&earlier - members.data())] = true;
  }
  if (overridden.empty()) return true;
  Json::Object kept;
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!overridden[i]) kept.push_back(std::move(members[i]));
  }
  members = std::move(kept);
  return true;
}

}  // namespace weir::tool::io::internal
