// Assembles a Json value from a parser's events, within limits. JSON and YAML share it.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "tools/weir/base/io/json.h"

namespace weir::tool::io::internal {

struct Fault {
  Position position;
  std::string cause;
};

// Each call that returns false has set fault(), and ends the parse.
class Builder {
 public:
  Builder(std::size_t max_depth, std::size_t max_values, bool allow_duplicate_keys)
      : max_depth_(max_depth),
        max_values_(max_values),
        allow_duplicate_keys_(allow_duplicate_keys) {}

  bool open(Json::Kind kind, Position position);
  void key(std::string name);
  bool add(Json value, Position position);
  bool close();

  // Counts values, and depth below the current one, that a caller is about to copy.
  bool charge(std::size_t values, std::size_t depth, Position position);
  bool fail(Position position, std::string cause);

  std::size_t depth() const { return open_.size(); }
  bool expects_key() const;
  // The value last added or closed.
  Json& last() { return pending_.back(); }
  Json take_root();
  const Fault& fault() const { return fault_; }

 private:
  struct Open {
    Json::Kind kind;
    Position position;
    std::size_t first;  // Its first child in pending_.
    std::optional<std::string> key;
  };

  void place(Json value, Position position);
  bool settle_duplicates(Json::Object& members);

  std::size_t max_depth_;
  std::size_t max_values_;
  bool allow_duplicate_keys_;
  std::size_t values_ = 0;
  std::vector<Open> open_;
  // The children of all open containers, so that each container is allocated once, to size.
  // A deque grows without copying, and gives its memory back while a container is filled from it.
  std::deque<Json> pending_;
  std::deque<std::string> pending_keys_;
  std::vector<Json::Member*> by_key_;
  Fault fault_;
};

}  // namespace weir::tool::io::internal
