#include "weir/rabbitmq/duplicate_filter.h"

#include <list>
#include <mutex>
#include <stdexcept>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "weir/internal/platform/lock.h"

namespace weir::rabbitmq {

struct DuplicateFilter::State {
  using Ids = std::list<std::string>;

  std::size_t capacity = 0;
  weir::internal::Lock lock;
  Ids ids;  // Oldest first.
  absl::flat_hash_map<std::string_view, Ids::iterator> index;
};

DuplicateFilter::DuplicateFilter(std::size_t capacity) : state_(std::make_unique<State>()) {
  if (capacity == 0) throw std::invalid_argument("weir: a duplicate filter's capacity is 0");
  state_->capacity = capacity;
}

DuplicateFilter::~DuplicateFilter() = default;

bool DuplicateFilter::first_time(std::string_view id) {
  const std::lock_guard guard(state_->lock);
  if (state_->index.contains(id)) return false;
  State::Ids& ids = state_->ids;
  if (ids.size() < state_->capacity) {
    ids.emplace_back(id);
  } else {
    state_->index.erase(ids.front());
    ids.splice(ids.end(), ids, ids.begin());
    ids.back() = id;
  }
  state_->index.emplace(ids.back(), std::prev(ids.end()));
  return true;
}

void DuplicateFilter::forget(std::string_view id) {
  const std::lock_guard guard(state_->lock);
  if (auto entry = state_->index.extract(id)) state_->ids.erase(entry.mapped());
}

std::size_t DuplicateFilter::size() const {
  const std::lock_guard guard(state_->lock);
  return state_->ids.size();
}

}  // namespace weir::rabbitmq
